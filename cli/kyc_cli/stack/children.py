"""Starts child processes, restarts those that die, and leaves none behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kyc_cli.stack import reaper

MAX_RESTART_PAUSE_S = 10.0
STEADY_AFTER_S = 10.0
MAX_LOG_BYTES = 50 * 2**20


@dataclass
class Child:
    name: str
    command: list[str]
    env: Mapping[str, str] | None = None
    stop_signal: signal.Signals = signal.SIGTERM
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0
    restart_pause_s: float = 0
    restart_at: float | None = None

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None


class Children:
    def __init__(self, logs: Path) -> None:
        logs.mkdir(exist_ok=True)
        self._logs = logs
        self.by_name: dict[str, Child] = {}
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", reaper.__file__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )

    def log_of(self, name: str) -> Path:
        return self._logs / f"{name}.log"

    def pids(self) -> dict[str, int]:
        return {name: child.process.pid for name, child in self.by_name.items() if child.process}

    def start(self, child: Child) -> None:
        path = self.log_of(child.name)
        if path.exists() and path.stat().st_size > MAX_LOG_BYTES:
            path.replace(path.with_suffix(".log.old"))
        with path.open("ab") as log:
            # In a session of its own, so that Ctrl-C reaches only us and we stop things in order.
            child.process = subprocess.Popen(
                child.command,
                env=child.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        child.started_at, child.restart_at = time.monotonic(), None
        self.by_name[child.name] = child
        self._tell_reaper(f"+{child.process.pid}")

    def restart_dead(self) -> list[str]:
        """Restart what has died, more slowly if it keeps dying. Returns the names restarted."""
        restarted, now = [], time.monotonic()
        for child in self.by_name.values():
            if child.running:
                continue
            if child.restart_at is None:
                self._bury(child)
                steady = now - child.started_at > STEADY_AFTER_S
                longer = min(2 * child.restart_pause_s + 0.25, MAX_RESTART_PAUSE_S)
                child.restart_pause_s = 0 if steady else longer
                child.restart_at = now + child.restart_pause_s
            if now >= child.restart_at:
                self.start(child)
                restarted.append(child.name)
        return restarted

    def stop(self, names: Iterable[str], patience_s: float) -> None:
        children = [self.by_name.pop(name) for name in list(names) if name in self.by_name]
        living = [(c, c.process) for c in children if c.process and c.restart_at is None]
        for child, process in living:
            process.send_signal(child.stop_signal)
            process.send_signal(signal.SIGCONT)
        deadline = time.monotonic() + patience_s
        for child, process in living:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(0, deadline - time.monotonic()))
            self._bury(child)

    def close(self) -> None:
        self.stop(self.by_name, 20)
        self._reaper.communicate()

    def _bury(self, child: Child) -> None:
        """End whatever the child itself started, such as decoders."""
        assert child.process is not None
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.process.pid, signal.SIGKILL)
        child.process.wait()
        self._tell_reaper(f"-{child.process.pid}")

    def _tell_reaper(self, line: str) -> None:
        assert self._reaper.stdin is not None
        with suppress(BrokenPipeError):
            self._reaper.stdin.write(f"{line}\n".encode())
