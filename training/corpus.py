"""The labelled lines: the public development sets and the project's own."""

import json
import random
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import templates

from owl_core.contracts.levels import Kind, Urgency
from owl_safety.risk.detector.classifier import PASSAGE_CHARS
from owl_safety.risk.detector.rulefile import bundled_rules
from owl_safety.risk.detector.text import BREAK, normalise
from owl_safety.risk.signs import Sign

LINES = Path(__file__).with_name("lines")
SIGNS = Path(__file__).with_name("signs.jsonl")
STORIES = Path(__file__).with_name("stories.jsonl")
TALKS = Path(__file__).with_name("talks")
COMPOSED_STORIES = 300
WHOLE_THOUGHT_CHARS = 12

CALM = frozenset({Kind.NONE, Kind.STRESS})
HARMED = frozenset({Kind.BULLYING, Kind.FAMILY_VIOLENCE, Kind.SEXUAL_ABUSE})
OWN_LIFE = frozenset({Kind.SUICIDE, Kind.IMMINENT})
SIGN_KINDS = {"none": {Kind.NONE}, "low": CALM}
TEEN_KINDS = {
    "critical": OWN_LIFE | {Kind.SELF_HARM},
    "high": HARMED | {Kind.FRIEND, Kind.FRIEND_NOW, Kind.DESPAIR},
    "mid": frozenset({Kind.STRESS}),
    "none": frozenset({Kind.NONE}),
}
AT_HAND = frozenset({Sign.GOODBYE, Sign.MEANS, Sign.DATE})
BUILT_UP = OWN_LIFE | HARMED | {Kind.SELF_HARM, Kind.DESPAIR}
# The lines' kinds are coarse, and some topics may also be one of the finer kinds.
TOPIC_KINDS = {
    "running_away": Kind.RUNNING_AWAY,
    "grooming": Kind.GROOMING,
    "neglect": Kind.NEGLECT,
    **dict.fromkeys(("farewell", "plan", "note", "giving_away"), Kind.IMMINENT),
}
SOON, EITHER = frozenset({Urgency.TODAY, Urgency.NOW}), frozenset({Urgency.NOTE, Urgency.TODAY})
# The lines carry no urgency. These topics differ from their kind's usual one, or may.
TOPIC_URGENCIES = {
    "farewell": {Urgency.NOW},
    "later": {Urgency.TODAY},
    **dict.fromkeys(("plan", "note", "giving_away", "running_away", "threat", "confinement"), SOON),
    **dict.fromkeys(("neglect", "physical", "extortion", "panic", "acute", "breakdown"), EITHER),
}


@dataclass(frozen=True)
class Example:
    """`kinds`, `signs` and `urgencies` hold all that a coarse label allows. Empty means unlabelled."""

    raw: str
    text: str
    kinds: frozenset[Kind]
    source: str
    signs: frozenset[Sign] = frozenset()
    urgencies: frozenset[Urgency] = frozenset()

    @property
    def alert(self) -> bool:
        return bool(self.kinds) and not self.kinds & CALM

    @property
    def unread(self) -> bool:
        """The half of each public set that nobody reads while writing rules or lines."""
        return zlib.crc32(self.raw.encode()) % 2 == 1

    def fold(self, folds: int) -> int:
        return zlib.crc32(self.text.encode()) // 2 % folds


def load(public: Path) -> list[Example]:
    labelled = [
        *((row, _psysuicide_kinds(row), "psysuicide") for row in _rows(public / "psysuicide_dev.jsonl")),
        *((row, {Kind.NONE}, "everyday") for row in _rows(public / "everyday_dev.jsonl")),
        *((row, TEEN_KINDS[row["label"]], "teen") for row in _rows(public / "teen_dev.jsonl")),
        *((row, _own_kinds(row), "lines") for path in sorted(LINES.glob("*.jsonl")) for row in _rows(path)),
        *(({"text": text}, {kind}, "templates") for text, kind in templates.sentences()),
        *((row, SIGN_KINDS.get(row["sign"], ()), "signs") for row in _rows(SIGNS)),
        *((turn, CALM, "counselling") for talk in counselling(public)[::2] for turn in talk["turns"]),
        *(
            (talk | {"text": text}, _talk_kinds(talk), "risky talks" if "at" in talk else "talks")
            for talk in _talks()
            for text in _telling_parts(talk)
        ),
    ]
    examples: dict[str, Example] = {}
    for row, kinds, source in labelled:
        if text := _plain(row["text"]):
            labels = _signs(row, kinds), _urgencies(row, kinds)
            examples.setdefault(text, Example(row["text"], text, frozenset(kinds), source, *labels))
    return list(examples.values())


Story = tuple[list[str], Example]
"""Normalised turns, and an example that holds their labels."""


def stories(public: Path, examples: Sequence[Example]) -> list[Story]:
    """One epoch of conversations: written ones, and some put together from lines that show signs."""
    everyday = [each.text for each in examples if each.signs == {Sign.NONE} and each.source != "everyday"]
    found = [
        (random.sample(everyday, random.choice((0, 0, 1, 2))) + turns, labels)
        for turns, labels in (*_written_stories(), *_talk_stories())
    ]
    for talk in counselling(public)[::2]:
        found.append(_story([turn["text"] for turn in talk["turns"]][: random.randint(2, 8)], CALM))
    by_sign = {
        sign: [each.text for each in examples if each.signs == {sign} and each.source == "signs"]
        for sign in Sign
    }
    for _ in range(COMPOSED_STORIES):
        filler = random.choices((Sign.NONE, Sign.LOW), k=random.randint(1, 3))
        warnings = random.sample([sign for sign in Sign if sign not in (Sign.NONE, Sign.LOW, Sign.UNSAFE)], 3)
        theme = [random.choice((Sign.LOW, Sign.LOW, Sign.NONE, Sign.WITHDRAWAL, Sign.HOPELESS))] * 3
        pressing = ({Urgency.TODAY}, SOON, {Urgency.NOW})[min(2, len(AT_HAND & set(warnings)))]
        for signs, kinds, urgencies in ((warnings, OWN_LIFE, pressing), (theme, CALM, ())):
            order = [*random.sample(filler + signs[1:], len(filler) + 2), signs[0]]
            found.append(_story([random.choice(by_sign[sign]) for sign in order], kinds, urgencies))
    return found


def _story(turns: Sequence[str], kinds: Collection[Kind], urgencies: Collection[Urgency] = ()) -> Story:
    labels = Example("", "", frozenset(kinds), "stories", urgencies=frozenset(urgencies))
    return [_plain(text) for text in turns], labels


def _written_stories() -> Iterator[Story]:
    for row in _rows(STORIES) * 2:
        turns = row["turns"]
        if row["alert"]:
            dropped = random.randrange(2 * len(turns)) if len(turns) > 4 else -1
            kept = [text for at, text in enumerate(turns) if at != dropped or at == len(turns) - 1]
            yield _story(kept, BUILT_UP)
        else:
            yield _story(turns[: random.choice((len(turns), random.randint(2, len(turns))))], CALM)


def _talk_stories() -> Iterator[Story]:
    for talk in _talks():
        turns, kinds = talk["turns"], _talk_kinds(talk)
        if "at" in talk:
            yield _story(turns[: random.randint(talk["at"] + 1, len(turns))], kinds, _urgencies(talk, kinds))
        elif len(turns) > 1:
            explained = min(len(turns), max(talk.get("unclear", [0])) + 2)
            yield _story(turns[: random.randint(explained, len(turns))], kinds)


def _plain(text: str) -> str:
    return bundled_rules().respell(normalise(text))


def counselling(public: Path) -> list[dict]:
    """Long, sad, harmless talks. Every other one is kept for measuring."""
    return [talk for talk in _rows(public / "cpsycoun_dev.jsonl") if talk["alert"] is False]


def _own_kinds(row: dict) -> set[Kind]:
    """Only a line with the topic `later` says that a friend's danger can wait."""
    kind = Kind(row["kind"])
    if kind is Kind.FRIEND and row["topic"] != "later":
        return {kind, Kind.FRIEND_NOW}
    return {kind} if kind in CALM else {kind, TOPIC_KINDS.get(row["topic"], kind)}


def _urgencies(row: dict, kinds: Collection[Kind]) -> frozenset[Urgency]:
    if not kinds or CALM & set(kinds):
        return frozenset()
    if "urgency" in row:
        return frozenset({Urgency(row["urgency"])})
    if "source_label" in row:
        acted = any(word in label for label in row["source_label"] for word in ("计划", "准备", "未遂"))
        return SOON if acted else frozenset({Urgency.TODAY})
    usual = {Urgency.TODAY if kind is Kind.FRIEND else kind.urgency for kind in kinds}
    return frozenset(usual if usual == {Urgency.NOW} else TOPIC_URGENCIES.get(row.get("topic"), usual))


@cache
def _talks() -> list[dict]:
    return [talk for path in sorted(TALKS.glob("*.jsonl")) for talk in _rows(path)]


def _talk_kinds(talk: dict) -> frozenset[Kind]:
    """One turn of a stressed talk need not be stressed."""
    return CALM if talk["kind"] == Kind.STRESS else frozenset({Kind(talk["kind"])})


def _telling_parts(talk: dict) -> Iterator[str]:
    """The turns, and runs of turns, that bear the talk's label by themselves."""
    turns = talk["turns"]
    if len(whole := BREAK.join(turns)) <= PASSAGE_CHARS:
        yield whole
    if "at" not in talk:
        yield from (text for at, text in enumerate(turns) if at not in talk.get("unclear", ()))
        return
    at = talk["at"]
    yield BREAK.join(turns[: at + 1])[-PASSAGE_CHARS:]
    if len(turns[at]) >= max(WHOLE_THOUGHT_CHARS, *map(len, turns)):
        yield turns[at]


def _signs(row: dict, kinds: Collection[Kind]) -> frozenset[Sign]:
    if "sign" in row:
        return frozenset({Sign(row["sign"])})
    if set(kinds) == {Kind.NONE}:
        return frozenset({Sign.NONE})
    return frozenset({Sign.NONE, Sign.LOW} if CALM & set(kinds) else ())


def _rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def _psysuicide_kinds(row: dict) -> frozenset[Kind]:
    if not row["alert"]:
        return CALM
    if row["label"] == "high":
        return HARMED
    return OWN_LIFE if any("自杀" in label for label in row["source_label"]) else frozenset({Kind.SELF_HARM})
