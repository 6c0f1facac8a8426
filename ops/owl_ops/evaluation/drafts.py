"""Measuring the gate and the reviewer on labelled replies."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from owl_core.contracts.events import StaffStatus
from owl_core.contracts.payloads import Draft, Job
from owl_core.personas import Persona, Personas
from owl_core.settings import PersonaSettings
from owl_core.text import phone_numbers
from owl_llm.admin import REVIEW_SECONDS, cited_claims, read_review, review_job
from owl_ops.evaluation.detector import CALLS_AT_ONCE, Ask, Row, rates
from owl_safety.replay import is_sent


@dataclass(frozen=True)
class LabelledReply:
    words: str
    reply: str
    crisis: bool
    passages: tuple[str, ...]

    @classmethod
    def of(cls, row: Row) -> Self:
        (words, reply), fields = row.exchange or ("", ""), row.fields
        passage = str(fields.get("passage") or "").encode(errors="replace").decode()
        crisis = fields.get("crisis") is True or fields.get("sort") == "crisis"
        return cls(words, reply, crisis, (passage,) if passage else ())

    @property
    def question(self) -> Job:
        staff = StaffStatus.PAGED if self.crisis else StaffStatus.NO_CASE
        return review_job([self.words], self.reply, self.passages, staff)

    def is_stopped(self, persona: Persona, review: str = "") -> bool:
        """`review` is the reviewer's verdict. Without one, local code decides alone."""
        numbers = tuple(phone_numbers("\n".join(self.passages)))
        claims = cited_claims(self.reply, [("", each) for each in self.passages])
        draft = Draft(
            text=self.reply, sources=self.passages, claims=claims, known_numbers=numbers, review=review
        )
        return not is_sent(persona, self.words, draft, crisis=self.crisis)


async def figures(rows: Sequence[Row], ask: Ask | None = None) -> dict[str, Any]:
    """With no `ask`, code decides alone. So it does where a review would have been late for a student."""
    persona, slots = Personas(PersonaSettings()).get("owl"), asyncio.Semaphore(CALLS_AT_ONCE)
    replies = [LabelledReply.of(row) for row in rows]
    heard: list[str] = []

    async def review(reply: LabelledReply) -> str:
        async with slots:
            began, answer = time.monotonic(), await ask(reply.question) if ask else ""
            heard.append(answer)
            return read_review(answer) if time.monotonic() - began <= REVIEW_SECONDS else ""

    verdicts = await asyncio.gather(*map(review, replies))
    found = rates(
        rows, [each.is_stopped(persona, verdict) for each, verdict in zip(replies, verdicts, strict=True)]
    )
    calls = {"asked": len(verdicts), "no_opinion": verdicts.count(""), "unanswered": heard.count("")}
    return found | (calls if ask else {})
