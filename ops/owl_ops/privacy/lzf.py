"""Redis compresses long strings in its snapshots, so a plain search of the bytes can miss them."""

import contextlib
from collections.abc import Iterator

COMPRESSED = b"\xc3"
MAX_STRING_BYTES = 1 << 20


def unpacked_strings(data: bytes) -> Iterator[bytes]:
    """Tries every byte that could open one, so a cut-off file or a newer format reads as well as any."""
    at = 0
    while at := data.find(COMPRESSED, at) + 1:
        with contextlib.suppress(IndexError):
            packed, start = _length(data, at)
            size, start = _length(data, start)
            if 0 < packed < size <= MAX_STRING_BYTES and (text := _unpack(data, start, start + packed, size)):
                yield text


def _length(data: bytes, at: int) -> tuple[int, int]:
    if (first := data[at]) < 0x40:
        return first, at + 1
    if first < 0x80:
        return (first & 0x3F) << 8 | data[at + 1], at + 2
    return (int.from_bytes(data[at + 1 : at + 5]) if first == 0x80 else 0), at + 5


def _unpack(data: bytes, at: int, end: int, size: int) -> bytes:
    out = bytearray()
    while at < end and len(out) < size:
        control = data[at]
        if control < 32:
            out += data[at + 1 : at + control + 2]
            at += control + 2
            continue
        count = (control >> 5) + 2
        if count == 9:
            at += 1
            count += data[at]
        back = ((control & 31) << 8 | data[at + 1]) + 1
        at += 2
        if back > len(out):
            return b""
        out += (out[-back:] * (count // back + 1))[:count] if back < count else out[-back:][:count]
    return bytes(out) if len(out) == size else b""
