"""Lines of links that are known by where they lead: to share a page, to view it, or to its tags."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote, urlsplit

from shared import lazy_re
from shared.clean.line_features import PRICE, features
from shared.clean.link_lines import QUICK_LINK, TAG_ADDRESS, LinkLine, above, is_page_of_site
from shared.clean.template import Template
from shared.clean.text import words

TAG_HINTS = ("/tag", "/categor")  # quicker to look for than the pattern

_PATH_IN_QUERY = lazy_re.compile(r"https?://[^/&\s]++(/[^&?#\s]*+)")
_VIEW = lazy_re.compile(
    r"(?:/?\?(?:\S*&)?\w+=|/[_+]?)(?:edit|history|revisions|diff|source|raw|print|backlinks?"
    r"|export\w*|txt|csv|tab|rss|atom|xml)(?:/|&\S*)?"
)
_TAGS_CAPTION = re.compile(
    r"[*_]*+(?i:(?:posted |filed )?(?:in|under)|tags?|tagged(?: with| as)?|categor(?:y|ies))"
    r"[*_: ]++(?=\[)"
)


def about_the_page(
    lines: Sequence[str], linked: Sequence[LinkLine], url: str, template: Template
) -> Iterator[range]:
    """Yield the links that share this page, and those to its other views if the site repeats them.

    A repeated heading goes with them if nothing else stands under it.
    """
    for run in _runs(lines, linked, url):
        caption = _caption(lines, run)
        links = filter(None, lines[run.start : run.stop])
        if caption is not None and template.has_all_of(features(lines[caption])):
            yield range(caption, run.stop)
        elif all(_shares(line, url) or template.has_all_of(features(line)) for line in links):
            yield run


def _runs(lines: Sequence[str], linked: Sequence[LinkLine], url: str) -> list[range]:
    name = urlsplit(url).path.rstrip("/").rpartition("/")[2]
    runs: list[range] = []
    for number, _, target, _ in linked if name else ():
        if name not in target or "#" in target or not (line := lines[number]) or line[0] in "#|":
            continue
        if (_shares(line, url) or _opens_views(line, url)) and not words(QUICK_LINK.sub("", line)):
            goes_on = runs and not any(lines[runs[-1].stop : number])
            runs.append(range(runs.pop().start if goes_on else number, number + 1))
    return runs


def _shares(line: str, url: str) -> bool:
    return all(_is_share_link(label, target, url) for label, target in QUICK_LINK.findall(line))


def _is_share_link(label: str, target: str, url: str) -> bool:
    """It hands another site this page's address and no other. A link to a shop has two."""
    if is_page_of_site(target, url) or PRICE.search(label):
        return False
    handed = _PATH_IN_QUERY.findall(unquote(target.partition("?")[2]))
    return {path.rstrip("/") for path in handed} == {unquote(urlsplit(url).path).rstrip("/")}


def _opens_views(line: str, url: str) -> bool:
    """Such as `…/page?action=history` or `…/page/_edit/`."""
    return all(
        _VIEW.fullmatch(t.removeprefix(url.rstrip("/"))) for _, t in QUICK_LINK.findall(line)
    )


def _caption(lines: Sequence[str], run: range) -> int | None:
    number = next(above(lines, run.start, 2), None)
    below = next(filter(None, lines[run.stop : run.stop + 2]), "#")
    is_heading = number is not None and lines[number].startswith("##")
    return number if is_heading and below.startswith("#") else None


def tag_lines(lines: Sequence[str], url: str) -> Iterator[range]:
    """Yield the lines such as "Tags: …" and "Filed under …", whose links all lead to archives."""
    for number, line in enumerate(lines):
        if line and (caption := _TAGS_CAPTION.match(line)):
            parts = QUICK_LINK.split(line[caption.end() :])
            are_tags = all(TAG_ADDRESS.search(t) and is_page_of_site(t, url) for t in parts[2::3])
            if are_tags and words(" ".join(parts[::3])) in ("", "and"):
                yield range(number, number + 1)
