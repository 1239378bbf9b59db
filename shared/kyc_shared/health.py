"""Liveness and readiness, from the progress that each loop reports."""

import time

STALLED_AFTER_S = 120


class Health:
    def __init__(self) -> None:
        self._beats: dict[str, float] = {}
        self._ready: dict[str, bool] = {}

    def expect(self, loop: str) -> None:
        """Announce a loop, which is not ready until it reports that it is."""
        self.beat(loop, ready=False)

    def beat(self, loop: str, ready: bool | None = True) -> None:
        """The loop has turned. With `ready=None`, its readiness stays as it was."""
        self._beats[loop] = time.monotonic()
        if ready is not None:
            self._ready[loop] = ready

    def loops(self) -> list[str]:
        return list(self._beats)

    def stalled(self) -> list[str]:
        now = time.monotonic()
        return [loop for loop, at in self._beats.items() if now - at > STALLED_AFTER_S]

    def unready(self) -> list[str]:
        return sorted(
            {loop for loop, ready in self._ready.items() if not ready} | {*self.stalled()}
        )
