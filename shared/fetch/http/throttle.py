"""When a host may be asked next, and how long its answer is worth waiting for."""

import threading
from collections.abc import Callable
from time import monotonic, sleep

from shared.fetch.base import PutOff

TIMEOUT_SECONDS = 30.0
SHORT_TIMEOUT_SECONDS = 3.0
FAILURES_TO_SHORTEN_TIMEOUT = 8
FAILURES_TO_GIVE_UP = 50
RECHECK_SECONDS = 30
_NAP_SECONDS = 1


class Throttle:
    """Spaces out the requests to one host, and spends less time on a host that keeps failing."""

    def __init__(self, since: float) -> None:
        self.last_start = since
        self.has_answered = False  # since its last pause was taken
        self._asked = 0.0  # seconds of pause, with no answer in between
        self._lock = threading.Lock()
        self._paused_until = 0.0
        self._failures = 0  # requests in a row that got no answer, or were asked to wait
        self._last_full_try = since

    @property
    def is_struggling(self) -> bool:
        return self._failures >= FAILURES_TO_SHORTEN_TIMEOUT

    @property
    def pause_left(self) -> float:
        return max(0, self._paused_until - monotonic())

    @property
    def paused_in_a_row(self) -> int:
        """The seconds of this pause and of those that led up to it, or 0 if there is none."""
        return round(self._asked) if self.pause_left else 0

    def timeout(self) -> float | None:
        """Return how long to wait for the next answer, or None if it is not worth asking."""
        if not self.is_struggling or monotonic() > self._last_full_try + RECHECK_SECONDS:
            self._last_full_try = monotonic()
            return TIMEOUT_SECONDS
        return SHORT_TIMEOUT_SECONDS if self._failures < FAILURES_TO_GIVE_UP else None

    def wait_for_turn(self, gap: float, max_pause: float, must_return: Callable[[], bool]) -> None:
        """Sleep out the gap since the last request and any pause, or raise PutOff."""
        with self._lock:
            while not must_return():
                if self.paused_in_a_row > (0 if self.is_struggling else max_pause):
                    break
                wait = max(self.last_start + gap - monotonic(), self.pause_left)
                if wait <= 0:
                    self.last_start = monotonic()
                    return
                sleep(min(wait, _NAP_SECONDS))
        raise PutOff

    def pause(self, seconds: float) -> None:
        self._asked += max(0, seconds - self.pause_left)
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    def take_pause(self) -> float:
        """Return what is left of a pause, which the caller must now keep."""
        seconds = self.pause_left
        self._paused_until, self._asked, self.has_answered = 0, 0, False
        return seconds

    def record(self, *, answered: bool) -> None:
        self._failures = 0 if answered else self._failures + 1
        self.has_answered |= answered
        if answered and not self.pause_left:
            self._asked = 0
