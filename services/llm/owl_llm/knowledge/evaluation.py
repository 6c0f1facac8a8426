"""Scores the library against queries whose right answers are known."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from owl_core.errors import FileFault
from owl_core.files.yamlfile import YamlFile
from owl_core.text import squeeze
from owl_llm.knowledge.library import Library
from owl_llm.knowledge.passage import Chunk, Passage
from owl_llm.provider.metering import Meter

CASES_FILE = "eval.yaml"
TARGET = 0.9


class QueryCase(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    query: str = Field(min_length=1)
    previous: str = ""
    expect: list[str]
    """Book titles, headings or file names, any one of which is right. Empty: nothing should be found."""


@dataclass(frozen=True)
class QueryResult:
    case: QueryCase
    passages: list[Passage]
    is_right: bool


@dataclass(frozen=True)
class Score:
    right: int
    total: int

    @property
    def meets_target(self) -> bool:
        return self.right >= TARGET * self.total


@dataclass(frozen=True)
class RetrievalReport:
    outcomes: list[QueryResult]

    @property
    def found(self) -> Score:
        return self._tally(expects_something=True)

    @property
    def silent(self) -> Score:
        return self._tally(expects_something=False)

    def _tally(self, *, expects_something: bool) -> Score:
        marks = [
            outcome.is_right for outcome in self.outcomes if bool(outcome.case.expect) == expects_something
        ]
        return Score(sum(marks), len(marks))


def read_cases(path: Path, chunks: Sequence[Chunk]) -> list[QueryCase]:
    """A misspelt answer would count as a miss for ever, so it is a fault."""
    file = YamlFile(path)
    if not file.data:
        raise FileFault(path, "holds no queries")
    cases = file.parse(list[QueryCase])
    known = {name for chunk in chunks for name in _names(chunk)}
    for position, case in enumerate(cases):
        if unknown := [name for name in case.expect if squeeze(name) not in known]:
            raise file.fault(
                (position, "expect"), f"{unknown[0]} is not a finished book, a heading or a file"
            )
    return cases


async def evaluate(
    library: Library, chunks: Sequence[Chunk], cases: Sequence[QueryCase], meter: Meter | None
) -> RetrievalReport:
    """With a meter, vectors and reranking take part where they are set; without, keywords alone."""
    if meter:
        await library.build_vectors(meter)
    names = {(chunk.file, chunk.line): _names(chunk) for chunk in chunks}
    outcomes = []
    for case in cases:
        passages = await library.search(case.query, previous=case.previous, meter=meter)
        found = {name for passage in passages for name in names.get((passage.file, passage.line), ())}
        is_right = not found.isdisjoint(map(squeeze, case.expect)) if case.expect else not passages
        outcomes.append(QueryResult(case, passages, is_right))
    return RetrievalReport(outcomes)


def _names(chunk: Chunk) -> set[str]:
    return {squeeze(name) for name in (chunk.title or chunk.file, chunk.file, *chunk.headings)}
