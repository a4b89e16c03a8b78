"""A query's filters as Bedrock takes them: in groups of two to five, which nest only once."""

from itertools import product
from math import prod
from typing import Any

from shared.errors import SettingsError
from shared.index.base import Query

GROUP_SIZE = 5
MAX_REQUESTS = 10  # for one search

Rule = dict[str, Any]


def filters(query: Query) -> list[Rule]:
    """Return the `filter` setting of each request. An attribute with many values takes several."""
    # S3 Vectors has no sure `in` or `listContains`, and its `equals` also looks into a list.
    conditions: list[list[Rule]] = [
        [{"equals": {"key": key, "value": value}} for value in values]
        for key, values in query.equal_to()
    ]
    conditions += [
        [{"greaterThanOrEquals": {"key": key, "value": day}}] for key, day in query.at_least()
    ]
    # A request takes one choice from each part.
    parts = [_groups("orAll", rules) for rules in conditions if len(rules) > 1]
    plain = [rules[0] for rules in conditions if len(rules) == 1]
    if len(conditions) > GROUP_SIZE:
        plain = _groups("andAll", plain)
    parts = [[rule] for rule in plain] + parts
    if len(parts) > GROUP_SIZE or prod(map(len, parts)) > MAX_REQUESTS:
        raise SettingsError("Bedrock cannot take so many filters: give fewer keys or values.")
    return [{"filter": _group("andAll", list(rules))} if rules else {} for rules in product(*parts)]


def _groups(operator: str, rules: list[Rule]) -> list[Rule]:
    starts = range(0, len(rules), GROUP_SIZE)
    return [_group(operator, rules[start : start + GROUP_SIZE]) for start in starts]


def _group(operator: str, rules: list[Rule]) -> Rule:
    return {operator: rules} if len(rules) > 1 else rules[0]
