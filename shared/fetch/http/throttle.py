"""When a host may be asked next, and how long its answer is worth waiting for."""

import threading
from time import monotonic, sleep

TIMEOUT_SECONDS = 30.0
SHORT_TIMEOUT_SECONDS = 3.0
STRIKES_TO_HURRY = 8
STRIKES_TO_GIVE_UP = 50
RECHECK_SECONDS = 30


class Throttle:
    """One host's turnstile. A strike is a request in a row that got no answer but "go away"."""

    def __init__(self, since: float) -> None:
        self._turn = threading.Lock()
        self._last_start = since
        self._paused_until = 0.0
        self._strikes = 0
        self._last_patient = since

    @property
    def is_struggling(self) -> bool:
        return self._strikes >= STRIKES_TO_HURRY

    def take_turn(self, gap_seconds: float) -> float | None:
        """Wait for the host's next turn and return a timeout, or None if it is not worth asking."""
        with self._turn:
            patient = not self.is_struggling or monotonic() > self._last_patient + RECHECK_SECONDS
            if not patient and (
                self._strikes >= STRIKES_TO_GIVE_UP or self._paused_until > monotonic()
            ):
                return None
            while (wait := self._next_start(gap_seconds) - monotonic()) > 0:
                sleep(wait)
            self._last_start = monotonic()
            if patient:
                self._last_patient = self._last_start
            return TIMEOUT_SECONDS if patient else SHORT_TIMEOUT_SECONDS

    def pause(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    def record(self, *, answered: bool) -> None:
        self._strikes = 0 if answered else self._strikes + 1

    def _next_start(self, gap_seconds: float) -> float:
        return max(self._last_start + gap_seconds, self._paused_until)
