"""Runs decoders in subprocesses, so that a file which crashes or hangs one costs only itself."""

import asyncio
import os
import pickle
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from kyc_documents.decoder_process import LENGTH, framed
from kyc_documents.errors import Unreadable

# A decoder gets none of the service's settings, which include its keys.
_INHERITED = ("PATH", "PYTHONPATH", "HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "TZ")
_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    # Keep freed images for reuse: fetching their pages anew from the kernel is a large cost.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(128 * 2**20),
}


class Decoders:
    """Processes start when first needed, and end with `close` or with their parent."""

    def __init__(
        self,
        size: int | None = None,
        *,
        cpu_s: float = 20,
        wall_s: float = 50,
        memory_bytes: int = 2 * 2**30,
    ) -> None:
        self.size = size or min(os.cpu_count() or 1, 4)
        self._limits, self._wall_s = (str(cpu_s), str(memory_bytes)), wall_s
        self._slots = asyncio.Semaphore(self.size)
        self._idle: list[Process] = []

    async def run[**Arguments, Result](
        self,
        function: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Call a module-level function in a decoder. Arguments and result are pickled.

        Raises `Unreadable` if the function does, or if it crashes or passes a limit. Any other
        exception becomes a `DecoderFault` that names only its type and place.
        """
        request = framed((function, args, kwargs))
        async with self._slots:
            # Twice, because the first process may have died of something other than this file.
            reply = await self._ask(request) or await self._ask(request, fresh=True)
        if reply is None:
            raise Unreadable("file_damaged")
        result: Result
        result, fault = pickle.loads(reply)
        if fault:
            raise fault
        return result

    async def close(self) -> None:
        while self._idle:
            await _end(self._idle.pop())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _ask(self, request: bytes, *, fresh: bool = False) -> bytes | None:
        """The reply, or None if the process died."""
        process = self._idle.pop() if self._idle and not fresh else await self._start()
        assert process.stdin and process.stdout
        reply = None
        try:
            async with asyncio.timeout(self._wall_s):
                try:
                    process.stdin.write(request)
                    await process.stdin.drain()
                    (size,) = LENGTH.unpack(await process.stdout.readexactly(LENGTH.size))
                    reply = await process.stdout.readexactly(size)
                except ConnectionError, asyncio.IncompleteReadError:
                    if await process.wait() == -signal.SIGPROF:
                        raise Unreadable("file_too_complex") from None
        except TimeoutError:
            raise Unreadable("file_too_complex") from None
        finally:
            if reply is not None and len(self._idle) < self.size:
                self._idle.append(process)
            else:
                await _end(process)
        return reply

    async def _start(self) -> Process:
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "kyc_documents.decoder_process", *self._limits),
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,  # a decoder's complaints may quote the document
            env=inherited | _ENVIRONMENT,
            limit=2**22,
            start_new_session=True,  # Ctrl-C is for the parent, which finishes its work first
        )


async def _end(process: Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
    await process.communicate()
