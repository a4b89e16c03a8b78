"""Time that passes only when it is told to, and a request rate measured by it."""

from collections import defaultdict, deque


class FakeClock:
    def __init__(self):
        self.now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


class Rates:
    """`per_second` maps operations to their quotas. Without a clock, every call is in time."""

    def __init__(self, per_second, clock=None):
        self.per_second, self.clock = per_second, clock
        self.throttled = 0
        self._allowed_at = defaultdict(deque)

    def allow(self, operation):
        if not (self.clock and (rate := self.per_second.get(operation))):
            return True
        times, now, calls = self._allowed_at[operation], self.clock.now, max(1, rate)
        while times and times[0] <= now - calls / rate:
            times.popleft()
        if len(times) >= calls:
            self.throttled += 1
            return False
        times.append(now)
        return True
