"""The shape of an address: what it shares with the other addresses of its kind. Pure."""

import re
from enum import IntEnum
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from shared import lazy_re

_NAMED_FOLDERS = 2  # deeper ones mostly name a subject, and not a kind of page
_WORD = lazy_re.compile(r"[a-z]{1,20}|[a-z]{2}-[a-zA-Z]{2}|v\d+")
_SCRIPT = lazy_re.compile(r"[\w-]+\.(php|aspx?|jsp|cgi)")
_NAMESPACE = lazy_re.compile(r"([A-Z][A-Za-z_]{1,20}):.")
# Parameters whose value chooses a kind of page.
_VERB = lazy_re.compile(r"(?:action|act|do|mode|op|task|route|controller|view)=[A-Za-z_/.|-]{1,40}")

# Things that a reader does to a page, or to an account.
_ACTION = lazy_re.compile(
    r"edit|history|diff|revisions?|backlinks?|source|raw|print|export|add|new|delete|reply|quote"
    r"|posting|report|vote|like|share|(?:un)?subscribe|(?:un)?watch|compare|wishlist|cart|basket"
    r"|log[io]n|logout|sign(?:in|up|out)|register|search|filter|sort"
)
# Parameters that ask for another view of the same thing, or only carry the way back.
_VIEW_PARAMETER = lazy_re.compile(
    r"sort(?:by)?|order(?:by)?|dir|limit|filters?|facets?|refine|oldid|rev|printable|replytocom"
    r"|next|back|return(?:to|url)?|redirect(?:to|url)?|continue|destination|goto|ref|referr?er"
    r"|token|nonce|csrf"
)
# A command other than to show a page or a list.
_COMMAND = lazy_re.compile(
    r"(?:^|&)(?:action|do)=(?!view|show|read|display|list|browse|cat|\*"
    r"|article|page|product|item|detail|topic|thread|news|content|entry)"
)
# `?report_id=7` picks a report and does not ask for one, and a pager may state its size.
_PART_OF_A_PICK = lazy_re.compile(r"\b[a-z]+_id=|\blimit=(?=.*&(?:offset|page|start)=)")
_PICKS_A_PAGE = lazy_re.compile(
    r"\w*id|[pt]|pg|paged?|start|offset|topic|thread|variant|v|version|lang|language|locale|hl"
    r"|title|name|slug|item|product|article|doc|tags?|label|cat|category|author|year|month|archive"
)


class Look(IntEnum):
    """What an address suggests by itself, the plainest first. Only its answers can confirm it."""

    PLAIN = 0
    PICKS_A_PAGE = 1  # `?id=7`, `?page=2`, `?lang=de`
    QUERY = 2  # any other query
    VIEW = 3  # `/7/edit`, `?sort=price`, `?next=/`


@lru_cache(maxsize=20_000)
def shape(url: str) -> str:
    """Put `N` for a number and `*` for a name: `example.com/blog/N/*?replytocom=*`."""
    parts = urlsplit(url)
    query = "&".join(sorted({_parameter(pair) for pair in parts.query.split("&") if pair}))
    return f"{parts.netloc}/{_path(parts.path)}{'?' if query else ''}{query}"


def look_of(url: str) -> Look:
    return _look(shape(url))


@lru_cache(maxsize=4096)
def _look(shape: str) -> Look:
    path, _, query = shape.lower().partition("?")
    folder, _, last = path.partition("/")[2].rpartition("/")
    names = [pair.partition("=")[0] for pair in query.split("&") if pair]
    words = re.findall(r"[a-z]+", _PART_OF_A_PICK.sub("", query))
    is_action = any(map(_ACTION.fullmatch, [*re.findall(r"[a-z]+", last), *words]))
    # As in `/wiki/Special:Log/Otter`: a tool, and the page that it is used on.
    is_tool = folder.endswith(":*")
    if is_action or is_tool or _COMMAND.search(query) or any(map(_VIEW_PARAMETER.fullmatch, words)):
        return Look.VIEW
    if any(map(_PICKS_A_PAGE.fullmatch, names)):
        return Look.PICKS_A_PAGE
    return Look.QUERY if query else Look.PLAIN


def _path(path: str) -> str:
    segments = [segment for segment in path.split("/") if segment]
    shaped = []
    for depth, segment in enumerate(segments):
        following = segments[depth + 1] if depth + 1 < len(segments) else ""
        names_a_kind = following and (depth < _NAMED_FOLDERS or following.isdecimal())
        is_action = not following and _ACTION.fullmatch(segment)
        if segment.isdecimal():
            shaped.append("N")
        elif (names_a_kind and _WORD.fullmatch(segment)) or is_action or _SCRIPT.fullmatch(segment):
            shaped.append(segment)
        elif namespace := _NAMESPACE.match(unquote(segment)):
            shaped.append(f"{namespace[1]}:*")
        else:
            shaped.append("*")
    return "/".join(shaped)


def _parameter(pair: str) -> str:
    pair = unquote(pair)
    if verb := _VERB.match(pair):
        return verb[0]
    return re.sub(r"\d+", "N", pair.partition("=")[0]) + "=*"
