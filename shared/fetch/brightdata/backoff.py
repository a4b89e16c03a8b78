"""How long to wait for the Crawl API, and when to give up. Pure.

Waits are multiples of `poll_seconds`, and the times in the comments are for 10. Where shorter polls
would give up on paid work too soon, waits of whole seconds follow. A wait of 0 means giving up.
"""

from shared.fetch.brightdata.client import THROTTLE_WINDOW_SECONDS
from shared.fetch.brightdata.job import CrawlJob

_MIN_POLL_SECONDS = 0.01  # so that no wait is 0
_LONGEST_WAIT = 6  # a minute
_LONGEST_EXTRA_SECONDS = 32
_THROTTLED_WAIT = 31  # Bright Data's whole window
_MAX_THROTTLES_IN_A_ROW = 6
_MAX_THROTTLES_IN_WINDOW = 10

# 4 minutes for the list to show a snapshot, 6 hours to collect, 15 minutes to deliver.
_MAX_WAITS = {"find": 6, "collect": 362, "deliver": 4, "await": 17, "download": 60}
_MIN_WAIT_SECONDS = {"find": 7, "collect": 1800, "download": 300}
# More failures are tolerated once a snapshot has been paid for.
_MAX_FAILURES = {"trigger": 4, "find": 12, "collect": 12, "deliver": 2, "await": 4, "download": 12}
_MIN_FAILURE_SECONDS = {"find": 15, "collect": 15, "download": 15}


def after_poll(job: CrawlJob, poll_seconds: float) -> float:
    least_seconds = _MIN_WAIT_SECONDS.get(job.stage, 0)
    return _next_wait(poll_seconds, job.waits, _MAX_WAITS[job.stage], least_seconds)


def after_failure(job: CrawlJob, poll_seconds: float) -> float:
    least_seconds = _MIN_FAILURE_SECONDS.get(job.stage, 0)
    return _next_wait(poll_seconds, job.failures, _MAX_FAILURES[job.stage], least_seconds)


def after_throttle(job: CrawlJob, poll_seconds: float, in_window: int, *, in_stack: bool) -> float:
    """`in_window` counts the 429s that this process has had within Bright Data's window."""
    if job.throttles >= _MAX_THROTTLES_IN_A_ROW:
        return 0
    window = THROTTLE_WINDOW_SECONDS + 10
    if in_window >= _MAX_THROTTLES_IN_WINDOW:
        return window
    longest = min(max(poll_seconds, _MIN_POLL_SECONDS) * _THROTTLED_WAIT, window)
    if in_stack:  # its sites run at once and cannot see each other's 429s
        return longest
    return min(2 << job.throttles, _LONGEST_EXTRA_SECONDS, max(longest, 1))


def _next_wait(poll_seconds: float, waits: int, most: int, least_seconds: int) -> float:
    poll_seconds = max(poll_seconds, _MIN_POLL_SECONDS)
    regular = [poll_seconds * min(1 << n, _LONGEST_WAIT) for n in range(most)]
    if waits < most:
        return regular[waits]
    *extra, wait = (min(1 << n, _LONGEST_EXTRA_SECONDS) for n in range(waits - most + 1))
    # Only whole seconds count, because a state machine rounds the rest away.
    return wait if sum(map(int, regular)) + sum(extra) < least_seconds else 0
