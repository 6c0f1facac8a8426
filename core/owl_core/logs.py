"""JSON logs on stderr. They hold ids and outcomes, never what anyone wrote."""

import logging
import sys
import traceback
from pathlib import Path
from typing import Any

import structlog
from structlog.typing import EventDict

MAX_FRAMES = 6


def configure_logs(level: str) -> None:
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            _place_of_error,
            structlog.processors.JSONRenderer(ensure_ascii=False),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: structlog.WriteLogger(_Stderr()),  # type: ignore[arg-type]
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryLogs()], force=True)


class _Stderr:
    """A full disk or a closed pipe loses the log line, not the student's message."""

    def write(self, line: str) -> None:
        try:
            sys.stderr.write(line)
            sys.stderr.flush()
        except (OSError, ValueError):
            pass

    def flush(self) -> None:
        """Each line is flushed as it is written."""


def _place_of_error(_logger: Any, _method: str, entry: EventDict) -> EventDict:
    """Keeps an exception's type and place. Its message may quote a student or a key."""
    given = entry.pop("exc_info", None)
    error = given if isinstance(given, BaseException) else sys.exception() if given else None
    if error is not None:
        frames = traceback.extract_tb(error.__traceback__)[-MAX_FRAMES:]
        entry["error"] = type(error).__name__
        entry["trace"] = [f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno}" for frame in frames]
    return entry


class _LibraryLogs(logging.Handler):
    """Libraries log URLs and bodies, so only the place that spoke is kept."""

    def emit(self, record: logging.LogRecord) -> None:
        structlog.get_logger().warning(
            "library_log",
            logger=record.name,
            place=f"{record.module}:{record.lineno}",
            exc_info=record.exc_info[1] if record.exc_info else None,
        )
