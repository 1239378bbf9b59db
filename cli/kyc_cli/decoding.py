"""Runs a reader over users' files, in decoder processes, with a progress bar."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from kyc_cli.screening_options import with_progress
from kyc_documents.decoders import Decoders
from kyc_documents.errors import DecoderFault, Unreadable
from kyc_documents.limits import MAX_FILE_BYTES
from kyc_screening.tables import file_faults
from kyc_shared.errors import Invalid, KycError
from kyc_shared.reasons import meaning


async def decode_files[Result](
    title: str, paths: Sequence[Path], reader: Callable[..., Result], *arguments: object
) -> dict[Path, Result | Unreadable]:
    """Call `reader(content, *arguments)` once for each file."""
    results: dict[Path, Result | Unreadable] = {}
    unique = list(dict.fromkeys(paths))
    for path in unique:
        _content(path, 0)  # a wrong name is reported before any slow work
    waiting = with_progress(unique, title)

    async def work(decoders: Decoders) -> None:
        for path in waiting:
            try:
                results[path] = await decoders.run(
                    reader, _content(path, MAX_FILE_BYTES + 1), *arguments
                )
            except Unreadable as fault:
                results[path] = fault
            except DecoderFault as fault:
                raise KycError(f"{path}: the reader failed: {fault}") from None

    async with Decoders() as decoders:
        await asyncio.gather(*(work(decoders) for _ in range(decoders.size)))
    return results


def refuse_bad_files(results: Mapping[Path, object]) -> None:
    """A file that does not open is bad input. A poor photo is a result."""
    bad = [(path, each) for path, each in results.items() if isinstance(each, Unreadable)]
    if bad:
        others = f" {len(bad) - 1} more could not be opened." if bad[1:] else ""
        raise Invalid(f"{bad[0][0]}: {meaning(bad[0][1].reason_code)}{others}")


def _content(path: Path, limit: int) -> bytes:
    with file_faults(path), path.open("rb") as file:
        return file.read(limit)
