"""What a forum puts around each post. The post stays, under its author's name."""

import re
from collections.abc import Iterator
from itertools import islice

from turbohtml import Element, Node

from shared.clean import markup
from shared.clean.elements import before, path_up, size_of, with_text
from shared.clean.labels import Label
from shared.clean.outline import MAX_FOUND, Outline
from shared.clean.page_kind import PageKind
from shared.clean.text import words

MAX_POSTS = 100
MAX_SIGNATURE_CHARS = 1000
MAX_PROFILE_CHARS = 300
MAX_BYLINE_CHARS = 80

MEMBER_LINK = "a:is([href*=member], [href*=profile], [href*=user], [href*='/u/'], [class*=user])"
_TIME_OF_DAY = re.compile(r"\d:\d\d|\d ?[ap]\.?m\b")
_BYLINE_WORD = re.compile(r"\d\w*|\w{1,3}|posted|written|from|\w+day|sept|june|july|march|april")
_STATUS_MARK = "[class*=status i], [class*=state i]"
_STATUS = re.compile(r"(?:new|(?:re)?open(?:ed)?|assigned|accepted|closed|(?:re)?solved|merged)\b")
_REPLY_MARK = re.compile(r"^(?:re|aw|sv) ")


def around_posts(page: Outline) -> Iterator[Node]:
    if page.kind is not PageKind.THREAD:
        return
    yield from page.root.select(markup.AROUND_A_POST)
    yield from (e for e in page.named(Label.SIGNATURE) if size_of(e) <= MAX_SIGNATURE_CHARS)
    for profile in page.named(Label.PROFILE)[:MAX_POSTS]:
        yield from _without_name(profile)
    for name in with_text(page.root.select(MEMBER_LINK)[:MAX_FOUND]):
        if (line := name.closest("p, div, li, td")) and _is_byline(line, name):
            yield from _all_but(name, line)
    for subject in [words(title.text) for title in page.titles[:1]]:
        headings = page.index.subheadings
        yield from (e for e in headings if _REPLY_MARK.sub("", words(e.text)) == subject)


def move_status_below_title(page: Outline) -> None:
    """Save a line such as "#7 closed (fixed)", which would go as links above a ticket's title."""
    if page.kind is not PageKind.THREAD or not page.title:
        return
    for line in islice(with_text(before(page.title, page.root)), 1):
        marks = [e for e in (line, *line.select(_STATUS_MARK)) if e.matches(_STATUS_MARK)]
        if size_of(line) <= MAX_BYLINE_CHARS and any(_STATUS.match(words(e.text)) for e in marks):
            line.tag, line.text = "p", " ".join(line.text.split())
            page.title.insert_after(line)


def _without_name(profile: Element) -> list[Node]:
    """Return a member's rank, place and number of posts, and the name if the post repeats it."""
    name = next(with_text(profile.select("a[href]")), None)
    if not name or not profile.parent or size_of(profile) > MAX_PROFILE_CHARS:
        return []
    links = [link for link in profile.parent.select("a[href]") if profile not in link.ancestors]
    is_repeated = any(words(link.text) == words(name.text) for link in links)
    return [profile] if is_repeated else _all_but(name, profile)


def _is_byline(line: Element, name: Element) -> bool:
    """Say whether a line is like "by Jo on 4 May 2026, 10:30"."""
    if size_of(line) > MAX_BYLINE_CHARS or not _TIME_OF_DAY.search(line.text):
        return False
    rest = words(line.text.replace(name.text, " ")).split()
    return line.select_one("time") is not None or all(map(_BYLINE_WORD.fullmatch, rest))


def _all_but(kept: Element, holder: Element) -> list[Node]:
    steps = path_up(kept, holder)
    return [node for step in steps for node in (*step.previous_siblings, *step.next_siblings)]
