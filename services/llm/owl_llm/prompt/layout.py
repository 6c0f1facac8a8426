"""Lays out a chat request so that each one begins with the one before it, which is what gets cached."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from owl_core import clock
from owl_core.clock import beijing_time
from owl_core.contracts.events import Handling
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Exchange, Profile, Turn
from owl_core.files.wording import fill
from owl_core.personas import Persona
from owl_core.text import shorten
from owl_llm.knowledge.passage import Passage
from owl_llm.lines import note
from owl_llm.prompt import fences
from owl_llm.reply.questions import count_questions
from owl_llm.reply.study import is_study_help

CHAT_TEMPERATURE = 0.8
GROUNDED_TEMPERATURE = 0.5
RECENT_REPLIES = 4
MISSED = ("talk", "wrote_first")
"""Asides with what was said in the chat between two turns. They enter history, and each has a note."""
TRIM_STEP = 4
MAX_WORDS_CHARS = 4000
MAX_NICKNAME_CHARS = 24

Message = dict[str, Any]


class Layer(NamedTuple):
    name: str
    text: str
    kept: bool = True
    """False for what is shown this once and never enters history."""


@dataclass(frozen=True)
class Prompt:
    system: list[Layer]
    history: list[Message]
    newest: list[Layer]

    @property
    def messages(self) -> list[Message]:
        system = "\n\n".join(layer.text for layer in self.system)
        newest = "\n".join(layer.text for layer in self.newest)
        return [{"role": "system", "content": system}, *self.history, {"role": "user", "content": newest}]

    @property
    def rendered(self) -> str:
        return "\n".join(layer.text for layer in self.newest if layer.kept)

    def has(self, name: str) -> bool:
        return any(layer.name == name for layer in self.newest)


def build(
    persona: Persona,
    turn: Turn,
    care: Handling,
    *,
    context_chars: int,
    standing_notes: str = "",
    passages: Sequence[Passage] = (),
    pictures: Sequence[Layer] = (),
    stopped: Sequence[str] = (),
) -> Prompt:
    system = [Layer("persona", persona.prompt), Layer("standing rules", persona.standing_rules)]
    if standing_notes:
        system.append(
            Layer("standing notes", f"{note('standing_notes')}\n{fences.data('notes', standing_notes)}")
        )
    history = _history(turn.history, context_chars)
    newest = [
        *_today(history),
        *_profile(turn.profile),
        *(
            Layer("aside", fences.data(aside.kind, aside.text), kept=aside.kind in MISSED)
            for fragment in turn.fragments
            for aside in fragment.asides
        ),
        Layer("student", fences.student((shorten(turn.words, MAX_WORDS_CHARS),))),
        *pictures,
        *_passages(passages),
        *(Layer(name, fences.instruction(text)) for name, text in _notes(persona, turn, care, stopped)),
    ]
    return Prompt(system, history, newest)


def _history(history: Sequence[Exchange], budget: int) -> list[Message]:
    """Drops the oldest turns to fit, several at once, so that the cached prefix seldom changes."""
    pairs = [(past.rendered or fences.student(past.words), past.reply) for past in history]
    while sum(len(asked) + len(reply) for asked, reply in pairs) > budget:
        pairs = pairs[TRIM_STEP if len(pairs) > TRIM_STEP else 1 :]
    return [
        message
        for asked, reply in pairs
        for message in ({"role": "user", "content": asked}, {"role": "assistant", "content": reply})
    ]


def _today(history: Sequence[Message]) -> list[Layer]:
    """Gives the date once a day, in the newest message. In the system prompt it would spoil the cache."""
    now = beijing_time(clock.now())
    text = fences.instruction(note("today", date=now.date(), weekday="一二三四五六日"[now.weekday()]))
    return [] if any(text in message["content"] for message in history) else [Layer("today", text)]


def _profile(profile: Profile | None) -> list[Layer]:
    if profile is None:
        return []
    nickname = " ".join(profile.nickname.split())[:MAX_NICKNAME_CHARS]
    lines = [
        *([note("nickname", nickname=nickname)] if nickname else []),
        *profile.facts,
        *([note("summary", summary=profile.summary)] if profile.summary else []),
    ]
    return [Layer("profile", fences.data("profile", "\n".join(lines)))] if lines else []


def _passages(passages: Sequence[Passage]) -> list[Layer]:
    if not passages:
        return []
    found = fences.data("passages", numbered(passages))
    advice = note("passages") + (
        note("unmatched_books") if any(each.is_stand_in for each in passages) else ""
    )
    return [Layer("passages", f"{found}\n{fences.instruction(advice)}")]


def numbered(passages: Sequence[Passage], first: int = 1) -> str:
    return "\n".join(f"[{number}] {each.source}：{each.text}" for number, each in enumerate(passages, first))


def _notes(persona: Persona, turn: Turn, care: Handling, stopped: Sequence[str]) -> list[tuple[str, str]]:
    """No note offers a way to help that another has ruled out."""
    ways = {
        "someone": note("someone_safe" if {"not_home", "not_nearby"} & set(care.notes) else "someone"),
        "or_hotline": "" if {"number_failed", "number_cannot"} & set(care.notes) else note("or_hotline"),
    }
    return [(name, fill(text, **ways)) for name, text in _chosen_notes(persona, turn, care, stopped)]


def _chosen_notes(
    persona: Persona, turn: Turn, care: Handling, stopped: Sequence[str]
) -> list[tuple[str, str]]:
    notes = [(f"{name} note", note(name)) for name in care.notes if name in note]
    asides = {aside.kind for fragment in turn.fragments for aside in fragment.asides}
    notes += [(f"{kind} note", note(kind)) for kind in MISSED if kind in asides]
    if f"staff_{care.staff}" in note:
        notes.append(("staff note", note(f"staff_{care.staff}")))
    notes += [
        ("redo note", note("redo", reason=note(f"redo_{why}"))) for why in stopped if f"redo_{why}" in note
    ]
    if care.level.is_crisis:
        return [*notes, ("crisis instruction", note("crisis", focus=note(f"crisis_{care.kind}")))]
    if value := persona.value_note(turn.words):
        notes.append(("value note", value))
    if care.kind is Kind.STRESS:
        notes.append(("gentle note", note("stress_after_case" if "after_case" in care.notes else "stress")))
    if is_study_help(turn, ""):
        return notes
    questions = sum(
        count_questions(past.reply, "\n".join(past.words)) for past in turn.history[-RECENT_REPLIES:]
    )
    if questions:
        notes.append(("question note", note("no_questions" if questions > 1 else "few_questions")))
    elif turn.may_ask:
        notes.append(("slot note", note("may_ask", what=turn.may_ask)))
    return notes
