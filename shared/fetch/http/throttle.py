"""When a host may be asked next, and how long its answer is worth waiting for."""

import threading
from time import monotonic, sleep

TIMEOUT_SECONDS = 30.0
SHORT_TIMEOUT_SECONDS = 3.0
FAILURES_TO_SHORTEN_TIMEOUT = 8
FAILURES_TO_GIVE_UP = 50
RECHECK_SECONDS = 30


class Throttle:
    """Spaces out the requests to one host, and spends less time on a host that keeps failing."""

    def __init__(self, since: float) -> None:
        self._lock = threading.Lock()
        self._last_start = since
        self._paused_until = 0.0
        self._failures = 0  # requests in a row that got no answer, or only a 429
        self._last_full_try = since

    @property
    def is_struggling(self) -> bool:
        return self._failures >= FAILURES_TO_SHORTEN_TIMEOUT

    def wait_for_turn(self, gap_seconds: float) -> float | None:
        """Wait for the host's next turn and return a timeout, or None if it is not worth asking."""
        with self._lock:
            is_recheck = monotonic() > self._last_full_try + RECHECK_SECONDS
            is_full_try = is_recheck or not self.is_struggling
            is_down = self._failures >= FAILURES_TO_GIVE_UP or self._paused_until > monotonic()
            if is_down and not is_full_try:
                return None
            while (
                wait := max(self._last_start + gap_seconds, self._paused_until) - monotonic()
            ) > 0:
                sleep(wait)
            self._last_start = monotonic()
            if is_full_try:
                self._last_full_try = self._last_start
            return TIMEOUT_SECONDS if is_full_try else SHORT_TIMEOUT_SECONDS

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    def record(self, *, answered: bool) -> None:
        self._failures = 0 if answered else self._failures + 1
