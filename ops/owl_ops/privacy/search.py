"""Looks for a person in every key, value and file.

A Redis snapshot may pack text and numbers so that no search of its bytes finds them. Finding nothing in one
therefore proves nothing, until Redis has replaced it with a copy of the keys that were just searched.
"""

import asyncio
import contextlib
import json
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from redis.exceptions import ResponseError

from owl_core.contracts.records import personal_prefix
from owl_core.store import Store
from owl_core.store.scrubbing import scrub
from owl_ops.privacy import keyspace
from owl_ops.privacy.survivors import HOLD_THE_ACCOUNT, survivor_of
from owl_safety.admin import WITNESS_FILE

CHUNK_BYTES = 2 << 20
OVERLAP_BYTES = 1 << 20
"""More than any text that a command line can hold."""
SNAPSHOT = re.compile(rb"REDIS\d{4}|VALKEY\d{3}")
REDIS_FILES = ("*.rdb", "*.aof", "*.log")
ACCOUNT, RECORDS, TEXT, HASHED_ID = "the account", "their records", "the text", "their hashed id"

_A_SNAPSHOT = "a snapshot"
_ANYONES = personal_prefix("").removesuffix(":")

NO_FOLDER = (
    "Redis's own folder, which cannot be read from here. Name it in OWL_REDIS_FILES_DIR, "
    "or under compose run `docker compose run --rm memory owl privacy verify`"
)

Needles = dict[str, re.Pattern[bytes]]


class Backups(NamedTuple):
    folder: Path
    decrypt: Callable[[zipfile.ZipFile], contextlib.AbstractContextManager[zipfile.ZipFile]]
    """Gives any other zip back as it is."""


@dataclass
class SearchResult:
    remains: dict[str, list[str]] = field(default_factory=dict)
    """Each place, and what it still holds."""
    survivors: set[str] = field(default_factory=set)
    mentions: int = 0
    """Other people's records that hold the number. Those are theirs."""
    unsearched: list[str] = field(default_factory=list)
    snapshots: set[Path] = field(default_factory=set)
    """Files that are, or hold, a Redis snapshot."""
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
    data_dir: Path,
    store: Store,
    account: str,
    person: str,
    texts: Sequence[str] = (),
    redis_files_dir: Path | None = None,
    backups: Backups | None = None,
) -> SearchResult:
    """If it finds nothing, it has Redis rewrite its files. `redis_files_dir` is where they lie from here."""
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
    folder = await RedisFolder.find(store, redis_files_dir)
    if folder is None:
        found.unsearched.append(NO_FOLDER)
    paths = _files_under(data_dir, found) | (folder.files(found) if folder else set())
    paths |= _files_under(backups.folder, found) if backups else set()
    before = _versions(paths)

    def search_files() -> None:
        for path in sorted(paths):
            copies_redis = path.suffix in (".rdb", ".aof") or path.name == WITNESS_FILE
            _search_file(path, in_redis_files if copies_redis else needles, found, backups)

    await asyncio.to_thread(search_files)
    if found.remains:  # The evidence is left as it is.
        return found
    if await scrub(store.redis, data_dir) == "done" and folder:
        state = await store.redis.info("persistence")
        rewritten = _versions(folder.files(found)).items() - before.items()
        if not rewritten and (state.get("aof_enabled") or state.get("rdb_saves")):
            found.unsearched.append(f"Redis's own folder, since it does not write to {folder.path}")
    found.unsearched += [
        f"{path}, a snapshot that may be compressed, and that Redis did not replace when asked"
        for path, version in sorted(_versions(found.snapshots).items())
        if version == before.get(path)
    ]
    return found


@dataclass(frozen=True)
class RedisFolder:
    path: Path
    log_folder: Path

    @classmethod
    async def find(cls, store: Store, given: Path | None) -> "RedisFolder | None":
        try:
            config = await store.redis.config_get("dir", "appenddirname", "appendonly")
        except ResponseError:
            config = {}
        if not (given or config.get("dir")):
            return None
        path = given or Path(str(config["dir"]))
        log_folder = path / str(config.get("appenddirname", "appendonlydir"))
        # In another container the same path may be a different folder.
        wanted = log_folder if config.get("appendonly") == "yes" else path
        return cls(path, log_folder) if os.access(wanted, os.R_OK | os.X_OK) else None

    def files(self, found: SearchResult) -> set[Path]:
        loose = {path.resolve() for shape in REDIS_FILES for path in self.path.glob(shape)}
        return loose | _files_under(self.log_folder, found)


def _versions(paths: Iterable[Path]) -> dict[Path, int]:
    """Of those that still exist."""
    versions = {}
    for path in paths:
        with contextlib.suppress(FileNotFoundError):
            versions[path] = path.stat().st_mtime_ns
    return versions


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


def _search_file(path: Path, needles: Needles, found: SearchResult, backups: Backups | None) -> None:
    try:
        with path.open("rb") as file:
            archive = file.read(4) == b"PK\x03\x04"
            file.seek(0)
            held = _held_in_archive(file, needles, backups) if archive else _held_in_stream(file, needles)
    except FileNotFoundError:  # A rewrite has replaced it.
        return
    except (OSError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        found.unsearched.append(f"{path} ({getattr(error, 'strerror', None) or error})")
        return
    found.files += 1
    if _A_SNAPSHOT in held:
        held.remove(_A_SNAPSHOT)
        found.snapshots.add(path)
    if held:
        found.remains[str(path)] = sorted(held)


def _held_in_archive(file: IO[bytes], needles: Needles, backups: Backups | None) -> set[str]:
    held: set[str] = set()
    decrypt = backups.decrypt if backups else contextlib.nullcontext
    with zipfile.ZipFile(file) as outer, decrypt(outer) as archive:
        if archive is not outer:  # The roster and the open cases of its day keep the account there.
            needles = {what: needle for what, needle in needles.items() if what != ACCOUNT}
        for name in archive.namelist():
            with archive.open(name) as member:
                held |= _held_in_stream(member, needles)
    return held


def _held_in_stream(file: IO[bytes], needles: Needles) -> set[str]:
    data = file.read(CHUNK_BYTES)
    held = _held(data, needles) | ({_A_SNAPSHOT} if SNAPSHOT.match(data) else set())
    while chunk := file.read(CHUNK_BYTES):
        data = data[-OVERLAP_BYTES:] + chunk
        held |= _held(data, needles)
    return held
