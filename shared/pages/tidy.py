"""Markdown that someone else wrote, brought up to the standard of our own."""

import re
from html import unescape

from shared.pages.links import Resolver
from shared.pages.markdown import HEADING, LINK, join_lines, printable, split_lines, words

_INLINE = re.compile(
    r"(?P<verbatim>\\.|(?<!`)(?P<ticks>`{1,9}+)(?!`).{1,1000}?(?<!`)(?P=ticks)(?!`))"
    rf"|{LINK.pattern}"
    r"|<(?P<autolink>(?:https?://|mailto:|\.{0,2}/(?=[^\s<>]{0,200}[/.]))[^\s<>]*+)>"
    r"|(?P<break><br ?/?>)"
    r"|(?P<live><(?=[A-Za-z/!?])|(?<=\])\(|`)"
)
_DEFINITION = re.compile(r"([ >]*+\[(?!\^)[^\[\]]++\]):[ \t]*+(\S*+)(.*)")
_PAYLOAD = re.compile(r"data:[\w/+.;=-]{0,100};base64,[\w+/=%]{100,}")
_FRONT_MATTER = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ \t-] .*\n)*+){1,50}+---\n")


def tidy(markdown: str, resolver: Resolver) -> tuple[str, list[str]]:
    """Return the text, with absolute links and nothing live in it, and its links as written."""
    hrefs: list[str] = []

    def link(match: re.Match[str]) -> str:
        # The vendor's converter spells "_" in an address as "%5F".
        href = unescape(match["target"].strip(" <>")).replace("%5F", "_")
        href = re.sub(r"\\([()_])", r"\1", href)
        label, url = _INLINE.sub(inline, match["label"]).strip(), resolver.target(href)
        if match["image"]:
            return f"![{label}]({url})" if url else label
        hrefs.append(href)
        if not label or ("#" in href and not words(label)):
            return ""  # an icon or a permalink mark
        before = " " if match["label"][0] == " " else ""
        after = " " if match["label"][-1] == " " else ""
        return before + (f"[{label}]({url})" if url else label) + after

    def inline(match: re.Match[str]) -> str:
        if match["verbatim"]:
            return match[0]
        if match["autolink"]:
            hrefs.append(match["autolink"])
            url = resolver.target(match["autolink"])
            return f"<{url}>" if url else f"\\{match[0]}"
        if match["break"]:
            return " "
        return f"\\{match[0]}" if match["live"] else link(match)

    def prose(line: str) -> str:
        if definition := _DEFINITION.fullmatch(line):
            name, href, rest = definition.groups()
            if href.lower().startswith("data:"):
                return ""
            url = resolver.target(href.strip("<>")) if href and not rest.strip() else ""
            hrefs.extend([href] if url else [])
            line = f"{name}: {url}" if url else f"{name}\\{line[len(name) :]}"
        line = _PAYLOAD.sub("", _INLINE.sub(inline, line))
        if not line.strip() or (HEADING.match(f"{line}x") and not line.strip("# ")):
            return ""
        # Taking a link away may have uncovered what reads as a fence.
        return line.replace("~~~", r"\~\~\~")

    items = split_lines(_FRONT_MATTER.sub("", printable(markdown)))
    return join_lines([item if "\n" in item else prose(item) for item in items]), hrefs
