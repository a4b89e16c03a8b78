"""What the two stages of cleaning hand on."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from shared.clean.text import printable
from shared.codes import Reason

MAX_CUTS = 30  # for each stage
MAX_CUT_CHARS = 120


@dataclass(frozen=True)
class Cut:
    """The start of something that was taken out of a page, and the rule that took it."""

    rule: str
    text: str


@dataclass(frozen=True)
class Doubt:
    """Why a page may be a stand-in. It is stored, but never in place of another page's text."""

    reason: Reason
    heading: str = ""  # a hash of its document's heading, once there is one


@dataclass(frozen=True)
class Signs:
    """What a page's markup and address add to its text, for telling it from a stand-in."""

    challenge_script: bool = False
    password_field: bool = False
    mount_point: bool = False  # a script, and an empty element or a note that awaits it
    subject: str = ""  # as the address that was asked for names it, not one that it led to


@dataclass(frozen=True)
class Draft:
    """A page cleaned as far as it can be without seeing the rest of its site."""

    url: str
    title: str
    body: str
    noindex: bool = False
    links: tuple[str, ...] = ()
    cuts: tuple[Cut, ...] = ()
    delimited: bool = False  # the page's own markup said where its content starts and ends
    kept: tuple[str, ...] = ()  # the words of each line that a keep selector protects
    signs: Signs = Signs()
    doubtful: bool = False  # as it stands; stage 2 has the last word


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
