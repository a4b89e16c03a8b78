"""Why something happened to an address: a stable code, and the sentence that shows it.

State stores codes, and decisions compare codes. So a sentence can be reworded freely, while a
code's value must never change.
"""

import re
from dataclasses import dataclass
from enum import StrEnum, auto


class Code(StrEnum):
    # A fetch failed. Records carry these in `error_code`, so the first five are Bright Data's.
    DEAD_PAGE = auto()  # 404 or 410
    BLOCKED = auto()
    PAGE_TOO_BIG = auto()
    BAD_INPUT = auto()  # trying again is futile, yet the page may exist
    CRAWL_ERROR = auto()  # trying again may help
    NOT_A_PAGE = auto()
    MOVED_AWAY = auto()  # a permanent redirect to an address that may not be fetched
    MOVED_FOR_NOW = auto()  # a temporary one
    LOCKED = auto()  # 401, 451, or a redirect to a login
    NO_TWIN = auto()
    NO_RECORD = auto()
    BAD_ROW = auto()
    ROBOTS_UNREACHABLE = auto()
    NOT_MODIFIED = auto()

    # The answer was not content.
    CHALLENGE = auto()
    LOGIN = auto()
    NOT_FOUND = auto()
    SERVER_ERROR = auto()
    MAINTENANCE = auto()
    ERROR_PAGE = auto()
    SHELL = auto()
    EMPTY = auto()
    TOO_COMPLEX = auto()
    UNREADABLE = auto()
    DOUBTFUL = auto()
    NOTICE = auto()
    HOLLOW = auto()
    CUT_OFF = auto()

    # A file gave no document.
    SCAN = auto()
    NEEDS_PASSWORD = auto()
    DAMAGED = auto()
    FILE_TOO_BIG = auto()
    NO_TEXT = auto()
    WEB_PAGE = auto()

    # The address was not fetched.
    OTHER_HOST = auto()
    OTHER_PATH = auto()
    EXCLUDED = auto()
    NOT_INCLUDED = auto()
    FILE_EXTENSION = auto()
    FILE_HOST = auto()
    UNLINKED = auto()
    OTHER_SITE = auto()
    BANNED = auto()
    ACTION = auto()
    FORGOTTEN = auto()
    DROPPED_PARAMETER = auto()
    TOO_DEEP = auto()
    REPEATING_PATH = auto()
    CALENDAR = auto()
    REPEATED_TEXT = auto()
    FILTERS = auto()
    BARREN_SHAPE = auto()
    QUEUED = auto()

    # What became of a page.
    STORED = auto()
    REDIRECT = auto()
    DUPLICATE = auto()
    NEAR_DUPLICATE = auto()
    CANONICAL = auto()
    LISTING = auto()
    FOLLOW_ONLY = auto()
    VIEW = auto()
    TOOL = auto()
    NOINDEX = auto()
    ABSENT = auto()
    ADDED = auto()
    TEXT_CHANGED = auto()
    METADATA_CHANGED = auto()
    UNKNOWN = auto()

    # Why a site is paused.
    BY_HAND = auto()
    ROLLED_BACK = auto()
    RETIRED = auto()

    OTHER = auto()  # its detail says it all


# A part in [brackets] is left out when there is nothing to fill it with.
_IN_PLACE = '[ ("{detail}")] in place of the page.'
_SENTENCES = {
    Code.DEAD_PAGE: "The page is gone[: {detail}]",
    Code.BLOCKED: "The site refused[: {detail}]",
    Code.PAGE_TOO_BIG: "The page is too big[: {detail}]",
    Code.BAD_INPUT: "The fetch failed[: {detail}]",
    Code.CRAWL_ERROR: "The fetch failed[: {detail}]",
    Code.NOT_A_PAGE: "The address holds a file or a feed[: {detail}]",
    Code.MOVED_AWAY: "The page has moved[: {detail}]",
    Code.MOVED_FOR_NOW: "The page has moved for now[: {detail}]",
    Code.LOCKED: "The page is locked[: {detail}]",
    Code.NO_TWIN: "The page has no Markdown twin",
    Code.NO_RECORD: "no record of it was delivered",
    Code.BAD_ROW: "{detail}",
    Code.ROBOTS_UNREACHABLE: "{detail}",
    Code.NOT_MODIFIED: "answered 304 with no text stored",
    Code.CHALLENGE: "The server sent a bot check" + _IN_PLACE,
    Code.LOGIN: "The server sent a login form" + _IN_PLACE,
    Code.NOT_FOUND: 'The server sent a "not found" page' + _IN_PLACE,
    Code.SERVER_ERROR: "The server sent a server error" + _IN_PLACE,
    Code.MAINTENANCE: "The server sent a maintenance notice" + _IN_PLACE,
    Code.ERROR_PAGE: "The server sent an error page" + _IN_PLACE,
    Code.SHELL: "The page is an empty shell that only JavaScript would fill.",
    Code.EMPTY: "The page has no content besides menus and notices.",
    Code.TOO_COMPLEX: "The page has more elements, links or nesting than can be cleaned.",
    Code.UNREADABLE: "The page could not be cleaned ({detail}).",
    Code.DOUBTFUL: "{cause} That is not certain, so another run must see the same.",
    Code.NOTICE: "the same notice replaced many pages",
    Code.HOLLOW: "The page has suddenly lost most of its text.",
    Code.CUT_OFF: "The reply seems to have broken off.",
    Code.SCAN: "The file is a scan, with no text to read.",
    Code.NEEDS_PASSWORD: "The file is locked with a password.",
    Code.DAMAGED: "The file is damaged[: {detail}]",
    Code.FILE_TOO_BIG: "The file is too big[: {detail}]",
    Code.NO_TEXT: "The file has no text.",
    Code.WEB_PAGE: "There is a web page in place of the file.",
    Code.OTHER_HOST: "outside the site's hosts ({detail})",
    Code.OTHER_PATH: "outside the site's path ({detail})",
    Code.EXCLUDED: "excluded by the pattern '{detail}'",
    Code.NOT_INCLUDED: "not included by any pattern",
    Code.FILE_EXTENSION: "{detail}, not a page",
    Code.FILE_HOST: "a file on another host (to take it, add {detail} to `file_hosts`)",
    Code.UNLINKED: "a file that no page links to",
    Code.OTHER_SITE: "a file that the site {detail} holds",
    Code.BANNED: "banned by robots.txt",
    Code.ACTION: "a link that may log out or change something",
    Code.FORGOTTEN: "kept out by `sitekb forget`",
    Code.DROPPED_PARAMETER: "the same page as {detail} without its dropped parameters",
    Code.TOO_DEEP: "deeper than {detail} links from a seed",
    Code.REPEATING_PATH: "part of a path that repeats without end",
    Code.CALENDAR: "part of an endless calendar",
    Code.REPEATED_TEXT: "linked only from pages that repeat the same text",
    Code.FILTERS: "one of too many combinations of a list's filters",
    Code.BARREN_SHAPE: "others like it gave nothing to store ({detail})",
    Code.QUEUED: "left for a later run",
    Code.STORED: "stored[, but with no text on page {detail}]",
    Code.REDIRECT: "redirects to {detail}[: {cause}]",
    Code.DUPLICATE: "same text as {detail}",
    Code.NEAR_DUPLICATE: "nearly the same text as {detail}",
    Code.CANONICAL: "says no more than its canonical page, {detail}",
    Code.LISTING: "only lists pages that are stored",
    Code.FOLLOW_ONLY: "matches the follow_only pattern '{detail}'",
    Code.VIEW: "another view of {detail}",
    Code.TOOL: "{detail}, not content",
    Code.NOINDEX: "marked noindex",
    Code.ABSENT: "absent from a complete delivery",
    Code.ADDED: "new page",
    Code.TEXT_CHANGED: "its text changed",
    Code.METADATA_CHANGED: "its metadata changed",
    Code.UNKNOWN: "no longer known",
    Code.BY_HAND: "by hand",
    Code.ROLLED_BACK: "it was rolled back",
    Code.RETIRED: "it was retired",
    Code.OTHER: "{detail}",
}
_OPTIONAL_PART = re.compile(r"\[(.*\{(\w+)\}.*)\]")


@dataclass(frozen=True, slots=True)
class Reason:
    code: Code
    detail: str = ""  # such as an address, a pattern or a server's own words
    cause: "Reason | None" = None

    def __str__(self) -> str:
        sentence = _OPTIONAL_PART.sub(
            lambda part: part[1] if getattr(self, part[2]) else "", _SENTENCES[self.code]
        )
        return sentence.format(detail=self.detail, cause=self.cause)
