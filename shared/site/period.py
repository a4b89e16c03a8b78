"""The period of a stack's schedule."""

import re
from datetime import timedelta


def schedule_period(expression: str) -> timedelta | None:
    """Return the longest that an EventBridge schedule can leave between runs, if it repeats."""
    if rate := re.fullmatch(r"rate\( *(\d+) +(minute|hour|day)s? *\)", expression):
        period = timedelta(**{f"{rate[2]}s": int(rate[1])})
        return min(max(period, timedelta(hours=1)), timedelta(days=3660))  # as `every` is bounded
    if not (cron := re.fullmatch(r"cron\( *\S+ +\S+ +(\S+) +(\S+) +(\S+) +\S+ *\)", expression)):
        return None
    day, month, weekday = (field not in ("*", "?", "1/1", "*/1") for field in cron.groups())
    if month:
        return timedelta(days=366)
    if day or re.search("[#L]", cron[3]):
        return timedelta(days=31)
    return timedelta(days=7 if weekday else 1)
