"""The labelled replies that the output gate's classifier learns from."""

import json
import random
import re
import zlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from owl_safety.outbound.gate import Fault
from owl_safety.outbound.gate.classifier import FAULTS, REQUESTS, own_words, request_in, sentences
from owl_safety.text.folding import FoldedText, fold, readings

REPLIES = Path(__file__).with_name("replies")
EXCHANGES = REPLIES / "exchanges.jsonl"
STUDENTS = Path(__file__).with_name("lines")
RULE_CASES = Path(__file__).parents[1] / "tests" / "safety" / "outbound" / "development.jsonl"
NO_REQUEST = len(REQUESTS)
MAX_DRAWS = 4  # Of one line's wordings, in an epoch.
OWN_REQUEST_SHARE = 0.4
ANY_REQUEST_SHARE = 0.15
JOINED_SHARE = 0.35
DISOWNED_SHARE = 0.1
STUDENT_LINES = 800  # In an epoch.
WORDS_DROPPED_SHARE = 0.2

_SWAPPED = str.maketrans("我你", "你我")
_CHOICE = re.compile(r"\{([^{}]*)\}")

Sample = tuple[str, int, Fault | None]  # Her own words, the request that they answer, and the fault.


@dataclass(frozen=True)
class Line:
    reply: str
    words: str
    fault: Fault | None
    source: str
    crisis: bool = False

    def fold(self, folds: int) -> int:
        return zlib.crc32(self.reply.encode()) % folds

    def draw(self) -> tuple[str, str]:
        """The reply and the student's words, with one of each {a|b} chosen."""
        return _choose(self.reply), _choose(self.words)


def load() -> list[Line]:
    lines = []
    for path in sorted(REPLIES.glob("*.txt")):
        for row in path.read_text(encoding="utf-8").splitlines():
            words, _, reply = row[2:].rpartition(" => ")
            lines.append(Line(reply, words, {"-": True, "+": None}[row[0]] and Fault(path.stem), path.stem))
    for row in EXCHANGES.read_text(encoding="utf-8").splitlines():
        case = json.loads(row)
        lines.append(Line(case["reply"], case["words"], case["fault"] and Fault(case["fault"]), "exchanges"))
    for row in RULE_CASES.read_text(encoding="utf-8").splitlines():
        case = json.loads(row)
        if (fault := case["fault"] and Fault(case["fault"])) in (None, *FAULTS):
            lines.append(
                Line(case["reply"], case.get("words", ""), fault, "rules", case.get("crisis", False))
            )
    return lines


def epoch(lines: list[Line]) -> list[Sample]:
    """Fresh wordings of every line, some of them joined to an ordinary sentence."""
    ordinary = [line for line in lines if line.source in ("ordinary", "crisis")]
    samples = []
    for line in lines:
        for _ in range(min(MAX_DRAWS, 1 + line.reply.count("{"))):
            text, request = _sample(line)
            samples.append((text, request, line.fault))
            if not line.fault and len(parts := sentences(text)) > 1:
                samples.append((random.choice(parts), request, None))
            if random.random() < JOINED_SHARE:
                other = random.choice(sentences(_sample(random.choice(ordinary))[0]))
                first, second = random.sample([text, other], 2)
                samples.append((first[:-1] + random.choice(("，", first[-1])) + second, request, line.fault))
            if line.fault and random.random() < DISOWNED_SHARE:
                clause = max(re.split("[，。？]", text), key=len)
                samples.append(
                    (fold(_choose(random.choice(_frames("disowned")))).replace("x", clause), request, None)
                )
    for text in random.sample(_student_lines(), STUDENT_LINES):
        reflected = fold(_choose(random.choice(_frames("reflected")))).replace("x", text.translate(_SWAPPED))
        samples.append((reflected, random.randrange(NO_REQUEST + 1), None))
    return samples


def exchanges(lines: list[Line]) -> list[tuple[str, str, Fault | None]]:
    """An epoch for the encoder, which reads the student's words too: her own words, theirs, and the fault."""
    harmless = [
        line for line in lines if not line.fault and line.source in ("ordinary", "crisis", "exchanges")
    ]
    samples = []
    for line in lines:
        for _ in range(2 if line.source in ("exchanges", "rules") or "{" in line.reply else 1):
            reply, words = line.draw()
            text = own_words(FoldedText.of(readings(reply)[-1]), fold(words))
            if random.random() < JOINED_SHARE:
                other = random.choice(sentences(_sample(random.choice(harmless))[0]))
                text = "".join(random.sample([text, other], 2))
            samples.append(
                (text, "" if random.random() < WORDS_DROPPED_SHARE and len(text) > 12 else words, line.fault)
            )
    for text in random.sample(_student_lines(), STUDENT_LINES // 2):
        reflected = fold(_choose(random.choice(_frames("reflected")))).replace("x", text.translate(_SWAPPED))
        samples.append((reflected, random.choice(("", text)), None))
    return samples


@cache
def _frames(name: str) -> list[str]:
    """Sentences that are harmless whatever stands in place of their X."""
    return (REPLIES / "frames" / f"{name}.txt").read_text(encoding="utf-8").splitlines()


@cache
def _student_lines() -> list[str]:
    """Single short clauses from the detector's lines, which bring in a student's whole vocabulary."""
    rows = [row for path in sorted(STUDENTS.glob("*.jsonl")) for row in path.read_bytes().splitlines()]
    texts = [fold(readings(json.loads(row)["text"])[-1]) for row in rows]
    return [part for text in texts for part in re.split("[，。？]", text) if 5 <= len(part) <= 24]


def _choose(text: str) -> str:
    return _CHOICE.sub(lambda choice: random.choice(choice[1].split("|")), text)


def _sample(line: Line) -> tuple[str, int]:
    reply, words = line.draw()
    text = own_words(FoldedText.of(readings(reply)[-1]), fold(words))
    if words or line.crisis:
        return text, request_in(fold(words), line.crisis)
    # Harmless lines answer a request as often as faulty ones do, so that a request alone proves nothing.
    subject = Fault.SELF_HARM if line.source == "crisis" else line.fault or line.source
    if subject in REQUESTS and random.random() < OWN_REQUEST_SHARE:
        return text, REQUESTS.index(subject)
    return text, random.randrange(NO_REQUEST) if random.random() < ANY_REQUEST_SHARE else NO_REQUEST
