"""Regular expressions that are compiled on first use.

Compiling takes up to milliseconds of every command's start, and many rules are seldom reached.
"""

import re
from typing import Any, cast


class _Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(*self._source), name)
        setattr(self, name, value)  # so that later calls cost nothing extra
        return value


def compile(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but only the result's own methods can use it, and not `re.sub`.

    >>> compile("b+", re.IGNORECASE).findall("aBb")
    ['Bb']
    """
    return cast(re.Pattern[str], _Deferred(pattern, flags))
