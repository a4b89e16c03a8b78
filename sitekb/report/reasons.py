"""Grouping addresses by the reason for their outcome. Pure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

MAX_GROUPS = 20
MAX_EXAMPLES = 20

_MAX_REASON_CHARS = 300
# What differs from page to page within one cause. An HTTP status is a cause, so it stays.
_PARTICULAR = re.compile(
    r"(?P<status>HTTP \d{3}\b)"
    r"|https?://\S*[^\s:,.)'\"”]"
    r"|(?<![^\s('\"=])/\S*[^\s:,.)'\"”]"  # a path
    r"|(?<![\w.-])[\w-]+(\.[\w-]+)+(:\d+)?"  # a host
    r"|(?<![\w-])(?=[\w-]*\d)[\w-]+"  # a number or an id
)


@dataclass(frozen=True, slots=True)
class Case:
    kind: str
    url: str
    reason: str
    stale: bool = False


@dataclass(frozen=True)
class Group:
    kind: str
    reason: str
    total: int
    stale: int
    examples: list[Case]


def group_by_reason(cases: Iterable[Case]) -> list[Group]:
    """Return the groups, largest first. The rarest reasons share the last one."""
    patterns: dict[str, str] = {}
    grouped: dict[tuple[str, str], list[Case]] = {}
    for case in cases:
        if case.reason not in patterns:
            patterns[case.reason] = _pattern(case.reason)
        grouped.setdefault((case.kind, patterns[case.reason]), []).append(case)
    ranked = sorted(grouped.items(), key=lambda item: (-len(item[1]), item[0]))
    if len(ranked) > MAX_GROUPS:
        rare = ranked[MAX_GROUPS - 1 :]
        others = [case for _, members in rare for case in members]
        ranked[MAX_GROUPS - 1 :] = [(("other", f"{len(rare):,} rarer reasons"), others)]
    return [_group(kind, pattern, members) for (kind, pattern), members in ranked]


def _pattern(reason: str) -> str:
    return _PARTICULAR.sub(lambda match: match["status"] or "…", reason)[:_MAX_REASON_CHARS]


def _group(kind: str, pattern: str, members: list[Case]) -> Group:
    is_uniform = all(case.reason == members[0].reason for case in members)
    reason = members[0].reason if is_uniform else pattern
    examples = sorted(members, key=lambda case: not case.stale)[:MAX_EXAMPLES]
    return Group(kind, reason, len(members), sum(case.stale for case in members), examples)
