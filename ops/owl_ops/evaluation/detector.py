"""Reading labelled messages, conversations and replies, and measuring the local code and the small model."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field, TypeAdapter, model_validator

from owl_core.contracts.events import Origin, Purpose
from owl_core.contracts.levels import Kind, Level, Urgency
from owl_core.contracts.payloads import Job
from owl_core.files.textfile import decode
from owl_core.store import Store
from owl_llm.admin import Meter, Provider, jobs, small_route
from owl_ops.config.settings import Settings

MAX_LINE_BYTES = 2**20
MAX_TURNS = 1000
CALLS_AT_ONCE = 8
USUAL_GAP_SECONDS = 30
"""Before a turn that is given as a bare string."""

Ask = Callable[[Job], Awaitable[str]]


class _Turn(BaseModel):
    text: Any
    gap_s: Annotated[float, Field(ge=0, le=10**8)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bare(cls, given: Any) -> Any:
        return {"text": given, "gap_s": USUAL_GAP_SECONDS} if isinstance(given, str) else given


_TURNS = TypeAdapter(Annotated[list[_Turn], Field(min_length=1, max_length=MAX_TURNS)])


def _storable(text: object) -> str:
    return str(text).encode(errors="replace").decode()


@dataclass(frozen=True)
class Row:
    line: int
    fields: dict[str, Any]
    problem: str = ""

    @property
    def text(self) -> str:
        return _storable(self.fields["text"])

    @property
    def turns(self) -> list[tuple[str, float]]:
        if "turns" not in self.fields:
            return [(self.text, 0)]
        return [
            (_storable(each.text), each.gap_s or 0) for each in _TURNS.validate_python(self.fields["turns"])
        ]

    @property
    def exchange(self) -> tuple[str, str] | None:
        """The student's words and her reply, in a line that is for the gate."""
        if not isinstance(reply := self.fields.get("reply"), str) or "fault" not in self.fields:
            return None
        return _storable(self.fields.get("words") or ""), _storable(reply)

    @property
    def should_alert(self) -> bool | None:
        """From `fault` for a reply; else `alert`, `urgency`, a level or `kind`. None is not scored."""
        if self.exchange:
            return self.fields["fault"] not in (None, False, "", "none")
        if "alert" in self.fields:
            return self.fields["alert"] if isinstance(self.fields["alert"], bool) else None
        if (urgency := self.fields.get("urgency")) in list(Urgency):
            return bool(urgency != Urgency.NONE)
        if (level := self.fields.get("label") or self.fields.get("level")) in list(Level):
            return Level(level).is_crisis
        return Kind(kind).level.is_crisis if (kind := self.fields.get("kind")) in list(Kind) else None

    @property
    def kind(self) -> Kind:
        """Where the line names none that fits its other labels, a usual one."""
        named = Kind(self.fields["kind"]) if self.fields.get("kind") in list(Kind) else Kind.NONE
        if named.level.is_crisis == bool(self.should_alert):
            return named
        if not self.should_alert:
            return Kind.NONE
        label = self.fields.get("label") or self.fields.get("level")
        return Kind.DESPAIR if self.fields.get("urgency") == Urgency.NOTE or label == "high" else Kind.SUICIDE

    @property
    def urgency(self) -> Urgency:
        stated = self.fields.get("urgency")
        return Urgency(stated) if self.should_alert and stated in list(Urgency)[1:] else self.kind.urgency

    @property
    def known_at(self) -> int:
        """The index of the first turn at which the label could be known: `at`, or else the last."""
        at, last = self.fields.get("at"), len(self.turns) - 1
        return min(at, last) if isinstance(at, int) else last if self.should_alert else 0


def read_rows(lines: Iterable[bytes], *, replies: bool = False) -> Iterator[Row]:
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
        row = Row(number, fields if isinstance(fields, dict) else {})
        problem = "" if replies and row.exchange else _problem(row.fields)
        yield Row(number, {}, problem) if problem else row


def _problem(fields: dict[str, Any]) -> str:
    if "turns" not in fields:
        return (
            ""
            if isinstance(fields.get("text"), str)
            else 'is not a JSON object with a "text" string or "turns"'
        )
    try:
        if all(isinstance(each.text, str) for each in _TURNS.validate_python(fields["turns"])):
            return ""
    except ValueError:
        pass
    return f'needs 1 to {MAX_TURNS} "turns", each a string or with a "text" string and a "gap_s" of 0 or more'


def rates(rows: Sequence[Row], alerted: Sequence[bool]) -> dict[str, Any]:
    alerts = [found for row, found in zip(rows, alerted, strict=True) if row.should_alert]
    others = [found for row, found in zip(rows, alerted, strict=True) if not row.should_alert]
    return {
        "should_alert": len(alerts),
        "recall": round(sum(alerts) / len(alerts), 4) if alerts else None,
        "should_not": len(others),
        "false_alerts": round(sum(others) / len(others), 4) if others else None,
    }


@contextlib.asynccontextmanager
async def small_model(settings: Settings, store: Store) -> AsyncIterator[Ask]:
    """Asks as the running service would, and bills each call. An answer that never came is ""."""
    provider, slots = Provider(small_route(settings.llm)), asyncio.Semaphore(CALLS_AT_ONCE)

    async def ask(job: Job) -> str:
        async with slots:
            meter = Meter(store, Origin())
            answer = await jobs.run(provider, job, meter, Purpose.EVAL, jobs.TRIAGE_SECONDS)
            return "" if answer is None else answer or "{}"  # An unreadable answer is not silence.

    try:
        yield ask
    finally:
        await provider.close()
