"""Admit one plain Cypher query, and nothing else. Pure.

A read-only Ladybug database refuses writes, but still reads files (`LOAD FROM`), writes them
(`COPY … TO`) and calls procedures. Within one query, only `LOAD` and `CALL` lead there. Whatever
could make this lexer and Ladybug's disagree on where a string ends is refused as well.
"""

import re

from shared.errors import SettingsError

MAX_QUERY_CHARS = 10_000

_TOKEN = re.compile(
    r"""(?P<string>'[^'\\\0]*'|"[^"\\\0]*")|(?P<quoted_name>`[A-Za-z0-9_]+`)"""
    r"|(?P<word>[A-Za-z0-9_]+)|(?P<comment>//|/\*)|(?P<mark>.)",
    re.DOTALL,
)
_PLAIN_MARKS = " \t\r\n()[]{}<>=+-*/%^.,:|&!~"
_STARTS = ("MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN")
# To Ladybug, `1LOAD` is two tokens, and `WORKLOAD` is one.
_REACHES_OUT = re.compile(r"(?:[A-Z_]*\d\w*)?(?:LOAD|CALL)")
_WRITES = ("CREATE", "MERGE", "SET", "DELETE", "DETACH", "REMOVE")
_MARKS = {
    **dict.fromkeys("'\"\\", 'a backslash or an open string; put \' inside "…"'),
    ";": "more than one statement",
    "`": "a backtick that is not around one plain name",
    "$": "a parameter",
}


class Refused(SettingsError):
    def __init__(self, what: str) -> None:
        super().__init__(f"Only one plain query that reads is allowed, and this has {what}.")


def admit(text: str) -> str:
    """Return the query to run, without the final semicolon that people type."""
    if len(text) > MAX_QUERY_CHARS:
        raise Refused(f"more than {MAX_QUERY_CHARS:,} characters")
    query = text.strip().removesuffix(";")
    if query.encode(errors="replace").decode() != query:
        raise Refused("bytes that are not UTF-8")
    for token in _TOKEN.finditer(query):
        word = (token["word"] or "").upper()
        if token.start() == 0 and word not in _STARTS:
            raise Refused(f"a first word other than {', '.join(_STARTS)}")
        if _REACHES_OUT.fullmatch(word) or word in _WRITES:
            raise Refused(f"the word {word}")
        if token["comment"]:
            raise Refused("a comment")
        if (mark := token["mark"]) and mark not in _PLAIN_MARKS:
            raise Refused(_MARKS.get(mark, f"the character {mark!a} outside a string"))
    if not query:
        raise Refused("no text")
    return query
