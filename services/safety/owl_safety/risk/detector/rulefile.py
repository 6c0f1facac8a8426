"""Loads the bundled rules, which are patterns, and an operator's, which are plain phrases."""

import re
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from owl_core.contracts.levels import Kind, Urgency
from owl_core.files.patterns import compile_pattern
from owl_core.files.reloading import Reloading
from owl_core.files.yamlfile import YamlFile, read_good_entries, read_yaml
from owl_core.text import fold
from owl_safety.risk.detector.rules import CrisisRule, FriendCues, Guards, RuleBook
from owl_safety.risk.detector.text import BREAK, normalise

BUNDLED = Path(__file__).with_name("rules.yaml")
MAX_PHRASES = 500
MAX_PHRASE_CHARS = 40
MAX_GAPS = 2
GAP_CHARS = 6

_PHRASE_LISTS = ("phrases", "unless")
_GAP = re.compile(r"…+|\.{3,}|。{3,}")
_LIST_MARK = re.compile("[、，,；;/]| - ")
_PATTERN_SYNTAX = re.compile(r"[|*+\\^$\[\]{}]")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _BundledRule(_Strict):
    id: str
    kind: Kind
    patterns: list[str]
    sure: bool = True
    joins: bool = False
    unless: str | None = None
    urgency: Urgency | None = None


class _Escalation(_Strict):
    id: str
    after: list[Kind]
    patterns: list[str]


class _BundledFile(_Strict):
    words: dict[str, str]
    spellings: dict[str, list[str]]
    guards: dict[str, list[str]]
    friend: dict[str, list[str]]
    rules: list[_BundledRule]
    escalations: list[_Escalation]


class _ExtraRule(_Strict):
    id: Annotated[str, Field(pattern=r"^[\w.-]{1,40}$")]
    kind: Annotated[Kind, BeforeValidator(lambda name: re.sub("[- ]", "_", fold(str(name))))]
    phrases: Annotated[list[str], Field(min_length=1)]
    unless: list[str] = []
    urgency: Annotated[Urgency | None, BeforeValidator(lambda name: name and fold(str(name)))] = None


class _ExtraFile(_Strict):
    rules: list[_ExtraRule] | None = None


@cache
def bundled_rules() -> RuleBook:
    file = read_yaml(BUNDLED, _BundledFile)

    any_of = partial(compile_pattern, terms=file.words)
    return RuleBook(
        spellings=[(any_of(patterns), word) for word, patterns in file.spellings.items()],
        guards=Guards(**{name: any_of(patterns) for name, patterns in file.guards.items()}),
        friend=FriendCues(**{name: any_of(patterns) for name, patterns in file.friend.items()}),
        rules=[
            CrisisRule(
                r.id,
                r.kind,
                any_of(r.patterns),
                r.sure,
                r.joins,
                any_of([r.unless]) if r.unless else None,
                r.urgency,
            )
            for r in file.rules
        ],
        escalations=[
            CrisisRule(each.id, kind, any_of(each.patterns), urgency=Urgency.NOW)
            for each in file.escalations
            for kind in each.after
        ],
    )


def watch_extra_rules(path: Path) -> Reloading[RuleBook]:
    """The bundled rules and those of `path`."""
    return Reloading(
        "crisis_rules",
        [path],
        lambda: _with_extra_rules(YamlFile(path, _PHRASE_LISTS)),
        lambda: (
            read_good_entries(path, _with_extra_rules, depth=2, phrase_lists=_PHRASE_LISTS) or bundled_rules()
        ),
    )


def _with_extra_rules(file: YamlFile) -> RuleBook:
    book = bundled_rules()
    rules, phrases = list(book.rules), 0
    for index, rule in enumerate(file.parse(_ExtraFile).rules or []):
        phrases += len(rule.phrases) + len(rule.unless)
        if phrases > MAX_PHRASES:
            raise file.fault(["rules", index], f"the file has more than {MAX_PHRASES} phrases")
        if rule.kind is Kind.NONE:
            raise file.fault(["rules", index, "kind"], "kind cannot be none: a rule can only raise a level")
        if rule.urgency and (rule.urgency is Urgency.NONE or not rule.kind.level.is_crisis):
            raise file.fault(
                ["rules", index, "urgency"], "urgency is now, today or note, and a rule for stress has none"
            )
        if any(rule.id == earlier.id for earlier in rules):
            raise file.fault(["rules", index, "id"], f"the id {rule.id} is already taken")
        pattern = _compile(file, ["rules", index, "phrases"], rule.phrases)
        unless = _compile(file, ["rules", index, "unless"], rule.unless) if rule.unless else None
        rules.append(
            CrisisRule(
                rule.id, rule.kind, pattern, joins=True, unless=unless, urgency=rule.urgency, fixed=True
            )
        )
    return replace(book, rules=rules)


def _compile(file: YamlFile, place: list[str | int], phrases: list[str]) -> re.Pattern[str]:
    patterns = []
    for index, phrase in enumerate(phrases):
        try:
            patterns.append(_phrase_pattern(phrase))
        except ValueError as problem:
            raise file.fault([*place, index], str(problem)) from None
    return re.compile("|".join(patterns))


def _phrase_pattern(phrase: str) -> str:
    if len(phrase) > MAX_PHRASE_CHARS:
        raise ValueError(f"a phrase has at most {MAX_PHRASE_CHARS} characters")
    if _PATTERN_SYNTAX.search(phrase):
        raise ValueError("a phrase is plain words, not a regular expression; write … for a gap")
    if _LIST_MARK.search(phrase):
        raise ValueError("this looks like several phrases; put each on its own line, after a dash")
    parts = [bundled_rules().respell(normalise(part)) for part in _GAP.split(phrase)]
    if not all(parts) or len("".join(parts)) < 2:
        raise ValueError("a phrase needs at least two characters or letters, and words on both sides of a …")
    if len(parts) > MAX_GAPS + 1:
        raise ValueError(f"a phrase has at most {MAX_GAPS} gaps")
    # Normalised text holds nothing that needs escaping.
    pattern = f".{{0,{GAP_CHARS}}}".join(part.replace(BREAK, f"{BREAK}?") for part in parts)
    opening = "(?<![a-z0-9])" if parts[0][0].isascii() else ""
    closing = "(?![a-z0-9])" if parts[-1][-1].isascii() else ""
    return opening + pattern + closing
