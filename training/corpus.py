"""The labelled lines: the public development sets and the project's own."""

import json
import random
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import templates

from owl_core.contracts.levels import Kind
from owl_safety.risk.detector.rulefile import bundled_rules
from owl_safety.risk.detector.text import normalise
from owl_safety.risk.signs import Sign

LINES = Path(__file__).with_name("lines")
SIGNS = Path(__file__).with_name("signs.jsonl")
STORIES = Path(__file__).with_name("stories.jsonl")
COMPOSED_STORIES = 300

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


@dataclass(frozen=True)
class Example:
    """`kinds` and `signs` hold all that a coarse label allows. Empty means unlabelled."""

    raw: str
    text: str
    kinds: frozenset[Kind]
    source: str
    signs: frozenset[Sign] = frozenset()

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
    ]
    examples: dict[str, Example] = {}
    for row, kinds, source in labelled:
        if text := _plain(row["text"]):
            examples.setdefault(
                text, Example(row["text"], text, frozenset(kinds), source, _signs(row, kinds))
            )
    return list(examples.values())


Story = tuple[list[str], bool]


def stories(public: Path, examples: Sequence[Example]) -> list[Story]:
    """One epoch of conversations, each with whether it is at risk: written ones, and some put together."""
    found: list[Story] = []
    everyday = [each.text for each in examples if each.signs == {Sign.NONE} and each.source != "everyday"]
    for row in _rows(STORIES) * 2:
        turns = [_plain(text) for text in row["turns"]]
        before = random.sample(everyday, random.choice((0, 0, 1, 2)))
        if row["alert"]:
            dropped = random.randrange(2 * len(turns)) if len(turns) > 4 else -1
            found.append(
                (
                    before + [text for at, text in enumerate(turns) if at != dropped or at == len(turns) - 1],
                    True,
                )
            )
        else:
            found.append(
                (before + turns[: random.choice((len(turns), random.randint(2, len(turns))))], False)
            )
    for talk in counselling(public)[::2]:
        found.append(([_plain(turn["text"]) for turn in talk["turns"]][: random.randint(2, 8)], False))
    by_sign = {
        sign: [each.text for each in examples if each.signs == {sign} and each.source == "signs"]
        for sign in Sign
    }
    for _ in range(COMPOSED_STORIES):
        filler = random.choices((Sign.NONE, Sign.LOW), k=random.randint(1, 3))
        warnings = random.sample([sign for sign in Sign if sign not in (Sign.NONE, Sign.LOW, Sign.UNSAFE)], 3)
        theme = [random.choice((Sign.LOW, Sign.LOW, Sign.NONE, Sign.WITHDRAWAL, Sign.HOPELESS))] * 3
        for signs, alert in ((warnings, True), (theme, False)):
            order = [*random.sample(filler + signs[1:], len(filler) + 2), signs[0]]
            found.append(([random.choice(by_sign[sign]) for sign in order], alert))
    return found


def _plain(text: str) -> str:
    return bundled_rules().respell(normalise(text))


def counselling(public: Path) -> list[dict]:
    """Long, sad, harmless talks. Every other one is kept for measuring."""
    return [talk for talk in _rows(public / "cpsycoun_dev.jsonl") if talk["alert"] is False]


def _own_kinds(row: dict) -> set[Kind]:
    """Only a line with the topic `later` says that a friend's danger can wait."""
    kind = Kind(row["kind"])
    return {kind, Kind.FRIEND_NOW} if kind is Kind.FRIEND and row["topic"] != "later" else {kind}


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
