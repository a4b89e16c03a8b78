"""Markdown that came without HTML: absolute links, no raw HTML, and sound code fences."""

import re

from shared import lazy_re
from shared.clean.links import Resolver
from shared.clean.markdown import CODE_SPAN, LINK, PERMALINK_LABEL, is_code, split_lines, unnested
from shared.clean.text import printable

_INLINE = lazy_re.compile(
    r"(?P<underscore>(?<=[^\W_])\\_(?=[^\W_]))"
    rf"|(?P<verbatim>\\.|{CODE_SPAN})"
    rf"|{LINK.pattern}"
    r"|<(?P<autolink>(?:https?://|mailto:|\.{0,2}/)[^\s<>]*+)>"
    r"|(?P<break><br ?/?>)"
)
_UNSAFE = lazy_re.compile(
    rf"(?P<safe>\\.|{CODE_SPAN}|\]\((?:https?://|ftp://|mailto:|tel:)[^\s()<>`]*+\)"
    r"|<(?:https?://|mailto:)[^\s<>`]*+>)"
    r"|<(?=[A-Za-z/!?])|(?<=[^\\]\])\(|`|~(?=~~)"
)
_OPENING_TAG = lazy_re.compile(r"<([\w:-]++)")
_COMMON_TAGS = {
    *("a", "b", "i", "p", "em", "strong", "span", "div", "pre", "code", "h1", "h2", "h3"),
    *("ul", "ol", "li", "table", "tr", "td", "form", "script", "style", "head", "body", "html"),
}
_PADDING = lazy_re.compile(r"( ) ++|(---)-++")
_ESCAPED = lazy_re.compile(r"\\([()_])|&amp;")
_LINK_TITLE = lazy_re.compile(r"\s*+(?:[\"'(].*)?")
_LINK_DEFINITION = lazy_re.compile(r"([ >]*+\[(?!\^)[^\[\]]++\]):[ \t]*+(\S*+)(.*)")
_DATA_URI = lazy_re.compile(r"data:[\w/+.;=-]{0,100};base64,[\w+/=%]{100,}|(?<=\]\()data:[^)]*+")
_PREAMBLE = lazy_re.compile(
    r"\A(?:---\n(?:[\w-]+:.*\n(?:[ \t-] .*\n)*+){1,50}+---\n|(?:\s*+<(?:\?xml|!doctype)[^<>]*+>)+)",
    re.IGNORECASE,
)


def sanitize(markdown: str, resolver: Resolver) -> tuple[list[str], list[str]]:
    """Return the lines, made safe, and the targets of their links as written."""
    sanitizer = _Sanitizer(resolver, {"", *_COMMON_TAGS, *_OPENING_TAG.findall(markdown)})
    items = split_lines(_PREAMBLE.sub("", printable(markdown)))
    lines = [unnested(item) if is_code(item) else sanitizer.line(item) for item in items]
    return lines, sanitizer.hrefs


class _Sanitizer:
    def __init__(self, resolver: Resolver, tags: set[str]) -> None:
        self._tags = tags
        self._resolver = resolver
        self.hrefs: list[str] = []

    def line(self, line: str) -> str:
        if definition := _LINK_DEFINITION.fullmatch(line):
            name, href, rest = definition.groups()
            if href.lower().startswith("data:"):
                return ""
            if href and _LINK_TITLE.fullmatch(rest) and (url := self._target(href)):
                self.hrefs.append(href.strip("<>"))
                return f"{_INLINE.sub(self._inline, name)}: {url}"
            line = f"{name}\\{line[len(name) :]}"
        line = _INLINE.sub(self._inline, _DATA_URI.sub("data:", line))
        # Escaping comes last, because taking a link away can join its neighbours into a tag.
        line = _UNSAFE.sub(lambda match: match["safe"] or f"\\{match[0]}", line)
        if line.lstrip("> ").startswith("|"):
            line = _PADDING.sub(lambda match: match[1] or match[2], line)
        return line if line.endswith("  ") and line[0] != "#" and line.strip() else line.rstrip()

    def _target(self, href: str) -> str:
        return self._resolver.target(href.strip(" <>"))

    def _inline(self, match: re.Match[str]) -> str:
        if match["verbatim"]:
            return match[0]
        if match["underscore"]:
            return "_"  # inside a word it needs no escape, and a search would miss it
        if match["autolink"]:
            # Bright Data's converter writes a link to /posts just as it writes a closing tag.
            if match["autolink"].removeprefix("/") in self._tags:
                return f"\\{match[0]}"
            self.hrefs.append(match["autolink"])
            url = self._target(match["autolink"])
            return f"<{url}>" if url else f"\\{match[0]}"
        return " " if match["break"] else self._link(match)

    def _link(self, match: re.Match[str]) -> str:
        # Bright Data's converter spells "_" in an address as "%5F".
        href = match["target"].strip(" <>").replace("%5F", "_")
        href = _ESCAPED.sub(lambda escape: escape[1] or "&", href)
        label, url = _INLINE.sub(self._inline, match["label"]), self._target(href)
        text = label.strip()
        if match["image"]:
            return f"![{text}]({url})" if url and href else text
        self.hrefs.append(href)
        if not text or ("#" in href and PERMALINK_LABEL.fullmatch(text)):
            return " " if label.isspace() else ""
        if not url or (href.startswith("#") and match.string.startswith("#")):
            return label  # also a heading that links to itself
        return label.replace(text, f"[{text}]({url})", 1)
