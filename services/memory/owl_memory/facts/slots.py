"""What she remembers about a person: a few explicit slots, and the rules for filling and asking."""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, Field

from owl_core.clock import DAY, HOUR, beijing_date
from owl_core.contracts.records import Record
from owl_core.files.yamlfile import read_yaml
from owl_core.settings import Section
from owl_memory.facts.dates import day_meant, has_passed
from owl_memory.facts.sensitive import one_line, sensitive_groups
from owl_memory.history.compact import encode_without_defaults
from owl_memory.lines import DATA, say

ASK_COOLDOWN_SECONDS = 12 * HOUR
TURNS_BEFORE_ASKING = 3
SOON_SECONDS = 7 * DAY
"""After this long, an upcoming event that named no day may well be over."""
_ASK_AGAIN_SECONDS = {"once": float("inf"), "daily": DAY, "weekly": 7 * DAY}


class SlotRule(Section):
    label: str
    hint: str
    chars: int
    days: int
    ask: Literal["never", "once", "daily", "weekly"]
    quoted: bool = False
    passes: bool = False
    pattern: str = ""


RULES = read_yaml(DATA / "slots.yaml", dict[str, SlotRule])


class State(StrEnum):
    NOT_ASKED = "not_asked"
    GIVEN = "given"
    INVALID = "invalid"
    REFUSED = "refused"
    CONFLICT = "conflict"


class Slot(BaseModel):
    state: State = State.NOT_ASKED
    value: str = ""
    at: float = 0
    expires: float = 0
    asked_at: float = 0
    said_at: int = 0
    """When the student said it. `at` is when it was noted, which near midnight may be the next day."""

    @property
    def date(self) -> str:
        return beijing_date(self.said_at or self.at)


class Facts(Record):
    slots: dict[str, Slot] = Field(default_factory=dict)
    turns_read: int = 0

    def encode(self) -> str:
        return encode_without_defaults(self)

    def known(self, now: float) -> list[tuple[str, Slot]]:
        """In the order of the slots file, which is how /记忆 numbers them."""
        slots = ((name, self.slots[name]) for name in RULES if name in self.slots)
        return [(name, slot) for name, slot in slots if slot.value and slot.expires > now]

    def for_prompt(self, now: float) -> tuple[str, ...]:
        return tuple(
            say(
                "fact",
                label=RULES[name].label,
                value=shown(slot),
                date=slot.date,
                passed=passed(name, slot, now),
            )
            for name, slot in self.known(now)
        )

    def drop_expired(self, now: float) -> None:
        """Clears expired values. Their state stays, so that what was once given is not asked for again."""
        for slot in self.slots.values():
            if slot.expires <= now:
                slot.value = ""

    def refuse(self, name: str, at: float) -> None:
        """Marks a slot as refused. It keeps `asked_at`, from which the pause between questions counts."""
        self.slots[name] = Slot(state=State.REFUSED, at=at, asked_at=self.slots.get(name, Slot()).asked_at)

    def fill_from(self, other: "Facts", now: float) -> bool:
        """Takes the slots in which `other` has the newer statement. Returns whether there were any."""
        other.drop_expired(now)
        newer = {
            name: slot for name, slot in other.slots.items() if slot.at > self.slots.get(name, Slot()).at
        }
        self.slots |= newer
        return bool(newer)

    def askable(self, now: float) -> str:
        """The slot that she may ask about, or ""."""
        last_asked = max((slot.asked_at for slot in self.slots.values()), default=0)
        if self.turns_read < TURNS_BEFORE_ASKING or now - last_asked < ASK_COOLDOWN_SECONDS:
            return ""
        open_slots = []
        for name, rule in RULES.items():
            slot = self.slots.get(name, Slot())
            if rule.ask == "never" or slot.state in (State.GIVEN, State.REFUSED):
                continue
            if not slot.asked_at or now - slot.asked_at >= _ASK_AGAIN_SECONDS[rule.ask]:
                open_slots.append((slot.asked_at, name))
        return min(open_slots, key=lambda each: each[0])[1] if open_slots else ""

    def learn(self, answer: dict[str, Any], lines: Sequence[str], at: float, said: Sequence[int] = ()) -> int:
        """Takes what is acceptable from the small model's answer, and returns how much was not.

        `lines` are what it read, and `said` their times.
        """
        words = "\n".join(lines)
        refused, conflicting = (_names(answer.get(key)) for key in ("refused", "conflict"))
        rejected = len(answer.keys() - RULES.keys() - {"refused", "conflict"})
        for name, rule in RULES.items():
            slot, value = self.slots.get(name, Slot()), answer.get(name)
            if slot.at > at:  # An older batch that finished late.
                continue
            if name in refused:
                self.refuse(name, at)
            elif name in conflicting and slot.state is not State.REFUSED:
                self.slots[name] = slot.model_copy(update={"state": State.CONFLICT, "at": at})
            elif value and (accepted := _accept(rule, value, words)):
                given = {"state": State.GIVEN, "value": accepted, "at": at, "expires": at + rule.days * DAY}
                self.slots[name] = slot.model_copy(update=given | {"said_at": _when(accepted, lines, said)})
            elif value:
                rejected += 1
                if slot.state is State.NOT_ASKED:
                    self.slots[name] = slot.model_copy(update={"state": State.INVALID, "at": at})
        return rejected


def shown(slot: Slot) -> str:
    return say("fact_in_conflict", value=slot.value) if slot.state is State.CONFLICT else slot.value


def passed(name: str, slot: Slot, now: float) -> str:
    """What is added to a fact whose day has gone by."""
    rule, said_at = RULES[name], slot.said_at or slot.at
    if not rule.passes:
        return ""
    if day := day_meant(slot.value, said_at):
        return say("day_passed", day=day) if has_passed(day, now) else ""
    return say("perhaps_passed") if name == "upcoming" and now - said_at >= SOON_SECONDS else ""


def _when(value: str, lines: Sequence[str], said: Sequence[int]) -> int:
    """The time of the line that has most in common with the value, and of equals the latest."""
    return max(
        ((len(set(value) & set(line)), at) for line, at in zip(lines, said, strict=False)), default=(0, 0)
    )[1]


def _names(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _accept(rule: SlotRule, value: Any, words: str) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "、".join(value)
    if not isinstance(value, str) or len(value := one_line(value)) > rule.chars or sensitive_groups(value):
        return ""
    grounded = not rule.quoted or value.casefold() in words.casefold()
    return value if grounded and re.search(rule.pattern, value) else ""
