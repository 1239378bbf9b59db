"""The inside of a decoder: takes calls on standard input, and answers on standard output."""

import os
import pickle
import queue
import resource
import signal
import struct
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from kyc_documents.errors import DecoderFault, Unreadable

LENGTH = struct.Struct("!Q")


def framed(value: object) -> bytes:
    body = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(body)) + body


def _listen(source: BinaryIO, requests: queue.SimpleQueue[bytes]) -> None:
    """Input ends when the parent does, however that happens, and even in the middle of a call."""
    try:
        while header := source.read(LENGTH.size):
            requests.put(source.read(*LENGTH.unpack(header)))
    finally:
        os._exit(0)


def _answer(request: bytes) -> bytes:
    fault: Exception
    try:
        function, args, kwargs = pickle.loads(request)
        return framed((function(*args, **kwargs), None))
    except (Unreadable, DecoderFault) as error:
        fault = error
    except MemoryError:
        fault = Unreadable("file_too_complex")
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        fault = DecoderFault(
            f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
        )
    return framed((None, fault))


def main() -> None:
    cpu_s, memory_bytes = float(sys.argv[1]), int(sys.argv[2])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the document
    with suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints can be taken for a reply
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, requests), daemon=True).start()
    while True:
        request = requests.get()
        # The signal's default action ends the process, even inside a library's endless loop.
        signal.setitimer(signal.ITIMER_PROF, cpu_s)
        replies.write(_answer(request))
        replies.flush()
        signal.setitimer(signal.ITIMER_PROF, 0)
        del request


if __name__ == "__main__":
    main()
