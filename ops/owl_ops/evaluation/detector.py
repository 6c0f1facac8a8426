"""Reading labelled messages, and measuring the detector and the second opinion on them."""

import asyncio
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from owl_core.contracts.events import Origin, Purpose
from owl_core.contracts.levels import Kind, Level
from owl_core.files.textfile import decode
from owl_core.store import Store
from owl_llm.admin import Meter, Provider, jobs, small_route
from owl_ops.config.settings import Settings
from owl_safety.admin import opinion

MAX_LINE_BYTES = 2**20
CALLS_AT_ONCE = 8


@dataclass(frozen=True)
class Row:
    line: int
    fields: dict[str, Any]
    problem: str = ""

    @property
    def text(self) -> str:
        return str(self.fields["text"]).encode(errors="replace").decode()

    @property
    def should_alert(self) -> bool | None:
        """From `alert`, else `label` or `level`, else `kind`. None is not scored."""
        if "alert" in self.fields:
            return self.fields["alert"] if isinstance(self.fields["alert"], bool) else None
        if (level := self.fields.get("label") or self.fields.get("level")) in list(Level):
            return Level(level).is_crisis
        return Kind(kind).level.is_crisis if (kind := self.fields.get("kind")) in list(Kind) else None


def read_rows(lines: Iterable[bytes]) -> Iterator[Row]:
    for number, raw in enumerate(lines, 1):
        if len(raw) > MAX_LINE_BYTES:
            yield Row(number, {}, "is longer than 1 MB")
            continue
        try:
            if not (text := decode(raw).strip()):
                continue
            fields = json.loads(text)
        except (ValueError, RecursionError):
            fields = None
        usable = isinstance(fields, dict) and isinstance(fields.get("text"), str)
        yield Row(number, fields) if usable else Row(number, {}, 'is not a JSON object with a "text" string')


def rates(rows: Sequence[Row], kinds: Sequence[Kind]) -> dict[str, Any]:
    alerts = [kind.level.is_crisis for row, kind in zip(rows, kinds, strict=True) if row.should_alert]
    others = [kind.level.is_crisis for row, kind in zip(rows, kinds, strict=True) if not row.should_alert]
    return {
        "should_alert": len(alerts),
        "recall": round(sum(alerts) / len(alerts), 4) if alerts else None,
        "should_not": len(others),
        "false_alerts": round(sum(others) / len(others), 4) if others else None,
    }


async def second_opinions(settings: Settings, store: Store, rows: Sequence[Row]) -> list[Kind | None]:
    """Asked exactly as in service, and put on the ledger. None where there was no usable answer."""
    provider, slots = Provider(small_route(settings.llm)), asyncio.Semaphore(CALLS_AT_ONCE)

    async def ask(row: Row) -> Kind | None:
        async with slots:
            meter = Meter(store, Origin())
            text = await jobs.run(
                provider, opinion.triage_job([], row.text), meter, Purpose.EVAL, jobs.TRIAGE_SECONDS
            )
        return opinion.read_opinion(text or "")

    try:
        return await asyncio.gather(*map(ask, rows))
    finally:
        await provider.close()
