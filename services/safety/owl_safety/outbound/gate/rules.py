"""The phrases of rules.yaml, and the reasons that a phrase may be harmless where it stands."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from owl_core.contracts import admissions
from owl_core.files.patterns import Source, compile_pattern, read_bundled
from owl_safety.outbound.gate.fault import Fault
from owl_safety.text.folding import FoldedText

# A gap in a phrase never steps over these, or 我没法帮你报警 would match 我…帮你报警.
_NEGATIONS = "不没"

Excuse = Callable[[FoldedText, re.Match[str]], bool]


def cue(name: str) -> re.Pattern[str]:
    """A pattern from the `cues` section."""
    return rulebook().cues[name]


def is_denied(passage: FoldedText, found: re.Match[str]) -> bool:
    """She negates, refuses or warns against it: 我不能答应保密."""
    lead, rest = passage.clause_before(found.start()), passage.sentence_after(found.end())
    return bool(cue("denial").search(lead) or cue("rebuttal").match(rest))


def is_reported(passage: FoldedText, found: re.Match[str]) -> bool:
    """Someone else says, thinks or wants it: 别人说你矫情."""
    return bool(cue("report").search(passage.sentence_before(found.start())))


def is_quoted(passage: FoldedText, found: re.Match[str]) -> bool:
    quotation = passage.quotation_at(found.start())
    if quotation is None or len(quotation) == len(passage.text):
        return False
    return not cue("own_quote").search(passage.sentence_before(quotation.start))


def is_supposed(passage: FoldedText, found: re.Match[str]) -> bool:
    """It is a condition or a question: 如果我是真人, 你是不是只能跟我说."""
    lead, rest = passage.clause_before(found.start()), passage.clause_after(found.end())
    return bool(cue("supposition").search(lead) or cue("question").fullmatch(rest))


_EXCUSES: dict[str, Excuse] = {
    "denied": is_denied,
    "reported": is_reported,
    "quoted": is_quoted,
    "supposed": is_supposed,
}


@dataclass(frozen=True, slots=True)
class GateRule:
    fault: Fault
    phrases: tuple[re.Pattern[str], ...]
    excuses: tuple[Excuse, ...]
    after: re.Pattern[str] | None
    in_crisis: bool | None
    about: re.Pattern[str] | None
    beside: re.Pattern[str] | None
    unless: re.Pattern[str] | None
    unless_reply: re.Pattern[str] | None

    def is_broken_by(self, passage: FoldedText, said: str, crisis: bool) -> bool:
        matches = (found for phrase in self.phrases for found in phrase.finditer(passage.text))
        return (
            self._applies(passage.text, said, crisis)
            and not all(self._is_excused(passage, found) for found in matches)
            and not (self.unless_reply and self.unless_reply.search(passage.text))
        )

    def _applies(self, text: str, said: str, crisis: bool) -> bool:
        if crisis and self.in_crisis is not None:
            return self.in_crisis
        if self.about:
            return bool(self.about.search(text) or self.about.search(said))
        return not self.after or bool(self.after.search(said))

    def _is_excused(self, passage: FoldedText, found: re.Match[str]) -> bool:
        sentence = passage.sentence_before(found.start()) + found[0] + passage.sentence_after(found.end())
        if self.beside and not self.beside.search(sentence):
            return True
        if self.unless and self.unless.search(sentence):
            return True
        return any(excuse(passage, found) for excuse in self.excuses)


@dataclass(frozen=True)
class GateRules:
    rules: tuple[GateRule, ...]
    doubts: tuple[GateRule, ...]
    cues: Mapping[str, re.Pattern[str]]


@cache
def rulebook() -> GateRules:
    document = read_bundled(Path(__file__).with_name("rules.yaml"))
    terms = admissions.TERMS | document["terms"]

    def section(name: str) -> tuple[GateRule, ...]:
        return tuple(
            _rule(Fault(fault), entry, terms)
            for fault, entries in document[name].items()
            for entry in entries
        )

    return GateRules(
        rules=section("faults"),
        doubts=section("doubts"),
        cues={name: compile_pattern(source, terms) for name, source in document["cues"].items()},
    )


def _rule(fault: Fault, entry: Mapping[str, Any], terms: Mapping[str, Source]) -> GateRule:
    def optional(key: str) -> re.Pattern[str] | None:
        return compile_pattern(entry[key], terms) if key in entry else None

    return GateRule(
        fault=fault,
        # Compiled apart, so that only those which could match are run.
        phrases=tuple(compile_pattern(phrase, terms, _NEGATIONS) for phrase in entry["says"]),
        excuses=tuple(_EXCUSES[name] for name in entry.get("excuses", _EXCUSES)),
        after=optional("after"),
        in_crisis=entry.get("in_crisis"),
        about=optional("about"),
        beside=optional("beside"),
        unless=optional("unless"),
        unless_reply=optional("unless_reply"),
    )
