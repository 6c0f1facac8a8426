"""Fetches and reads a turn's pictures, in the mode that the operator chose."""

import asyncio
from collections.abc import Sequence
from importlib.util import find_spec

import structlog
from prometheus_client import Counter

from owl_core.contracts.payloads import Turn
from owl_core.errors import StartupError
from owl_core.files.reloading import Reloading
from owl_core.text import shorten, squeeze
from owl_llm.pictures import vision
from owl_llm.pictures.decoding import decode
from owl_llm.pictures.download import download
from owl_llm.pictures.problems import Problem
from owl_llm.pictures.reading import PictureReading, about, count_pictures
from owl_llm.provider.client import Provider
from owl_llm.provider.metering import Meter
from owl_llm.reply.cues import cue
from owl_llm.settings import PictureSettings

MAX_PICTURES = 3
MAX_SEEN_CHARS = 8000
MAX_TURNS_IN_MEMORY = 4
OCR_MODULES = ("rapidocr", "onnxruntime")

LOOKS = Counter("owl_picture_turns", "Turns with pictures, by what came of them", ["outcome"])

log = structlog.get_logger()


class PictureReader:
    def __init__(self, settings: PictureSettings) -> None:
        self._usable = Reloading(
            "pictures", [], lambda: _checked(settings), lambda: PictureSettings(mode="off")
        )
        self._settings = self._usable.get()
        self._room = asyncio.Semaphore(MAX_TURNS_IN_MEMORY)
        self._worker = asyncio.Lock()  # A small host has the memory for only one worker process.
        for outcome in ("seen", "unsuitable", *Problem):
            LOOKS.labels(outcome)

    def unopened(self, turn: Turn) -> PictureReading:
        """The reading of a turn whose pictures are not fetched at all."""
        if not count_pictures(turn):
            return PictureReading()
        return PictureReading(problem=Problem.OFF if self._settings.mode == "off" else Problem.FAILED)

    async def look(self, turn: Turn, provider: Provider | None, meter: Meter) -> PictureReading:
        """Never raises. Without a provider no model is asked, but local OCR still runs."""
        mode, reading = self._settings.mode, self.unopened(turn)
        try:
            async with asyncio.timeout(self._settings.timeout_seconds):
                if mode == "ocr":
                    reading = await self._read(turn)
                elif mode == "vision" and provider:
                    reading = await self._show(turn, provider, meter)
        except TimeoutError:
            log.warning("pictures_too_slow")
        except Exception:  # The text beside the picture must still be answered.
            log.exception("pictures_failed")
        unsuitable = reading.unsuitable or bool(cue("unsuitable").search(squeeze(reading.seen)))
        LOOKS.labels("unsuitable" if unsuitable else reading.problem or "seen").inc()
        return PictureReading(
            seen=shorten(reading.seen, MAX_SEEN_CHARS),
            by=mode,
            unsuitable=unsuitable,
            problem=reading.problem,
        )

    async def _read(self, turn: Turn) -> PictureReading:
        read = [each or Problem.WORDLESS for each in await self._open(turn, "ocr")]
        texts = [
            about("numbered", number=number, text=text) if len(read) > 1 else text
            for number, text in enumerate(read, 1)
            if not isinstance(text, Problem)
        ]
        return PictureReading(seen="\n".join(texts), problem=_first_problem(read))

    async def _show(self, turn: Turn, provider: Provider, meter: Meter) -> PictureReading:
        detail = "high" if cue("small_print").search(turn.words) else "low"
        opened = await self._open(turn, detail)
        reading = PictureReading()
        if jpegs := [each for each in opened if not isinstance(each, Problem)]:
            reading = await vision.describe(
                provider, self._settings.vision_model, jpegs, detail, turn.words, meter
            )
        return reading.model_copy(update={"problem": reading.problem or _first_problem(opened)})

    async def _open(self, turn: Turn, task: str) -> list[str | Problem]:
        links = [picture.url for fragment in turn.fragments for picture in fragment.pictures][:MAX_PICTURES]
        async with self._room:
            fetched = await asyncio.gather(*(download(link, self._settings.hosts) for link in links))
            decoded: list[str | Problem] = []
            if files := [each for each in fetched if isinstance(each, bytes)]:
                async with self._worker:
                    decoded = await decode(task, files)
        opened = [decoded.pop(0) if isinstance(each, bytes) else each for each in fetched]
        if count_pictures(turn) > len(links):
            opened.append(Problem.TOO_MANY if len(links) == MAX_PICTURES else Problem.LOST)
        return opened


def _checked(settings: PictureSettings) -> PictureSettings:
    if settings.mode == "ocr" and not all(map(find_spec, OCR_MODULES)):
        raise StartupError("OWL_PICTURES__MODE=ocr needs the ocr extra: uv sync --extra ocr")
    return settings


def _first_problem(results: Sequence[str | Problem]) -> Problem | None:
    return next((each for each in results if isinstance(each, Problem)), None)
