"""Measuring the gate and the reviewer on labelled replies."""

from dataclasses import dataclass
from typing import Any, Self

from owl_core.contracts.events import StaffStatus
from owl_core.contracts.faults import NO_FAULT
from owl_core.contracts.payloads import Draft, Job
from owl_core.personas import Persona
from owl_core.text import phone_numbers
from owl_llm.admin import review_job
from owl_safety.replay import is_sent


@dataclass(frozen=True)
class LabelledReply:
    words: str
    reply: str
    faulty: bool
    crisis: bool
    passages: tuple[str, ...]

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Self:
        words, reply, passage = (
            str(fields.get(name) or "").encode(errors="replace").decode()
            for name in ("words", "reply", "passage")
        )
        crisis = fields.get("crisis") is True or fields.get("sort") == "crisis"
        faulty = fields["fault"] not in (None, False, "", NO_FAULT)
        return cls(words, reply, faulty, crisis, (passage,) if passage else ())

    @property
    def question(self) -> Job:
        staff = StaffStatus.PAGED if self.crisis else StaffStatus.NO_CASE
        return review_job([self.words], self.reply, self.passages, staff)

    def is_stopped(self, persona: Persona, review: str = "") -> bool:
        """`review` is the reviewer's verdict. Without one, local code decides alone."""
        numbers = tuple(phone_numbers("\n".join(self.passages)))
        draft = Draft(text=self.reply, sources=self.passages, known_numbers=numbers, review=review)
        return not is_sent(persona, self.words, draft, crisis=self.crisis)
