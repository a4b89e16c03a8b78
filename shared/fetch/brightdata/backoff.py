"""How long to wait for the Crawl API, and when to give up. Pure.

Waits are multiples of `poll_seconds`, and the times in the comments are for 10. Where shorter polls
would give up on paid work too soon, waits of whole seconds follow. A wait of 0 means giving up.
"""

from dataclasses import dataclass

from shared.fetch.brightdata.client import THROTTLE_WINDOW_SECONDS
from shared.fetch.brightdata.job import CrawlJob

_LONGEST_WAIT = 6  # a minute
_LONGEST_EXTRA_SECONDS = 32
_THROTTLED_WAIT = 31  # Bright Data's whole window
_MAX_THROTTLES_IN_A_ROW = 6
_MAX_THROTTLES_IN_WINDOW = 10

# 4 minutes for the list to show a snapshot, 6 hours to collect, 15 minutes to deliver.
_MAX_WAITS = {"find": 6, "collect": 362, "deliver": 4, "await": 17, "download": 60}
_MIN_WAIT_SECONDS = {"find": 7, "collect": 1800, "download": 300}
# Patience with failures is greatest once there is something paid for to lose.
_MAX_FAILURES = {"trigger": 4, "find": 12, "collect": 12, "deliver": 2, "await": 4, "download": 12}
_MIN_FAILURE_SECONDS = {"find": 15, "collect": 15, "download": 15}


@dataclass(frozen=True)
class Backoff:
    poll_seconds: float

    def after_poll(self, job: CrawlJob) -> float:
        return self._next(job.waits, _MAX_WAITS[job.stage], _MIN_WAIT_SECONDS.get(job.stage, 0))

    def after_failure(self, job: CrawlJob) -> float:
        least_seconds = _MIN_FAILURE_SECONDS.get(job.stage, 0)
        return self._next(job.failures, _MAX_FAILURES[job.stage], least_seconds)

    def after_throttle(self, job: CrawlJob, in_window: int, *, in_stack: bool) -> float:
        """`in_window` counts the 429s that this process has had within Bright Data's window."""
        if job.throttles >= _MAX_THROTTLES_IN_A_ROW:
            return 0
        window = THROTTLE_WINDOW_SECONDS + 10
        if in_window >= _MAX_THROTTLES_IN_WINDOW:
            return window
        longest = min(self.poll_seconds * _THROTTLED_WAIT, window)
        # A stack's sites run at once and cannot see each other's 429s, so each sits out the window.
        return (
            longest
            if in_stack
            else min(2 << job.throttles, _LONGEST_EXTRA_SECONDS, max(longest, 1))
        )

    def _next(self, waits: int, most: int, least_seconds: int) -> float:
        if waits < most:
            return self._back_off(waits)
        *extra, wait = (min(1 << n, _LONGEST_EXTRA_SECONDS) for n in range(waits - most + 1))
        # Only whole seconds count, because a state machine rounds the rest away.
        waited = sum(int(self._back_off(n)) for n in range(most)) + sum(extra)
        return wait if waited < least_seconds else 0

    def _back_off(self, waits: int) -> float:
        return self.poll_seconds * min(1 << waits, _LONGEST_WAIT)
