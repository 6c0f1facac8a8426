"""One turn: look up, ask the model, clean. The result is a draft for the gate, never a message."""

import asyncio
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import structlog
from prometheus_client import Counter, Histogram

from owl_core.events import QQ, Care, Drafted, Failure, Progress, Purpose, TurnReady, new_id
from owl_core.payloads import STALE_SECONDS, Draft, Trace, Turn, draft_key, turn_key
from owl_core.personas import Persona, Personas, persona_labels
from owl_core.store import Transaction, through_outages
from owl_llm import prompt as prompts
from owl_llm.cleaning import clean
from owl_llm.knowledge.citations import resolve_citations, unknown_titles
from owl_llm.knowledge.library import Library, Passage
from owl_llm.metering import Meter
from owl_llm.notes import note
from owl_llm.provider import ModelFailure, Provider
from owl_llm.questions import count_questions, keep_one_question
from owl_llm.settings import LlmSettings

CHAT_TEMPERATURE = 0.8
GROUNDED_TEMPERATURE = 0.5
SHORTEST_REMAINDER = 8

_PERSONA = ["persona", "version"]
REPLY_CHARS = Histogram(
    "owl_reply_chars", "Length of drafts", _PERSONA, buckets=(20, 40, 70, 100, 150, 300, 600, 1200)
)
QUESTIONS = Counter("owl_reply_questions", "Drafts that ask a question", _PERSONA)
NO_DRAFT = Counter("owl_local_replies", "Turns with no model text", ["failure"])

log = structlog.get_logger()


@dataclass(frozen=True)
class Writer:
    settings: LlmSettings
    personas: Personas
    provider: Provider
    library: Library

    async def answer(self, event: TurnReady, tx: Transaction) -> None:
        cause = event.cause
        if (turn := await tx.load(turn_key(cause, event.turn))) is None:
            return  # Superseded, reset or erased while it waited.
        persona, meter = self.personas.serving(cause), Meter(tx.store, cause)
        if cause.channel != QQ:
            await through_outages(lambda: tx.store.publish(Progress(cause=cause, stage="thinking")))
        draft = await self._draft(event, turn, persona, meter)
        about = {"persona": persona.id, "version": persona.card.version, "persona_hash": persona.hash}
        trace = draft.trace.model_copy(
            update=about | {"model": self.provider.route.model, "tokens": meter.total}
        )
        draft_id = new_id()
        tx.put(draft_key(cause, draft_id), draft.model_copy(update={"trace": trace}))
        tx.publish(
            Drafted(cause=cause, turn=event.turn, draft=draft_id, care=event.care, stopped=event.stopped)
        )
        tx.after(lambda: _measure(draft, persona))
        tx.after(lambda: log.info("drafted", failure=trace.failure, **about))

    async def _draft(self, event: TurnReady, turn: Turn, persona: Persona, meter: Meter) -> Draft:
        if event.care.local_only:
            return _failed(Failure.LOCAL_ONLY)
        if time.time() - event.cause.at > STALE_SECONDS:
            return _failed(Failure.STALE)
        try:
            async with asyncio.timeout(self.settings.timeout_seconds):
                return await self._write(event, turn, persona, meter)
        except ModelFailure as failure:
            return _failed(Failure.REFUSED if failure.refused else Failure.UNAVAILABLE)
        except TimeoutError:
            return _failed(Failure.UNAVAILABLE)
        except Exception:  # A fault of ours: repeating the turn would pay again for the same fault.
            log.exception("turn_failed")
            return _failed(Failure.UNAVAILABLE)

    async def preview(
        self, turn: Turn, care: Care, persona: Persona
    ) -> tuple[prompts.Prompt, dict[str, Any]]:
        """The prompt and the request body that the turn would start with. Nothing is called or paid for."""
        return self._request(turn, care, persona, await self._passages(turn, care, None), ())

    async def _passages(self, turn: Turn, care: Care, meter: Meter | None) -> list[Passage]:
        previous = " ".join(turn.history[-1].words) if turn.history else ""
        return (
            []
            if care.level.is_crisis
            else await self.library.search(turn.words, previous=previous, meter=meter)
        )

    def _request(
        self, turn: Turn, care: Care, persona: Persona, passages: Sequence[Passage], stopped: Sequence[str]
    ) -> tuple[prompts.Prompt, dict[str, Any]]:
        prompt = prompts.build(
            persona,
            turn,
            care,
            context_chars=self.settings.context_chars,
            standing_notes=self.library.standing_notes(),
            passages=passages,
            stopped=stopped,
        )
        temperature = GROUNDED_TEMPERATURE if passages else CHAT_TEMPERATURE
        return prompt, self.provider.route.body(
            prompt.messages, self.settings.max_output_tokens, temperature=temperature
        )

    async def _write(self, event: TurnReady, turn: Turn, persona: Persona, meter: Meter) -> Draft:
        in_crisis = event.care.level.is_crisis
        passages = await self._passages(turn, event.care, meter)
        prompt, body = self._request(turn, event.care, persona, passages, event.stopped)
        completion = await self.provider.complete(body, meter, Purpose.CHAT)
        if not (text := resolve_citations(clean(completion.text, persona.name), passages).strip()):
            raise ModelFailure("empty")
        if not in_crisis:
            text = keep_one_question(self._without_unknown_books(text, turn, passages))
        trace = Trace(passages=tuple(passage.source for passage in passages))
        return Draft(text=text, rendered=prompt.rendered, asked=prompt.has("slot note"), trace=trace)

    def _without_unknown_books(self, text: str, turn: Turn, passages: Sequence[Passage]) -> str:
        if "《" not in text:
            return text
        said = [turn.words, *(words for past in turn.history for words in past.words)]
        unknown = unknown_titles(
            text, self.library.titles(), "\n".join([*said, *(each.text for each in passages)])
        )
        sentences = re.findall(r"(?:《[^》]*》|[^。！？!?\n])*[。！？!?\n]*", text)
        kept = "".join(each for each in sentences if not any(title in each for title in unknown)).strip()
        return kept if not unknown or len(kept) >= SHORTEST_REMAINDER else note("no_such_book")


def _failed(failure: Failure) -> Draft:
    return Draft(trace=Trace(failure=failure))


def _measure(draft: Draft, persona: Persona) -> None:
    if draft.trace.failure:
        NO_DRAFT.labels(draft.trace.failure).inc()
        return
    labels = persona_labels(persona.id, persona.card.version)
    REPLY_CHARS.labels(*labels).observe(len(draft.text))
    QUESTIONS.labels(*labels).inc(count_questions(draft.text) > 0)
