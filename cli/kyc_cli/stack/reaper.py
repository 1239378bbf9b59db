"""Ends the stack's processes if their supervisor is killed outright.

It reads `+PID` and `-PID` lines. Its input ends when the supervisor does, however that happens.
"""

import os
import signal
import sys
import time
from contextlib import suppress


def main() -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    # SIGINT is Postgres's fast shutdown, and a clean stop for all the others.
    for number, patience_s in ((signal.SIGINT, 5), (signal.SIGKILL, 0)):
        for group in groups:
            with suppress(ProcessLookupError):
                os.killpg(group, number)
        if groups:
            time.sleep(patience_s)


if __name__ == "__main__":
    main()
