"""Keeps a value loaded from files current, and the last good one when an edit is broken."""

import time
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import structlog
from prometheus_client import Gauge

from owl_core.textfile import FileFault

CHECK_SECONDS = 0.5

T = TypeVar("T")

FILE_BROKEN = Gauge(
    "owl_file_broken", "1 while an edit fails to load and the last good version serves", ["what"]
)

log = structlog.get_logger()

_watched: "weakref.WeakSet[Reloading[Any]]" = weakref.WeakSet()


def broken_files() -> list[str]:
    """The faults of every file in this process whose latest edit did not load."""
    return sorted({str(watched.fault) for watched in _watched if watched.fault})


class Reloading(Generic[T]):
    """`load` raises FileFault: at start-up that stops the process, later it only sets `fault`."""

    def __init__(self, what: str, paths: Sequence[Path], load: Callable[[], T]) -> None:
        self._what, self._paths, self._load = what, paths, load
        self._stamp = self._stamp_now()
        self._value = load()
        self._checked = time.monotonic()
        self.fault: FileFault | None = None
        FILE_BROKEN.labels(what).set(0)
        _watched.add(self)

    def get(self) -> T:
        if time.monotonic() - self._checked >= CHECK_SECONDS:
            self._checked = time.monotonic()
            if (stamp := self._stamp_now()) != self._stamp:
                self._stamp = stamp
                self._reload()
        return self._value

    def _reload(self) -> None:
        try:
            self._value, self.fault = self._load(), None
            log.info("file_reloaded", what=self._what)
        except FileFault as fault:
            self.fault = fault
            log.error("file_broken", what=self._what, fault=str(fault))
        FILE_BROKEN.labels(self._what).set(self.fault is not None)

    def _stamp_now(self) -> list[tuple[Path, int, int]]:
        stamp = []
        for root in self._paths:
            for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
                try:
                    status = path.stat()
                except OSError:  # Editors replace a file by deleting it first.
                    continue
                stamp.append((path, status.st_mtime_ns, status.st_size))
        return stamp
