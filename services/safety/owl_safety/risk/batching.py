"""Reads the messages that are ready at the same moment in one pass of the encoder, which costs less."""

import asyncio

from owl_safety.risk.detector import Assessment, Detector


class BatchReader:
    """Nothing waits for a batch to fill: it holds what was asked in one turn of the event loop."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._waiting: list[tuple[str, asyncio.Future[Assessment | None]]] = []

    async def assess(self, text: str) -> Assessment:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._read)
        self._waiting.append((text, found := loop.create_future()))
        # After a fault each is read alone, so that only the message which caused it fails.
        return await found or self._detector.assess(text)

    def _read(self) -> None:
        batch, self._waiting = self._waiting, []
        try:
            results: list[Assessment | None] = [*self._detector.assess_all([text for text, _ in batch])]
        except Exception:
            results = [None] * len(batch)
        for (_, found), result in zip(batch, results, strict=True):
            if not found.done():
                found.set_result(result)
