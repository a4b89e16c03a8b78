"""The results of cleaning: `extract` makes a `Draft`, and `clean` makes a `Page` of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from shared.clean.text import printable
from shared.codes import Reason

MAX_CUTS = 30  # for each stage
MAX_CUT_CHARS = 120
MAX_SHORT_BODY_CHARS = 8000  # with link targets. A longer body is not worth testing for brevity.

PageKind = Literal["", "listing", "product", "attachment", "wiki tool"]

FileLinks = tuple[tuple[str, str], ...]  # the address and the text of each link to a file


@dataclass(frozen=True)
class Cut:
    """The start of something that was taken out of a page, and the rule that took it."""

    rule: str
    text: str


@dataclass(frozen=True)
class Suspicion:
    """Why a page may be an error page. It replaces stored text only if it is seen again."""

    reason: Reason


@dataclass(frozen=True)
class Clues:
    """What a page's markup and address add to its text, for recognising an error page."""

    challenge_script: bool = False
    password_field: bool = False
    awaits_script: bool = False  # it has a script, and an empty app root or a <noscript> note
    url_words: str = ""  # of the last segment of the requested URL, before any redirect


@dataclass(frozen=True)
class Statements:
    """What a page states about itself in its markup."""

    language: str = ""  # the primary tag, in lower case
    published_date: int = 0  # YYYYMMDD
    canonical: str = ""
    kind: PageKind = ""
    has_form: bool = False  # besides those that every page has


@dataclass(frozen=True, slots=True)
class FileFacts:
    """What is known of a text that came from a file, and not from a page."""

    media_type: str
    link_text: str = ""  # that its title was chosen with
    unread_pages: str = ""


@dataclass(frozen=True)
class Draft:
    """A page cleaned as far as it can be without seeing the rest of its site."""

    url: str
    title: str
    body: str
    noindex: bool = False
    redirect: str = ""  # where a meta refresh sends the reader, if that is all the page does
    links: tuple[str, ...] = ()
    file_links: FileLinks = ()
    file: FileFacts | None = None
    cuts: tuple[Cut, ...] = ()
    has_main: bool = False  # an element such as <main> marked the content, and the rest has gone
    is_article: bool = False
    kept: tuple[str, ...] = ()  # the words of each line that a keep selector protects
    clues: Clues = Clues()
    stated: Statements = Statements()
    linked_data: str = ""  # its JSON-LD, if the site has a graph
    doubtful: bool = False  # it may be an error page; `detect_after_cleaning` decides


@dataclass(frozen=True)
class Page:
    """A finished page."""

    title: str
    body: str
    cuts: tuple[Cut, ...] = ()


def summarize_cuts(removed: Iterable[tuple[str, str]]) -> tuple[Cut, ...]:
    """Turn (rule, text) pairs into a short list without blanks or repeats."""
    cuts = (
        Cut(rule, " ".join(printable(text[: MAX_CUT_CHARS * 4]).split())[:MAX_CUT_CHARS])
        for rule, text in dict.fromkeys(removed)
    )
    return tuple(islice((cut for cut in cuts if cut.text), MAX_CUTS))
