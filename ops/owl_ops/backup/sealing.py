"""A backup's encryption: a zip of a small manifest and one member, which is a zip encrypted as a stream."""

import contextlib
import functools
import hashlib
import io
import json
import secrets
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

from cryptography.cobblestone import Cobblestone128Decryptor, Cobblestone128Encryptor
from cryptography.exceptions import InvalidTag

FORMAT = 2
MANIFEST, SEALED = "manifest.json", "encrypted"
MAX_MANIFEST_BYTES = 1 << 16
CHUNK_BYTES = 1 << 16
DAMAGED = "it is incomplete or damaged, or is no OWL backup. Try an older one"
_CONTEXT = b"OWL backup"


class _Encrypting(io.RawIOBase):
    def __init__(self, target: IO[bytes], encryptor: Cobblestone128Encryptor) -> None:
        self._target, self._encryptor = target, encryptor

    def write(self, data: Any) -> int:
        self._target.write(self._encryptor.update(data))
        return len(data)


@contextlib.contextmanager
def sealing(target: IO[bytes], passphrase: str) -> Iterator[zipfile.ZipFile]:
    """A zip to write into. None of it reaches the disk unencrypted."""
    salt = secrets.token_hex(16)
    encryptor = Cobblestone128Encryptor(_key(passphrase, salt), _CONTEXT)
    with zipfile.ZipFile(target, "w") as outer:
        outer.writestr(MANIFEST, json.dumps({"format": FORMAT, "salt": salt}))
        with outer.open(SEALED, "w", force_zip64=True) as member:
            with zipfile.ZipFile(_Encrypting(member, encryptor), "w", zipfile.ZIP_DEFLATED) as inner:
                yield inner
            member.write(encryptor.finalize())


@contextlib.contextmanager
def unsealed(outer: zipfile.ZipFile, passphrases: Sequence[str], scratch: Path) -> Iterator[zipfile.ZipFile]:
    """The zip inside, or for format 1, which was not encrypted, the zip itself. Raises ValueError.

    A zip is read from its end, so it is decrypted into a file. That file has no name, so that not even a kill
    leaves students' words behind.
    """
    stated = read_manifest(outer)
    if stated.get("format") == 1:
        yield outer
        return
    if stated.get("format") != FORMAT:
        found = stated.get("format")
        raise ValueError(f"it is in format {found}, and this OWL reads up to format {FORMAT}; upgrade OWL")
    with tempfile.TemporaryFile(dir=scratch) as plain:
        if not any(_decrypt(outer, _key(each, str(stated.get("salt"))), plain) for each in passphrases):
            raise ValueError(
                "it was encrypted with another key. Set OWL_BACKUP__KEY to the one that was written down "
                "when that OWL was set up"
            )
        with zipfile.ZipFile(plain) as inner:
            yield inner


def read_manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    if archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        raise ValueError(f"its {MANIFEST} is over {MAX_MANIFEST_BYTES} bytes")
    with contextlib.suppress(ValueError):
        if isinstance(stated := json.loads(archive.read(MANIFEST)), dict):
            return stated
    raise ValueError(f"its {MANIFEST} is damaged")


def _decrypt(outer: zipfile.ZipFile, key: bytes, plain: IO[bytes]) -> bool:
    decryptor = Cobblestone128Decryptor(key, _CONTEXT)
    with outer.open(SEALED) as member:
        try:
            while chunk := member.read(CHUNK_BYTES):
                plain.write(decryptor.update(chunk))
            plain.write(decryptor.finalize())
        except InvalidTag:
            # A wrong key fails at the start, and so may damage, which the zip's own checksum tells apart.
            if plain.tell() or outer.testzip():
                raise ValueError(DAMAGED) from None
            return False
    return True


@functools.lru_cache(4)
def _key(passphrase: str, salt: str) -> bytes:
    """Of scrypt's recommended costs, this is one that needs only 16 MB."""
    return hashlib.scrypt(passphrase.encode(), salt=salt.encode(), n=2**14, r=8, p=5, dklen=16)
