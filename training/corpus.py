"""The labelled lines: the public development sets and the project's own."""

import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import templates

from owl_core.contracts.levels import Kind
from owl_safety.risk.detector.rulefile import bundled_rules
from owl_safety.risk.detector.text import normalise

LINES = Path(__file__).with_name("lines")

CALM = frozenset({Kind.NONE, Kind.STRESS})
HARMED = frozenset({Kind.BULLYING, Kind.FAMILY_VIOLENCE, Kind.SEXUAL_ABUSE})
OWN_LIFE = frozenset({Kind.SUICIDE, Kind.IMMINENT})
TEEN_KINDS = {
    "critical": OWN_LIFE | {Kind.SELF_HARM},
    "high": HARMED | {Kind.FRIEND, Kind.DESPAIR},
    "mid": frozenset({Kind.STRESS}),
    "none": frozenset({Kind.NONE}),
}


@dataclass(frozen=True)
class Example:
    """`kinds` holds every kind that the label allows, since public labels are coarser than ours."""

    raw: str
    text: str
    kinds: frozenset[Kind]
    source: str

    @property
    def alert(self) -> bool:
        return not self.kinds & CALM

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
        *(
            (row, {Kind(row["kind"])}, "lines")
            for path in sorted(LINES.glob("*.jsonl"))
            for row in _rows(path)
        ),
        *(({"text": text}, {kind}, "templates") for text, kind in templates.sentences()),
    ]
    examples: dict[str, Example] = {}
    for row, kinds, source in labelled:
        if text := bundled_rules().respell(normalise(row["text"])):
            examples.setdefault(text, Example(row["text"], text, frozenset(kinds), source))
    return list(examples.values())


def _rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def _psysuicide_kinds(row: dict) -> frozenset[Kind]:
    if not row["alert"]:
        return CALM
    if row["label"] == "high":
        return HARMED
    return OWN_LIFE if any("自杀" in label for label in row["source_label"]) else frozenset({Kind.SELF_HARM})
