"""A model turns one document into statements, and code checks each against that document."""

import re
import secrets
from collections.abc import Awaitable, Callable, Iterator
from datetime import date
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BaseModel, BeforeValidator, Field, StringConstraints, ValidationError

from owl_core.contracts.admissions import is_about_admission
from owl_core.contracts.payloads import Job
from owl_core.text import squeeze
from owl_llm.admin import Change, Pair, Sentence, Source, Statement, TopicPage, Wiki, read_sentences, today
from owl_ops.knowledge.figures import unsupported
from owl_ops.language import Refusal, translatable

INSTRUCTIONS = Path(__file__).with_suffix(".md").read_text("utf-8")
BATCH_CHARS = 1_200
MAX_TOKENS = 3_000
MAX_RELATED, MAX_PAGES_SHOWN, MAX_LINKS = 30, 80, 4
MIN_SHARED = 0.4
"""Of a statement's pairs of characters, the share that its evidence should have."""
AGAIN = "上一次的回答不能用：{why}请重新输出。"

Ask = Callable[[Job], Awaitable[str]]
"""Returns a JSON object, or "" when the answer held none."""

_Line = Annotated[
    str, BeforeValidator(lambda text: " ".join(text.split()) if isinstance(text, str) else text)
]
_Many = BeforeValidator(lambda value: value if isinstance(value, list) else [value] if value else [])


class _Proposed(BaseModel):
    page: Annotated[_Line, StringConstraints(pattern=r"^[^/\\#|\[\]<>]{1,20}$")]
    question: Annotated[_Line, StringConstraints(min_length=1, max_length=40)]
    text: Annotated[_Line, StringConstraints(min_length=2, max_length=200)]
    lines: Annotated[list[int], _Many] = Field(min_length=1)
    until: Annotated[date | None, BeforeValidator(lambda value: value or None)] = None
    replaces: Annotated[list[str], _Many] = []
    see: Annotated[list[str], _Many] = []


class _Answer(BaseModel):
    statements: list[_Proposed]


class _Fault(NamedTuple):
    for_the_model: str
    refusal: Refusal


class Drafter:
    """Drafts one source against the wiki as it stands with its present draft."""

    def __init__(self, wiki: Wiki, source: Source, note: Path) -> None:
        self._wiki, self._source = wiki, source
        self._sentences = read_sentences(note)
        issued = (
            "" if not source.issued else f"{source.issued.year}年{source.issued.month}月{source.issued.day}日"
        )
        self._about = f"《{source.title}》{issued}"
        self._whole = "\n".join([self._about, *(each.in_context for each in self._sentences)])
        self._pages = wiki.pages(drafted=True)
        self._known = [
            each for each in wiki.standing(drafted=True) if (wiki.last_day(each) or date.max) >= today()
        ]
        self._change = Change(sources=[source.id])

    @property
    def calls(self) -> int:
        return sum(1 for _ in self._batches())

    async def draft(self, ask: Ask) -> Change:
        """Raises Refusal when the model, asked twice, says something that the source does not."""
        for batch in self._batches():
            related = self._related(batch)
            job = Job(
                instructions=INSTRUCTIONS,
                lines=(),
                max_tokens=MAX_TOKENS,
                document=self._shown(batch, related),
            )
            proposed = self._checked(await ask(job), batch)
            if isinstance(proposed, _Fault):
                again = job.model_copy(update={"note": AGAIN.format(why=proposed.for_the_model)})
                proposed = self._checked(await ask(again), batch)
            if isinstance(proposed, _Fault):
                raise proposed.refusal
            for each in proposed:
                self._take(each, batch, related)
        for title, page in self._change.pages.items():
            page.see = [to for to in dict.fromkeys(page.see) if to != title and to in self._pages][:MAX_LINKS]
        return self._change

    def _batches(self) -> Iterator[dict[int, Sentence]]:
        batch: dict[int, Sentence] = {}
        for sentence in self._sentences:
            if batch and sum(len(each.labelled) for each in (*batch.values(), sentence)) > BATCH_CHARS:
                yield batch
                batch = {}
            batch[len(batch) + 1] = sentence
        if batch:
            yield batch

    def _related(self, batch: dict[int, Sentence]) -> dict[str, Statement]:
        """The statements that the batch is likeliest to change."""
        pairs = _pairs("".join(each.in_context for each in batch.values()))
        nearest = sorted(self._known, key=lambda each: -_shared(each.page + each.text, pairs))[:MAX_RELATED]
        chosen = {each.id for each in nearest}
        in_order = (each for each in self._known if each.id in chosen)
        return {f"S{number}": each for number, each in enumerate(in_order, 1)}

    def _shown(self, batch: dict[int, Sentence], related: dict[str, Statement]) -> str:
        titles = [*dict.fromkeys([*(each.page for each in related.values()), *self._pages])][:MAX_PAGES_SHOWN]
        lines = [
            "已有主题页：",
            *(f"{title}：{self._pages[title].question}" for title in titles),
            "",
            "已有说法：",
        ]
        lines += [f"{name} [{each.page}] {each.text}" for name, each in related.items()]
        lines += ["", f"文件：{self._about}"]
        trail = None
        for number, sentence in batch.items():
            if sentence.trail != trail and (trail := sentence.trail):
                lines.append(f"## {trail}")
            lines.append(f"{number}. {sentence.labelled}")
        return "\n".join(lines)

    def _checked(self, answer: str, batch: dict[int, Sentence]) -> list[_Proposed] | _Fault:
        unusable = Refusal(translatable("The model's answer could not be read, twice. Try again later."))
        try:
            proposed = _Answer.model_validate_json(answer).statements
        except ValidationError:
            return _Fault("格式或长度不对。", unusable)
        if any(number not in batch for each in proposed for number in each.lines):
            return _Fault("lines 里有不存在的编号。", unusable)
        for at, each in enumerate(proposed, 1):
            last_day = f"{each.until.month}月{each.until.day}日" if each.until else ""
            if invented := unsupported(
                "\n".join((each.page, each.question, each.text, last_day)), self._whole
            ):
                problem = translatable(
                    "The draft was refused: it says “{text}”, but {figures} is not in the document."
                )
                refusal = Refusal(problem, text=each.text, figures="、".join(invented))
                return _Fault(f"第 {at} 条里有原文没有的数字、日期或引语。", refusal)
        return [each for each in proposed if not is_about_admission(each.text)]

    def _take(self, proposed: _Proposed, batch: dict[int, Sentence], related: dict[str, Statement]) -> None:
        cited = [batch[number] for number in sorted(set(proposed.lines))]
        evidence = "\n".join([self._about, *(each.in_context for each in cited)])
        title = next((each for each in self._pages if squeeze(each) == squeeze(proposed.page)), proposed.page)
        statement = Statement(
            id=secrets.token_hex(3),
            page=title,
            text=proposed.text,
            source=self._source.id,
            cited=[each.text for each in cited],
            until=self._last_day(proposed.until),
            doubts=unsupported(proposed.text, evidence),
            loose=_shared(proposed.text, _pairs(evidence)) < MIN_SHARED,
        )
        question = self._pages.setdefault(title, TopicPage(question=proposed.question)).question
        self._change.pages.setdefault(title, TopicPage(question=question)).see += proposed.see
        self._change.statements.append(statement)
        for name in dict.fromkeys(proposed.replaces):
            if other := related.get(name.strip().upper()):
                self._settle(statement, other)

    def _last_day(self, until: date | None) -> date | None:
        """A notice that gives no year means the first such day after it was issued."""
        if not (until and (issued := self._source.issued)) or re.search(
            rf"{until.year}\D{{1,2}}0?{until.month}\D", self._whole
        ):
            return until
        year = issued.year + ((until.month, until.day) < (issued.month, issued.day))
        return until.replace(year=year) if (until.month, until.day) != (2, 29) else until

    def _settle(self, statement: Statement, other: Statement) -> None:
        """Of two statements that disagree, the later notice's stands. Without dates, a person is asked."""
        own, theirs = self._source.issued, self._wiki.sources[other.source].issued
        if not (own and theirs) or own == theirs:
            self._change.questions.append(Pair(statement.id, other.id))
        else:
            self._change.replacements.append(Pair(*(statement.id, other.id)[:: 1 if own > theirs else -1]))


def _pairs(text: str) -> set[str]:
    plain = squeeze(text)
    return set(map(str.__add__, plain, plain[1:]))


def _shared(text: str, pairs: set[str]) -> float:
    own = _pairs(text)
    return len(own & pairs) / len(own) if own else 0
