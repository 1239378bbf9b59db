"""`kyc serve SERVICE`, made to die or freeze at named points, and to mistreat what it publishes.

The faults are patched in from outside, so the product has no test switches. They happen while the
file `storm` exists in the run's folder, and each is noted in the file `faults`.
"""

import asyncio
import os
import random
import signal
import sys
from pathlib import Path

from kyc_cli.main import main
from kyc_shared.messaging import subscription
from kyc_shared.messaging.publisher import Publisher
from kyc_shared.messaging.signing import Signer
from kyc_shared.messaging.transaction import Transaction

POINTS = ("before_commit", "between_commit_and_publish", "between_publish_and_offset_commit")


def install_faults(folder: Path, service: str, seed: str, passes: int) -> None:
    def note(fault):
        with (folder / "faults").open("a") as file:
            print(service, fault, file=file)

    note("started")
    life = (folder / "faults").read_text().count(f"{service} started")
    rng = random.Random(f"{seed}/{service}/{life}")
    chosen = POINTS[(life + len(service)) % len(POINTS)]
    left = rng.randint(passes // 2, passes)

    def stormy():
        return (folder / "storm").exists()

    def reach(point):
        nonlocal left
        if point == chosen and stormy() and (left := left - 1) == 0:
            number = rng.choice((signal.SIGKILL, signal.SIGKILL, signal.SIGSTOP))
            note(point)
            os.kill(os.getpid(), number)
            left = passes

    def chance(fault, share):
        happens = rng.random() < share and stormy()
        if happens:
            note(fault)
        return happens

    flush, offer, send = Transaction.flush, Publisher.offer, Publisher.send
    headers, commit = Signer.headers, subscription._commit

    async def faulty_flush(tx):
        await flush(tx)
        if tx.outgoing:
            reach("before_commit")

    def faulty_offer(publisher, rows):
        if rows:
            reach("between_commit_and_publish")
        offer(publisher, rows)

    async def faulty_commit(consumer, offsets):
        if offsets:
            reach("between_publish_and_offset_commit")
        await commit(consumer, offsets)

    async def faulty_send(publisher, rows):
        now = []
        for row in rng.sample(rows, len(rows)):
            if chance("delayed", 0.05):
                publisher._sent.append(row.id)
                asyncio.get_running_loop().call_later(rng.uniform(1, 8), offer, publisher, [row])
            else:
                now += [row, row] if chance("duplicated", 0.05) else [row]
        return await send(publisher, now)

    def faulty_headers(signer, topic, body):
        """To its reader, a body that its signature does not cover is a corrupted one."""
        return headers(signer, topic, body[1:] if chance("corrupted", 0.02) else body)

    Transaction.flush, Publisher.offer, Publisher.send = faulty_flush, faulty_offer, faulty_send
    Signer.headers, subscription._commit = faulty_headers, faulty_commit


if __name__ == "__main__":
    folder, service, seed, passes = sys.argv[1:]
    install_faults(Path(folder), service, seed, int(passes))
    sys.argv = ["kyc", "serve", service]
    main()
