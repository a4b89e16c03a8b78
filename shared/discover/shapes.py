"""The shape of an address: what it shares with the other addresses of its kind. Pure."""

import re
from urllib.parse import urlsplit

_NAMED_FOLDERS = 2  # deeper ones mostly name a subject, and not a kind of page
_WORD = re.compile(r"[a-z]{1,20}|[a-z]{2}-[a-zA-Z]{2}|v\d+")
_SCRIPT = re.compile(r"\w+\.(php|aspx?|jsp|cgi)")
_VERBS = ("action", "do", "mode")  # parameters whose value chooses a kind of page


def shape(url: str) -> str:
    """Put `N` for a number and `*` for a name: `example.com/blog/N/*?replytocom=*`."""
    parts = urlsplit(url)
    query = "&".join(sorted({_parameter(pair) for pair in parts.query.split("&") if pair}))
    return f"{parts.netloc}/{_path(parts.path)}{'?' if query else ''}{query}"


def _path(path: str) -> str:
    segments = [segment for segment in path.split("/") if segment]
    shaped = []
    for depth, segment in enumerate(segments):
        following = segments[depth + 1] if depth + 1 < len(segments) else ""
        names_a_kind = following and (depth < _NAMED_FOLDERS or following.isdecimal())
        if segment.isdecimal():
            shaped.append("N")
        elif (names_a_kind and _WORD.fullmatch(segment)) or _SCRIPT.fullmatch(segment):
            shaped.append(segment)
        else:
            shaped.append("*")
    return "/".join(shaped)


def _parameter(pair: str) -> str:
    name, _, value = pair.partition("=")
    return pair if name in _VERBS and _WORD.fullmatch(value) else f"{name}=*"
