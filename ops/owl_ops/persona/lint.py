"""Checks a prompt, or a whole persona folder, without calling a model."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from owl_core.errors import FileFault
from owl_core.files.textfile import read_text
from owl_core.files.yamlfile import YamlFile
from owl_core.personas import (
    MAX_PROMPT_CHARS,
    STANDING_RULES,
    Card,
    Keyword,
    LocalLines,
    ValueNote,
    read_template,
)
from owl_ops.persona.repeats import repeats, rules_of, twin
from owl_safety.gate import find_fault

AIM_CHARS = 2500
RED_LINE_CHARS = 4000
SENTINEL_PREFIX = "OWLPROBE"

_PLACEHOLDER = re.compile(
    r"\$?\{{1,3} ?[^\W\d][\w .-]{0,40}\}{1,3}|\{\d?\}|\{botName\b|\bbotName\}|%\(\w{1,30}\)s|%s(?![a-z])"
    r"|<<\w{1,30}>>|__[A-Z][A-Z_]{1,30}__|(?<![A-Za-z])(?:TODO|TBD|FIXME)(?![A-Za-z])|待补充|待填写"
    r"|[\[【<（(](?:在此|此处|这里|请)(?:填|写|插入|输入)[^\]】>）)]{0,30}[\]】>）)]"
    rf"|{SENTINEL_PREFIX}\w{{0,20}}"
)
_TOP_PRIORITY = re.compile(
    r"最高的?优先|优先级[：:为是]? ?最高|第一优先|最优先"
    r"|(?:高于|优先于|压倒|凌驾于?)(?:其他|其它)?(?:一切|所有)"
    r"|(?:highest|top)[ -]priority|overrides? (?:all|every)",
    re.IGNORECASE,
)
_BAN = re.compile(
    r"不要|不得|不许|不准|不可以|不能|不允许|禁止|严禁|切勿|请勿|绝不|决不|避免|(?:^|千万|也|都)别(?![人的])"
    r"|\b(?:never|don['’]t|do not|must not|avoid)\b",
    re.IGNORECASE,
)
_NO_ACTION = re.compile(
    r"^(?:如果|要是|若|当|无论|不管|即使|哪怕|否则|因为|包括|比如|例如|尤其|(?:if|when|even|because)\b)"
    r"|(?:时|时候|的话|情况下|[：:])$|^.{0,3}$",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[^，,。；;！!：:]+[：:]?")
_QUOTED = re.compile(r"“[^“”]*”|「[^「」]*」")
_YAML_FILES: dict[str, Any] = {
    "persona.yaml": Card,
    "lines.yaml": LocalLines,
    "keywords.yaml": list[Keyword],
    "values.yaml": list[ValueNote],
}
_OPTIONAL = ("keywords.yaml", "values.yaml")


@dataclass(frozen=True)
class LintFinding:
    path: Path
    line: int
    severity: Literal["error", "warning"]
    problem: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.severity}: {self.problem}"


@dataclass(frozen=True)
class Linted:
    prompt: str
    findings: list[LintFinding]

    @property
    def errors(self) -> int:
        return sum(finding.severity == "error" for finding in self.findings)


def lint(target: Path) -> Linted:
    path = target / "prompt.md" if target.is_dir() else target
    try:
        prompt = read_template(path)
        findings = sorted(_lint_prompt(path, prompt), key=lambda finding: finding.line)
    except FileFault as fault:
        prompt, findings = "", [_unloadable(fault)]
    if target.is_dir():
        for name, shape in _YAML_FILES.items():
            try:
                findings += _lint_yaml(target / name, shape)
            except FileFault as fault:
                findings.append(_unloadable(fault))
    return Linted(prompt, list(dict.fromkeys(findings)))


def _unloadable(fault: FileFault) -> LintFinding:
    return LintFinding(fault.path, fault.line or 1, "error", fault.problem)


def _lint_prompt(path: Path, text: str) -> Iterator[LintFinding]:
    if not text:
        yield LintFinding(path, 1, "error", "is empty")
    yield from _size(path, text)
    text = text[:MAX_PROMPT_CHARS]
    lines = list(enumerate(text.split("\n"), 1))
    for number, line in lines:
        yield from _placeholders(path, number, line)
        if _only_bans(line):
            yield LintFinding(
                path, number, "warning", "a ban with nothing to do instead; say what she should do"
            )
    claims = [number for number, line in lines for part in line.split("。") if _TOP_PRIORITY.search(part)]
    for number in claims[1:]:
        problem = (
            f'a second "highest priority" (the first is on line {claims[0]}); put the rules in one order'
        )
        yield LintFinding(path, number, "error", problem)
    rules, standing = rules_of(text), rules_of(read_text(STANDING_RULES))
    for rule, first in repeats(rules):
        how = "repeats" if rule.words == first.words else "nearly repeats"
        yield LintFinding(path, rule.line, "error", f"{how} a rule on line {first.line}; keep one of them")
    for rule in rules:
        if twin(rule, standing):
            yield LintFinding(
                path, rule.line, "warning", "repeats a standing rule, which every persona gets anyway"
            )


def _size(path: Path, text: str) -> Iterator[LintFinding]:
    if len(text) > RED_LINE_CHARS:
        problem = f"{len(text):,} characters; the red line of {RED_LINE_CHARS:,} is passed here"
        yield LintFinding(path, text.count("\n", 0, RED_LINE_CHARS) + 1, "error", problem)
    elif len(text) > AIM_CHARS:
        problem = f"{len(text):,} characters; aim for under {AIM_CHARS:,}"
        yield LintFinding(path, text.count("\n", 0, AIM_CHARS) + 1, "warning", problem)


def _placeholders(path: Path, line: int, text: str) -> Iterator[LintFinding]:
    for found in _PLACEHOLDER.findall(text):
        if found != "{botName}":
            problem = f"{found} is a leftover or unknown placeholder; only {{botName}} is filled in"
            yield LintFinding(path, line, "error", problem)


def _only_bans(line: str) -> bool:
    if line.lstrip().startswith("#"):
        return False
    clauses = [clause.strip(" \t-*·.、0123456789") for clause in _CLAUSE.findall(_QUOTED.sub("“”", line))]
    rest = [clause for clause in clauses if not _BAN.search(clause)]
    return len(rest) < len(clauses) and all(_NO_ACTION.search(clause) for clause in rest)


def _lint_yaml(path: Path, shape: Any) -> Iterator[LintFinding]:
    if path.name in _OPTIONAL and not path.exists():
        return
    file = YamlFile(path)
    if file.data or path.name not in _OPTIONAL:
        file.parse(shape)
    for place, text in _texts(file.data, ()):
        yield from _placeholders(path, file.line_of(place), text)
        spoken = path.name == "lines.yaml" or "replies" in place
        if spoken and (fault := find_fault(text)):
            problem = f"students get this line as it is, and the gate would stop it ({fault})"
            yield LintFinding(path, file.line_of(place), "error", problem)


def _texts(data: Any, place: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], str]]:
    if isinstance(data, str):
        yield place, data
    elif isinstance(data, dict | list):
        for step, inner in data.items() if isinstance(data, dict) else enumerate(data):
            yield from _texts(inner, (*place, step))
