"""The object store: S3, or a folder. It holds sealed files, list versions and audit heads."""

import asyncio
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, S3Store

from kyc_shared.errors import Invalid, NotFound, Unavailable
from kyc_shared.settings import Settings


@contextmanager
def _faults(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise NotFound(f"The object store has no {name}.") from None
    except BaseError as error:
        raise Unavailable("The object store did not answer.") from error


class Objects:
    """S3's endpoint and region come from the usual `AWS_*` variables, and by default its keys."""

    def __init__(self, settings: Settings) -> None:
        url = settings.object_store_url
        parts = urlsplit(url)
        self._folder = Path(url2pathname(parts.path)) if parts.scheme == "file" else None
        self._store: ObjectStore
        if self._folder:
            self._store = LocalStore(self._folder, mkdir=True)
        elif parts.scheme == "s3":
            keys: Any = {}
            if settings.object_store_access_key and settings.object_store_secret_key:
                keys["access_key_id"] = settings.object_store_access_key.get_secret_value()
                keys["secret_access_key"] = settings.object_store_secret_key.get_secret_value()
            self._store = S3Store.from_url(
                url,
                config=keys,
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
            )
        else:
            raise Invalid("KYC_OBJECT_STORE_URL must start with s3:// or file://")

    async def put(self, objects: dict[str, bytes]) -> None:
        """Store objects by name, and return once they would survive a power cut."""
        with _faults("such folder"):
            if self._folder:
                await asyncio.to_thread(self._put_in_folder, self._folder, objects)
            else:
                await asyncio.gather(*(self._store.put_async(*item) for item in objects.items()))

    async def get(self, name: str, span: tuple[int, int] | None = None) -> bytes:
        with _faults(name):
            if span:
                return bytes(await self._store.get_range_async(name, start=span[0], end=span[1]))
            return bytes(await (await self._store.get_async(name)).bytes_async())

    async def names(self, prefix: str) -> list[str]:
        with _faults(prefix):
            pages = self._store.list(prefix, chunk_size=1000)
            return sorted([item["path"] async for page in pages for item in page])

    async def delete(self, names: list[str]) -> None:
        with _faults("such object"):
            await self._store.delete_async(names)

    def _put_in_folder(self, folder: Path, objects: dict[str, bytes]) -> None:
        for name, data in objects.items():
            self._store.put(name, data, use_multipart=False)
        # obstore renames a file into place without flushing it.
        paths = [folder / name for name in objects]
        for path in (*paths, *{path.parent for path in paths}):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
