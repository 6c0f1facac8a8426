"""Looks for a person in every key, value and file."""

import asyncio
import json
import os
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from redis.exceptions import ResponseError

from owl_core.contracts.records import personal_prefix
from owl_core.store import Store
from owl_ops.privacy import keyspace, lzf
from owl_ops.privacy.survivors import HOLD_THE_ACCOUNT, survivor_of

CHUNK_BYTES = 8 << 20
REDIS_FILES = ("*.rdb", "*.aof", "*.log")
ACCOUNT, RECORDS, TEXT, HASHED_ID = "the QQ number", "their records", "the text", "their hashed id"

_ANYONES = personal_prefix("").removesuffix(":")

Needles = dict[str, re.Pattern[bytes]]


@dataclass
class SearchResult:
    remains: dict[str, list[str]] = field(default_factory=dict)
    """Each place, and what it still holds."""
    survivors: set[str] = field(default_factory=set)
    mentions: int = 0
    """Other people's records that hold the number. Those are theirs."""
    unsearched: list[str] = field(default_factory=list)
    keys: int = 0
    files: int = 0


async def search_keys(store: Store, account: str, person: str, texts: Sequence[str] = ()) -> SearchResult:
    needles, found = _needles(account, person, texts), SearchResult()
    async for stored in keyspace.read(store.redis, await keyspace.names(store.redis, "*")):
        found.keys += 1
        held = _held("\n".join(_strings([stored.name, stored.value])).encode(), needles)
        if survivor := survivor_of(stored.name):
            allowed = {HASHED_ID, ACCOUNT} if survivor in HOLD_THE_ACCOUNT else {HASHED_ID}
            found.survivors |= {survivor} if held & allowed else set()
            held -= allowed
        elif ACCOUNT in held and RECORDS not in held and stored.name.startswith(_ANYONES):
            found.mentions += 1
            held.remove(ACCOUNT)
        if held:
            found.remains[f"Redis key {stored.name}"] = sorted(held - {HASHED_ID} or held)
    return found


async def search(
    data_dir: Path, store: Store, account: str, person: str, texts: Sequence[str] = ()
) -> SearchResult:
    found = await search_keys(store, account, person, texts)
    needles = _needles(account, person, texts)
    del needles[HASHED_ID]  # The tombstone keeps it on disk.
    in_use = found.mentions or found.survivors & HOLD_THE_ACCOUNT
    in_redis_files = {what: needle for what, needle in needles.items() if what != ACCOUNT or not in_use}
    try:
        slow = await store.redis.slowlog_get(-1)
        if held := _held("\n".join(_strings([entry["command"] for entry in slow])).encode(), in_redis_files):
            found.remains["Redis's slow log"] = sorted(held)
    except ResponseError:
        found.unsearched.append("Redis's slow log, which it does not show")
    try:
        config = await store.redis.config_get("dir", "appenddirname", "appendonly")
    except ResponseError:
        config = {}

    def search_files() -> None:
        for path in sorted(_files_under(data_dir, found) | _redis_files(config, found)):
            _search_file(path, in_redis_files if path.suffix in (".rdb", ".aof") else needles, found)

    await asyncio.to_thread(search_files)
    return found


def _needles(account: str, person: str, texts: Sequence[str]) -> Needles:
    """The number must stand alone: not inside a longer one, a hex id or a time's fraction."""
    patterns = {
        ACCOUNT: rf"{account}(?<![0-9a-f]{account})(?<!\d\.{account})(?![0-9a-f])",
        RECORDS: re.escape(personal_prefix(person)),
        HASHED_ID: person,
    }
    spellings = {
        spelling
        for text in texts
        for spelling in (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
    }
    if spellings:
        patterns[TEXT] = "|".join(map(re.escape, spellings))
    return {what: re.compile(pattern.encode(errors="replace")) for what, pattern in patterns.items()}


def _held(data: bytes, needles: Needles) -> set[str]:
    return {what for what, needle in needles.items() if needle.search(data)}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for item in value.items() if isinstance(value, dict) else value:
            yield from _strings(item)
    else:
        yield value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _files_under(folder: Path, found: SearchResult) -> set[Path]:
    def unreadable(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            found.unsearched.append(f"{error.filename} ({error.strerror})")

    paths = (Path(parent, name) for parent, _, names in os.walk(folder, onerror=unreadable) for name in names)
    return {path.resolve() for path in paths if path.is_file()}


def _redis_files(config: dict[Any, Any], found: SearchResult) -> set[Path]:
    folder = Path(config.get("dir", ""))
    log_folder = folder / config.get("appenddirname", "appendonlydir")
    # In another container the same path may be a different folder.
    wanted = log_folder if config.get("appendonly") == "yes" else folder
    if "dir" not in config or not os.access(wanted, os.R_OK | os.X_OK):
        found.unsearched.append("Redis's own folder, which cannot be read from here")
        return set()
    loose = {path.resolve() for shape in REDIS_FILES for path in folder.glob(shape)}
    return loose | _files_under(log_folder, found)


def _search_file(path: Path, needles: Needles, found: SearchResult) -> None:
    try:
        with path.open("rb") as file:
            archive = file.read(4) == b"PK\x03\x04"
            file.seek(0)
            held = _held_in_archive(file, needles) if archive else _held_in_stream(file, needles)
    except FileNotFoundError:  # A rewrite has replaced it.
        return
    except (OSError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        found.unsearched.append(f"{path} ({getattr(error, 'strerror', None) or error})")
        return
    found.files += 1
    if held:
        found.remains[str(path)] = sorted(held)


def _held_in_archive(file: IO[bytes], needles: Needles) -> set[str]:
    held: set[str] = set()
    with zipfile.ZipFile(file) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                held |= _held_in_stream(member, needles)
    return held


def _held_in_stream(file: IO[bytes], needles: Needles) -> set[str]:
    held: set[str] = set()
    data, snapshot = b"", False
    while chunk := file.read(CHUNK_BYTES):
        snapshot = snapshot or (not data and chunk.startswith((b"REDIS", b"VALKEY")))
        data = data[-lzf.MAX_STRING_BYTES :] + chunk
        held |= _held(data, needles)
        for text in lzf.unpacked_strings(data) if snapshot else ():
            held |= _held(text, needles)
    return held
