"""Downloads pinned files into the cache, with a progress bar."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import httpx
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from kyc_shared.errors import Unavailable


@dataclass(frozen=True)
class Download:
    url: str
    path: Path
    size: int
    sha256: str


def fetch(title: str, downloads: list[Download]) -> None:
    """A file appears under its name only once its hash is right."""
    console = Console(stderr=True)
    total = sum(download.size for download in downloads)
    console.print(f"{title} ({total / 2**20:.0f} MB, first time only)")
    with (
        Progress(*Progress.get_default_columns(), DownloadColumn(), console=console) as progress,
        httpx.Client(follow_redirects=True, timeout=120) as client,
        ThreadPoolExecutor(6) as pool,
    ):
        task = progress.add_task(title, total=total)

        def get(download: Download) -> None:
            content = bytearray()
            try:
                with client.stream("GET", download.url) as response:
                    for chunk in response.raise_for_status().iter_bytes():
                        content += chunk
                        progress.advance(task, len(chunk))
                        if len(content) > download.size:
                            break
            except httpx.HTTPError as error:
                cause = str(error).partition("\n")[0]
                raise Unavailable(f"Could not download {download.path.name}: {cause}") from None
            if hashlib.sha256(content).hexdigest() != download.sha256:
                raise Unavailable(f"The download of {download.path.name} has the wrong hash.")
            download.path.parent.mkdir(parents=True, exist_ok=True)
            draft = download.path.with_suffix(f".{os.getpid()}.part")
            draft.write_bytes(content)
            draft.replace(download.path)

        list(pool.map(get, downloads))
