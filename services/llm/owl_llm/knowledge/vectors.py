"""One vector for each chunk, in a matrix and in a cache file. Imported only when embeddings are set."""

import asyncio
import hashlib
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import structlog
from numpy.typing import NDArray

from owl_core.files.textfile import replacing
from owl_llm.knowledge.endpoints import Endpoint, EndpointDown
from owl_llm.knowledge.index import Index
from owl_llm.provider.metering import Meter

CACHE_FILE = "knowledge-vectors.npz"
BATCH = 10  # The most that every provider accepts.
BATCH_SECONDS = 60

Row = NDArray[np.float32]

log = structlog.get_logger()


class Vectors:
    def __init__(self, endpoint: Endpoint, cache_dir: Path) -> None:
        self.endpoint = endpoint
        self._path = cache_dir / CACHE_FILE
        self._rows: dict[str, Row] | None = None
        self._index: Index | None = None
        self._matrix: Row = np.empty((0, 0), np.float32)

    def cover(self, index: Index) -> bool:
        return self._index is index

    async def build(self, index: Index, meter: Meter) -> None:
        """Pays only for text that is new, and keeps what it paid for if the endpoint fails midway."""
        if self._rows is None:
            self._rows = await asyncio.to_thread(self._read_cache)
        keys = [hashlib.sha256(chunk.searchable.encode()).hexdigest()[:32] for chunk in index.chunks]
        texts = dict(zip(keys, (chunk.searchable for chunk in index.chunks), strict=True))
        rows = self._rows = {key: self._rows[key] for key in texts if key in self._rows}
        missing = [key for key in texts if key not in rows]
        cached = len(rows)
        try:
            for start in range(0, len(missing), BATCH):
                batch = missing[start : start + BATCH]
                fresh = await self.endpoint.embed([texts[key] for key in batch], meter, BATCH_SECONDS)
                self._refuse_other_width(len(fresh[0]))
                rows.update(zip(batch, map(_unit, fresh), strict=True))
        finally:
            if len(rows) > cached:
                await asyncio.to_thread(self._write_cache, rows)
        log.info("knowledge_indexed", chunks=len(keys), embedded=len(missing))
        self._matrix = np.array([rows[key] for key in keys], np.float32)
        self._rows = dict(zip(keys, self._matrix, strict=True))  # Views, so each vector is held once.
        self._index = index

    async def cosines(self, text: str, meter: Meter, timeout: float) -> list[float]:
        """The text's similarity to each chunk. Its own vector is not kept."""
        matrix = self._matrix  # A rebuild may replace it during the call.
        (vector,) = await self.endpoint.embed([text], meter, timeout)
        self._refuse_other_width(len(vector))
        if len(vector) != matrix.shape[1]:
            raise EndpointDown("the index is being rebuilt")
        cosines: list[float] = (matrix @ _unit(vector)).tolist()
        return cosines

    def _refuse_other_width(self, width: int) -> None:
        """Another model now answers to the same name, so the old vectors are useless."""
        if self._rows and len(next(iter(self._rows.values()))) != width:
            self._rows, self._index = {}, None
            raise EndpointDown(
                "the embeddings endpoint changed its vectors' length; the index is rebuilt next"
            )

    def _read_cache(self) -> dict[str, Row]:
        try:
            with self._path.open("rb") as file, np.load(file) as cache:
                if cache["model"].item() == self.endpoint.model:
                    return dict(zip(cache["keys"].tolist(), cache["rows"], strict=True))
        except FileNotFoundError:
            pass
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            log.warning("knowledge_cache_unreadable")
        return {}

    def _write_cache(self, rows: dict[str, Row]) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self._path) as draft, draft.open("wb") as file:
                np.savez(file, model=self.endpoint.model, keys=list(rows), rows=np.array(list(rows.values())))
        except OSError as error:
            log.warning("knowledge_cache_unwritable", problem=error.strerror)


def _unit(vector: Sequence[float]) -> Row:
    row = np.asarray(vector, np.float32)
    return row / np.float32(np.linalg.norm(row) or 1)
