"""Grouping addresses by the reason for their outcome. Pure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from shared.codes import Code, Reason

MAX_GROUPS = 20
MAX_EXAMPLES = 20

_HTTP_STATUS = re.compile(r"HTTP \d{3}\b")
_SHARED_DETAILS = (Code.EXCLUDED, Code.FILE_EXTENSION)  # a pattern, or a kind of file
# Their detail is someone else's words for the cause, with addresses and ids among them.
_QUOTED_DETAILS = (Code.CRAWL_ERROR, Code.BAD_INPUT, Code.ROBOTS_UNREACHABLE, Code.OTHER)
_PARTICULAR = re.compile(r"[^\s(]*(?:[/\d]|\w\.\w)[^\s)]*")


@dataclass(frozen=True, slots=True)
class Case:
    kind: str
    url: str
    reason: Reason
    stale: bool = False


@dataclass(frozen=True)
class Group:
    kind: str
    reason: str
    total: int
    stale: int
    examples: list[Case]
    urls: list[str]  # of all its members


def group_by_reason(cases: Iterable[Case]) -> list[Group]:
    """Return the groups, largest first. The rarest reasons share the last one."""
    grouped: dict[tuple[str, str], list[Case]] = {}
    for case in cases:
        grouped.setdefault((case.kind, str(_general(case.reason))), []).append(case)
    ranked = sorted(grouped.items(), key=lambda item: (-len(item[1]), item[0]))
    if len(ranked) > MAX_GROUPS:
        rare = ranked[MAX_GROUPS - 1 :]
        others = [case for _, members in rare for case in members]
        ranked[MAX_GROUPS - 1 :] = [(("other", f"{len(rare):,} rarer reasons"), others)]
    return [_group(kind, heading, members) for (kind, heading), members in ranked]


def _general(reason: Reason) -> Reason:
    """Leave out the detail that differs from page to page. An HTTP status is a cause, and stays."""
    detail = reason.detail
    if detail and reason.code not in _SHARED_DETAILS:
        general = _PARTICULAR.sub("…", detail) if reason.code in _QUOTED_DETAILS else "…"
        detail = status[0] if (status := _HTTP_STATUS.search(detail)) else general
    return Reason(reason.code, detail, reason.cause and _general(reason.cause))


def _group(kind: str, heading: str, members: list[Case]) -> Group:
    is_uniform = all(case.reason == members[0].reason for case in members)
    reason = str(members[0].reason) if is_uniform else heading
    members = sorted(members, key=lambda case: not case.stale)
    stale, urls = sum(case.stale for case in members), [case.url for case in members]
    return Group(kind, reason, len(members), stale, members[:MAX_EXAMPLES], urls)
