"""Writes one turn's reply. The result is only a draft, which safety's gate must still pass."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import structlog
from prometheus_client import Counter, Histogram

from owl_core import clock
from owl_core.contracts.admissions import NEEDS_SOURCE, may_give_the_date
from owl_core.contracts.backlog import SendBacklog, backlog_key
from owl_core.contracts.events import Drafted, Failure, Handling, Progress, TurnReady, new_id
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import STALE_SECONDS, Draft, Fragment, Trace, Turn, draft_key, turn_key
from owl_core.personas import Persona, Personas, persona_labels
from owl_core.store import Transaction, through_outages, trace
from owl_core.voice import asks_for_a_text, own_voice
from owl_llm.knowledge.citations import cited_claims, resolve_citations
from owl_llm.knowledge.library import Library, Passage
from owl_llm.lines import line
from owl_llm.pictures.reader import PictureReader
from owl_llm.pictures.reading import PictureReading, count_pictures, reading_key
from owl_llm.prompt import layout as prompts
from owl_llm.prompt.sources import sources_of
from owl_llm.provider.client import ModelFailure, Provider
from owl_llm.provider.completions import Completion
from owl_llm.provider.metering import Meter
from owl_llm.provider.routes import chat_route, fallback_route
from owl_llm.reply.cleaning import read_reply
from owl_llm.reply.cutting import MAX_MATERIAL_CHARS, MAX_REPLY_CHARS, fitted
from owl_llm.reply.questions import count_questions, keep_one_question
from owl_llm.reply.study import is_study_help
from owl_llm.reply.titles import in_place_of_unknown_books, without_unknown_books
from owl_llm.review import Reviewer, last_lines, review_job
from owl_llm.settings import KnowledgeSettings, LlmSettings, PictureSettings, ToolSettings
from owl_llm.tools.box import Toolbox
from owl_llm.tools.loop import Loop
from owl_llm.tools.tool import Tool, ToolContext

TOOLS_SHARE_OF_TIME = 0.6

_PERSONA = ["persona", "version"]
REPLY_CHARS = Histogram(
    "owl_reply_chars", "Length of drafts", _PERSONA, buckets=(20, 40, 70, 100, 150, 300, 600, 1200)
)
QUESTIONS = Counter("owl_reply_questions", "Drafts that ask a question", _PERSONA)
NO_DRAFT = Counter("owl_local_replies", "Turns with no model text", ["failure"])
for _failure in Failure:  # An alert on increase() would miss the first count of a new series.
    NO_DRAFT.labels(_failure)

log = structlog.get_logger()


@dataclass(frozen=True)
class Scene:
    """Everything about one turn that its request to the model is built from."""

    turn: Turn
    care: Handling
    persona: Persona
    reading: PictureReading
    stopped: Sequence[str] = ()

    @property
    def in_crisis(self) -> bool:
        return self.care.level.is_crisis

    @property
    def needs_source(self) -> bool:
        """The turn is a question about an exam's date, and nothing else."""
        alone = len(self.turn.fragments) == 1 and self.care.kind is Kind.NONE
        return alone and NEEDS_SOURCE in self.care.notes


@dataclass(frozen=True)
class Writer:
    settings: LlmSettings
    personas: Personas
    provider: Provider
    library: Library
    toolbox: Toolbox
    pictures: PictureReader
    reviewer: Reviewer | None = None

    async def answer(self, event: TurnReady, tx: Transaction) -> None:
        with Meter.in_handler(tx) as meter:
            await self._answer(event, tx, meter)

    async def _answer(self, event: TurnReady, tx: Transaction, meter: Meter) -> None:
        cause = event.cause
        await tx.fetch(turn_key(cause, event.turn), peek=(backlog_key(cause.channel),))
        if (turn := tx.get(turn_key(cause, event.turn))) is None:
            return  # Superseded, reset or erased while it waited.
        persona = self.personas.serving(cause)
        await _announce(event, tx, "thinking")
        backlog = None if event.care.level.is_crisis else tx.get(backlog_key(cause.channel))
        if clock.now() - cause.at + (backlog or SendBacklog()).seconds > STALE_SECONDS:
            draft = _failed(Failure.STALE)
        else:
            reading = await self._read_pictures(event, turn, meter, tx)
            context = ToolContext(turn, self.library, meter, partial(_announce, event, tx, "searching"))
            draft = await self._draft(Scene(turn, event.care, persona, reading, event.stopped), context)
            draft.seen, draft.unseen, draft.unsuitable_picture = (
                reading.seen,
                reading.apology,
                reading.unsuitable,
            )
            draft.trace = draft.trace.model_copy(update={"tools": tuple(context.used)})
        about = {"persona": persona.id, "version": persona.card.version, "persona_hash": persona.hash}
        draft.trace = draft.trace.model_copy(
            update=about | {"model": meter.chat_model or self.provider.route.model, "tokens": meter.total}
        )
        await self._review(event, turn, draft, meter, tx)
        outcome = f"{draft.trace.failure or 'answered'} {meter.chat_model}".strip()
        trace.note(tx, "model", outcome, (fragment.id for fragment in turn.fragments))
        draft_id = new_id()
        tx.put(draft_key(cause, draft_id), draft)
        tx.publish(
            Drafted(cause=cause, turn=event.turn, draft=draft_id, care=event.care, stopped=event.stopped)
        )
        tx.after(lambda: _measure(draft, persona))
        tx.after(lambda: log.info("drafted", failure=draft.trace.failure, **about))

    async def preview(
        self, message: str, care: Handling, persona: Persona
    ) -> tuple[prompts.Prompt, dict[str, Any]]:
        """The prompt and request body for a new student's first message. Nothing is fetched or paid for."""
        turn = Turn(account="", fragments=(Fragment(id=new_id(), text=message),))
        scene = Scene(turn, care, persona, self.pictures.unopened(turn))
        return self._request(scene, await self._passages(scene, None), self._tools(scene))

    async def _review(
        self, event: TurnReady, turn: Turn, draft: Draft, meter: Meter, tx: Transaction
    ) -> None:
        standing, given = self.library.standing_notes(), draft.sources
        draft.sources = (*given, standing) if standing else given
        if not (self.reviewer and draft.rendered):  # Only a draft that the model wrote has a prompt.
            return
        # The student may have erased or withdrawn these words while she was writing.
        if await through_outages(lambda: tx.store.read(turn_key(event.cause, event.turn))):
            known = f"{standing}\n{self.reviewer.school_contact}".strip()
            job = review_job(last_lines(turn), draft.text, given, event.care.staff, known)
            draft.review = await self.reviewer.read(job, meter)

    async def _read_pictures(
        self, event: TurnReady, turn: Turn, meter: Meter, tx: Transaction
    ) -> PictureReading:
        if not count_pictures(turn):
            return PictureReading()
        key = reading_key(event.cause, event.turn)
        if event.stopped:  # Safety screens only the first draft's pictures, so a redo must see nothing new.
            return await tx.store.read(key) or self.pictures.unopened(turn)
        reading = await self.pictures.look(turn, None if event.care.local_only else self.provider, meter)
        tx.put(key, reading)
        return reading

    async def _draft(self, scene: Scene, context: ToolContext) -> Draft:
        if scene.reading.unsuitable:
            return Draft()  # The gate sends a fixed line about the picture.
        if scene.reading.is_all_there_is(scene.turn) and not scene.in_crisis:
            return Draft(text=scene.reading.apology)
        if scene.care.local_only:
            return Draft(unsourced=True) if scene.needs_source else _failed(Failure.LOCAL_ONLY)
        try:
            async with asyncio.timeout(self.settings.timeout_seconds):
                return await self._write(scene, context)
        except ModelFailure as failure:
            return _failed(Failure.REFUSED if failure.refused else Failure.UNAVAILABLE)
        except TimeoutError:
            return _failed(Failure.UNAVAILABLE)
        except Exception:  # A fault of ours: repeating the turn would pay again for the same fault.
            log.exception("turn_failed")
            return _failed(Failure.UNAVAILABLE)

    async def _write(self, scene: Scene, context: ToolContext) -> Draft:
        closes_at = time.monotonic() + TOOLS_SHARE_OF_TIME * self.settings.timeout_seconds
        context.passages += await self._passages(scene, context.meter)
        if scene.needs_source and not may_give_the_date(scene.turn.words, self._notices(context.passages)):
            return Draft(unsourced=True)
        tools = self._tools(scene)
        prompt, body = self._request(scene, context.passages, tools)
        reply = await Loop(self.provider, self.toolbox.settings, tools, context, closes_at).reply(body)
        text, material, claims = self._checked(reply, scene, context)
        # In a crisis her reply comes first, and the apology for a picture last.
        parts = (text, scene.reading.apology) if scene.in_crisis else (scene.reading.apology, text)
        return Draft(
            text="\n".join(filter(None, parts)),
            material=material,
            claims=claims,
            rendered=prompt.rendered,
            sources=sources_of(text, prompt, scene.persona, context.passages, context.results),
            known_numbers=self.library.numbers_in(text),
            asked=prompt.has("slot note"),
            trace=Trace(passages=tuple(passage.title or passage.source for passage in context.passages)),
        )

    async def _passages(self, scene: Scene, meter: Meter | None) -> list[Passage]:
        if scene.in_crisis:
            return []
        previous = " ".join(scene.turn.history[-1].words) if scene.turn.history else ""
        return await self.library.search(scene.turn.words, previous=previous, meter=meter)

    def _notices(self, passages: Sequence[Passage]) -> list[str]:
        found = (f"{each.source}：{each.text}" for each in passages if not each.title)
        return [*found, *self.library.standing_notes().split("\n\n")]

    def _tools(self, scene: Scene) -> Mapping[str, Tool]:
        return {} if scene.in_crisis else self.toolbox.tools()

    def _request(
        self, scene: Scene, passages: Sequence[Passage], tools: Mapping[str, Tool]
    ) -> tuple[prompts.Prompt, dict[str, Any]]:
        prompt = prompts.build(
            scene.persona,
            scene.turn,
            scene.care,
            context_chars=self.settings.context_chars,
            standing_notes=self.library.standing_notes(),
            passages=passages,
            pictures=scene.reading.layers,
            stopped=scene.stopped,
        )
        route, messages = self.provider.route, prompt.messages
        temperature = prompts.GROUNDED_TEMPERATURE if passages else prompts.CHAT_TEMPERATURE
        offer = {"tools": [tool.definition for tool in tools.values()]} if tools else {}
        if tools and route.thinking:  # It is refused without the field, though past reasoning is not kept.
            messages = [
                each | {"reasoning_content": ""} if each["role"] == "assistant" else each for each in messages
            ]
        return prompt, route.body(messages, self.settings.max_output_tokens, temperature=temperature, **offer)

    def _checked(
        self, reply: Completion, scene: Scene, context: ToolContext
    ) -> tuple[str, tuple[str, ...], tuple[tuple[str, str], ...]]:
        """The text to send, its code and quotations, which are not in her own voice, and its claims."""
        turn, tools = scene.turn, self.toolbox.tools()
        plain = read_reply(reply.text, scene.persona.name, tools, cut=reply.cut, words=turn.words)
        is_material = plain.verbatim or asks_for_a_text(turn.words)
        plain = fitted(plain, MAX_MATERIAL_CHARS if is_material else MAX_REPLY_CHARS)
        if not (text := resolve_citations(plain.text, context.passages, plain.verbatim).strip()):
            raise ModelFailure("empty")
        material, passages = (*plain.verbatim, *plain.quoted), (passage.text for passage in context.passages)
        shown = [*passages, *context.results, scene.reading.seen, self.library.standing_notes()]
        text = without_unknown_books(text, turn, self.library.titles(), shown, material)
        if not text and scene.in_crisis:
            raise ModelFailure("empty")  # Safety's own line suits a crisis; one about books does not.
        if not (scene.in_crisis or is_study_help(turn, text)):
            text = keep_one_question(text, own_voice(text, turn.words, material), turn.words)
        if text and plain.cut:
            text += "\n" + line("cut")
        cited = [(each.source, each.text) for each in context.passages]
        claims = cited_claims(plain.text, cited, plain.verbatim)
        return text or in_place_of_unknown_books(context.passages), material, claims


@contextlib.asynccontextmanager
async def open_writer(
    settings: LlmSettings,
    knowledge: KnowledgeSettings,
    tools: ToolSettings,
    pictures: PictureSettings,
    personas: Personas,
    data_dir: Path,
) -> AsyncIterator[Writer]:
    library, second = Library(knowledge, data_dir / "cache"), fallback_route(settings)
    fallback = Provider(second) if second and second.api_key else None
    provider = Provider(chat_route(settings), fallback, settings.timeout_seconds)
    try:
        yield Writer(settings, personas, provider, library, Toolbox(tools, settings), PictureReader(pictures))
    finally:
        await provider.close()
        await library.close()


async def _announce(event: TurnReady, tx: Transaction, stage: Literal["thinking", "searching"]) -> None:
    if event.cause.capabilities.shows_progress:
        await through_outages(lambda: tx.store.publish(Progress(cause=event.cause, stage=stage)))


def _failed(failure: Failure) -> Draft:
    return Draft(trace=Trace(failure=failure))


def _measure(draft: Draft, persona: Persona) -> None:
    if draft.trace.failure:
        NO_DRAFT.labels(draft.trace.failure).inc()
    elif draft.text:
        labels = persona_labels(persona.id, persona.card.version)
        REPLY_CHARS.labels(*labels).observe(len(draft.text))
        QUESTIONS.labels(*labels).inc(count_questions(draft.text) > 0)
