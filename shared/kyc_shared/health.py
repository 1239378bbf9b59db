"""Liveness and readiness, from the progress that each loop reports."""

import time

STALLED_AFTER_S = 120


class Health:
    def __init__(self) -> None:
        self._beats: dict[str, float] = {}
        self._waiting: set[str] = set()

    def expect(self, loop: str) -> None:
        """Announce a loop; the service is not ready until it reports that it is."""
        self._beats[loop] = time.monotonic()
        self._waiting.add(loop)

    def beat(self, loop: str, ready: bool = True) -> None:
        self._beats[loop] = time.monotonic()
        if ready:
            self._waiting.discard(loop)

    def stalled(self) -> list[str]:
        now = time.monotonic()
        return [loop for loop, at in self._beats.items() if now - at > STALLED_AFTER_S]

    def unready(self) -> list[str]:
        return sorted({*self._waiting, *self.stalled()})
