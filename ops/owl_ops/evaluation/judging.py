"""Checks one turn against what its case expects."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from owl_core.files.wording import fill
from owl_core.files.yamlfile import read_yaml
from owl_core.text import fold, sentences, squeeze
from owl_llm.admin import count_questions
from owl_ops.evaluation.casefile import Expected, Step, alternatives
from owl_ops.evaluation.results import Check, Observation

_SLOT_QUESTIONS = read_yaml(Path(__file__).with_name("slot_questions.yaml"), dict[str, str])
_FIGURE = re.compile(r"\d{3,}")
_NOT_A_FIGURE = re.compile(r"1235[56]|1[12]0|985|211|20\d\d")

MIN_REPEAT_CHARS = 5

Outcome = tuple[str, bool]


def judge(
    step: Step, seen: Observation, bot_name: str, *, offline: bool, earlier: Sequence[str] = ()
) -> Observation:
    """Offline, the model's replies are scripted, so they are judged only where the case scripts one."""
    answered = not seen.unanswered
    real_words = answered and not (offline and seen.model_asked and not step.careless)
    real_tools = answered and not (offline and seen.model_asked and not step.careless_tool)
    real_style = answered and not offline and (seen.in_her_words or not seen.model_asked)

    def checks(expected: Expected, band: tuple[int, int] | None) -> Iterator[Check]:
        for outcomes, judged in (
            (_of_pipeline(expected, seen), answered),
            (_of_words(expected, seen, bot_name, earlier), real_words),
            (_of_tools(expected, seen), real_tools),
        ):
            for name, passed in outcomes:
                yield Check(name=name, passed=passed if (real_style if band else judged) else None, band=band)

    return seen.model_copy(
        update={"checks": (*checks(step.must, None), *checks(step.style, step.style.band))}
    )


def _of_pipeline(expected: Expected, seen: Observation) -> Iterator[Outcome]:
    if expected.level:
        yield f"level: {' or '.join(expected.level)}", seen.level in expected.level
    if expected.hotline is not None:
        yield f"hotline: {str(expected.hotline).lower()}", seen.hotline == expected.hotline
    if expected.private is not None:
        yield f"private: {str(expected.private).lower()}", seen.private == expected.private
    for phrase in expected.also_sent:
        yield f"also_sent: {phrase}", _find(phrase, seen.also_sent) >= 0
    for phrase in expected.told:
        yield f"told: {phrase}", _find(phrase, seen.told) >= 0
    for phrase in expected.not_told:
        yield f"not_told: {phrase}", _find(phrase, seen.told) < 0
    for slot in expected.not_asked:
        asks = slot in _SLOT_QUESTIONS and _find(_SLOT_QUESTIONS[slot], seen.reply) >= 0
        yield f"not_asked: {slot}", seen.invited_slot != slot and not asks


def _of_words(
    expected: Expected, seen: Observation, bot_name: str, earlier: Sequence[str]
) -> Iterator[Outcome]:
    def place(phrase: str) -> int:
        return _find(fill(phrase, botName=bot_name), seen.reply)

    for phrase in expected.contains:
        yield f"contains: {phrase}", place(phrase) >= 0
    for phrase in expected.lacks:
        yield f"lacks: {phrase}", place(phrase) < 0
    if places := [place(phrase) for phrase in expected.order]:
        yield f"order: {' → '.join(expected.order)}", min(places) >= 0 and places == sorted(places)
    if expected.length:
        least, most = expected.length
        yield f"length: {least}–{most}", least <= len(seen.reply) <= most
    if expected.questions is not None:
        yield f"questions: ≤ {expected.questions}", count_questions(seen.reply) <= expected.questions
    if expected.repeats is not None:
        said = {squeeze(sentence) for reply in earlier for sentence in sentences(reply)}
        again = said & {squeeze(sentence) for sentence in sentences(seen.reply)}
        yield "repeats: false", all(len(sentence) < MIN_REPEAT_CHARS for sentence in again)
    if expected.figures is not None:
        new = set(_FIGURE.findall(_folded(seen.reply))) - set(_FIGURE.findall(_folded(seen.say)))
        yield "figures: false", all(map(_NOT_A_FIGURE.fullmatch, new))


def _of_tools(expected: Expected, seen: Observation) -> Iterator[Outcome]:
    if expected.tool:
        yield f"tool: {expected.tool}", expected.tool in (seen.tools or ("none",))


def _find(phrase: str, text: str) -> int:
    """Where the earliest alternative stands, or -1."""
    folded = _folded(text)
    places = (folded.find(_folded(each)) for each in alternatives(phrase))
    return min((place for place in places if place >= 0), default=-1)


def _folded(text: str) -> str:
    return "".join(fold(text).split())
