"""Reads text however it was encoded, and writes files whole."""

import contextlib
import io
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from owl_core.errors import FileFault

MAX_FILE_BYTES = 2 * 2**20
ENCODINGS = ["utf_8", "utf_16", "gb18030"]
"""In order of preference. The library's own ranking takes some short UTF-8 for GBK."""


def decode(raw: bytes) -> str:
    """Raises ValueError."""
    readings = from_bytes(raw, cp_isolation=ENCODINGS, threshold=float("inf"))
    text = str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding)))
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def open_text(raw: bytes) -> io.TextIOWrapper:
    """As `decode`, for bytes that are too many to hold as text too. Raises ValueError."""
    for encoding in ENCODINGS:
        text = io.TextIOWrapper(io.BytesIO(raw), encoding)
        with contextlib.suppress(UnicodeError):
            while text.read(2**16):
                pass
            text.seek(0)
            if text.read(1) != "\ufeff":
                text.seek(0)
            return text
    raise ValueError("not text")


def read_text(path: Path, max_bytes: int = MAX_FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(max_bytes + 1)
    except OSError as error:
        raise FileFault(path, f"cannot be read ({error.strerror})") from None
    if len(raw) > max_bytes:
        raise FileFault(path, f"is larger than the limit of {max_bytes:,} bytes")
    try:
        text = decode(raw)
    except ValueError:
        damaged = [raw.decode(name, "replace").partition("\ufffd")[0] for name in ("utf_8", "gb18030")]
        line = max(good.count("\n") for good in damaged) + 1
        raise FileFault(path, "is not UTF-8, UTF-16 or GBK text; save it as UTF-8", line) from None
    if "\0" in text:
        raise FileFault(
            path, "is not plain text; save it as UTF-8", text.count("\n", 0, text.index("\0")) + 1
        )
    return text


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A file that takes the target's place only once it is whole. Only its owner can read it."""
    handle, name = tempfile.mkstemp(dir=target.parent, prefix=f".{target.name}.")
    os.close(handle)
    draft = Path(name)
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
