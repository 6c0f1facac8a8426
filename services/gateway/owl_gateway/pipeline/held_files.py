"""A file for each message that is held for Redis, so that it outlives the gateway and can be erased."""

import asyncio
import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import structlog

from owl_core.contracts.channels import capabilities

FOLDER = "held"

log = structlog.get_logger()


class HeldFiles:
    """A disk that fails only costs this protection: the message is still held in memory."""

    def __init__(self, data_dir: Path, channel: str) -> None:
        self._folder = data_dir / FOLDER / channel
        self._wanted = bool(capabilities(channel).account)  # A terminal's talk ends with its process.

    def write(self, account: str, message: str, content: bytes) -> None:
        path = self._path(account, message)
        try:
            if not self._wanted or path.exists():
                return
            self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            log.error("message_not_saved", message_id=message, error=error.strerror)
        else:
            asyncio.get_running_loop().run_in_executor(None, _sync, path)

    def remove(self, account: str, message: str) -> None:
        with contextlib.suppress(OSError):
            self._path(account, message).unlink()

    def read(self, account: str | None = None) -> Iterator[tuple[Path, bytes]]:
        """One account's, or everyone's."""
        for path in self._folder.glob(self._path(account, "*").name if account else "*.json"):
            with contextlib.suppress(OSError):  # Another gateway has just handed it in.
                yield path, path.read_bytes()

    def erase(self, account: str) -> int:
        """Returns how many there were. Raises OSError."""
        paths = list(self._folder.glob(self._path(account, "*").name))
        for path in paths:
            path.unlink(missing_ok=True)
        return len(paths)

    def _path(self, account: str, message: str) -> Path:
        return self._folder / f"{hashlib.sha256(account.encode()).hexdigest()[:16]}.{message}.json"


def _sync(path: Path) -> None:
    with contextlib.suppress(OSError):
        for each in (path, path.parent):
            handle = os.open(each, os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)
