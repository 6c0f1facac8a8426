"""Keeps a value loaded from files current, and keeps a broken optional part from stopping OWL."""

import asyncio
import contextlib
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Generic, TypeVar

import structlog
from prometheus_client import Gauge

from owl_core.errors import SetupError

CHECK_SECONDS = 0.5

T = TypeVar("T")

FILE_BROKEN = Gauge("owl_file_broken", "1 while a file or an optional part fails to load", ["what"])

log = structlog.get_logger()

_watched: "weakref.WeakSet[Reloading[Any]]" = weakref.WeakSet()
_tolerant = ContextVar("tolerant", default=False)


@contextlib.contextmanager
def tolerating_faults(tolerant: bool = True) -> Iterator[None]:
    """What is loaded inside starts on its fallback instead of raising. Services do this; checks do not."""
    token = _tolerant.set(tolerant)
    try:
        yield
    finally:
        _tolerant.reset(token)


def broken_files() -> list[str]:
    """The faults of everything in this process that is not loaded as it now stands."""
    return sorted({watched.fault for watched in _watched if watched.fault})


def standing_fault(what: str, faults: Sequence[str]) -> "Reloading[None]":
    """For what only a restart can mend. It is reported like a broken file for as long as it is kept."""

    def load() -> None:
        if faults:
            raise SetupError(" ".join(faults))

    with tolerating_faults():
        return Reloading(what, (), load, lambda: None)


async def refresh_all() -> None:
    """Checks every watched file, so that faults are reported and cleared even while nobody is chatting."""
    everything = list(_watched)
    await asyncio.to_thread(lambda: [watched.get() for watched in everything])


class Reloading(Generic[T]):
    """When `load` raises, the last good value serves, or `fallback()` until there has been one.

    Outside `tolerating_faults`, a fault in the first load is raised. With no paths, it loads only once.
    """

    def __init__(
        self, what: str, paths: Sequence[Path], load: Callable[[], T], fallback: Callable[[], T]
    ) -> None:
        self._what, self._paths, self._load, self._fallback = what, paths, load, fallback
        self._stamp = self._stamp_now()
        self._checking = threading.Lock()
        self._was_good = False
        self.fault = ""
        if _tolerant.get():
            self._reload()
        else:
            self._value, self._was_good = load(), True
            FILE_BROKEN.labels(what).set(0)
        self._checked = time.monotonic()
        _watched.add(self)

    def get(self) -> T:
        if time.monotonic() - self._checked >= CHECK_SECONDS and self._checking.acquire(blocking=False):
            try:
                self._checked = time.monotonic()
                if (stamp := self._stamp_now()) != self._stamp:
                    self._stamp = stamp
                    self._reload()
                    if not self.fault:
                        log.info("file_reloaded", what=self._what)
            finally:
                self._checking.release()
        return self._value

    def _reload(self) -> None:
        try:
            self._value, self._was_good, self.fault = self._load(), True, ""
        except Exception as error:  # Even a reader's own bug must not take the hotline with it.
            self.fault = describe(self._what, error)
            log.error("file_broken", what=self._what, fault=self.fault)
            if not self._was_good:
                self._value = self._fallback()
        FILE_BROKEN.labels(self._what).set(bool(self.fault))

    def _stamp_now(self) -> list[tuple[Path, int, int, int]]:
        """What shows that a file has changed. It includes ctime, because chmod alone may mend a file."""
        stamp = []
        for root in self._paths:
            paths = [root]
            with contextlib.suppress(OSError):
                paths += sorted(root.rglob("*"))
            for path in paths:
                with contextlib.suppress(OSError):  # Editors replace a file by deleting it first.
                    status = path.stat()
                    stamp.append((path, status.st_mtime_ns, status.st_ctime_ns, status.st_size))
        return stamp


def describe(what: str, error: Exception) -> str:
    """Only OWL's own messages are quoted: another library's may hold a secret."""
    if isinstance(error, SetupError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: cannot be read ({error.strerror})"
    return f"{what}: cannot be loaded ({type(error).__name__})"
