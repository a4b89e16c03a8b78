"""Include and exclude patterns: regular expressions in RE2, which matches in linear time."""

import re
from collections.abc import Callable, Sequence
from urllib.parse import unquote

import re2  # type: ignore[import-untyped]


class Patterns:
    def __init__(self, patterns: Sequence[str]) -> None:
        self._searches = {pattern: _compile(pattern) for pattern in patterns}

    def match(self, url: str) -> str | None:
        """Return the first pattern that is found in the address, as spelled or percent-decoded."""
        for pattern, search in self._searches.items():
            if search(url) or ("%" in url and search(unquote(url))):
                return pattern
        return None


def examples(pattern: str) -> list[str]:
    """Guess at texts that a pattern matches: one for each choice in its first group."""
    group = re.fullmatch(r"([^()]*)\((?:\?:)?([^()]*)\)(.*)", pattern)
    before, choices, after = group.groups() if group else ("", pattern, "")
    texts = (before + choice + after for choice in choices.split("|"))
    return [re.sub(r"\.\*|[\\^$?+*]", "", text.replace("\\d", "1")) for text in texts]


def check_pattern(pattern: str) -> str:
    """Raise ValueError, saying what is wrong, unless the pattern can be used."""
    _compile(pattern)
    return pattern


def _compile(pattern: str) -> Callable[[str], object]:
    if not pattern.strip():
        raise ValueError("an empty pattern would match every address")
    options = re2.Options()
    options.log_errors = False
    try:
        search: Callable[[str], object] = re2.compile(pattern, options).search
    except re2.error as error:
        raise ValueError(_explain(pattern, error.args[0].decode(errors="replace"))) from None
    return search


def _explain(pattern: str, cause: str) -> str:
    if pattern.startswith("*") or "**" in pattern:
        meant = ".*".join(map(re.escape, re.split(r"\*+", pattern.strip("*"))))
        meant += "" if pattern.endswith("*") else "$"
        return f"'{pattern}' is a glob, not a regular expression: try '{meant or '.*'}'"
    if re.search(r"\(\?<?[=!]|\\[1-9]", pattern):
        return (
            f"'{pattern}' uses look-around or a back-reference, which could hang a run: "
            "combine an include and an exclude pattern instead"
        )
    return f"'{pattern}' is not a regular expression ({cause})"
