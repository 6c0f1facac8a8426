"""Try it: a chat through the whole pipeline, showing how each reply came about."""

import asyncio
from decimal import Decimal

from aiohttp import web

from owl_billing.admin import load_prices
from owl_core import clock
from owl_core.clock import HOUR
from owl_core.contracts.channels import TRIAL
from owl_core.contracts.events import Frozen, MessageKind, Origin, Tokens
from owl_core.contracts.payloads import Trace
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Transaction, erased_at
from owl_core.text import shorten
from owl_gateway.channels.terminal import LocalMessage
from owl_ops.console.rendering import say
from owl_ops.console.request import PageRequest, redirect

MAX_LINES = 40
MAX_SHOWN_CHARS = 2000
FORGET = "/forget"


class TranscriptLine(Frozen):
    kind: MessageKind | None
    """None for what the operator typed."""
    text: str
    trace: Trace | None = None
    cny: Decimal | None = None
    """None when the model has no price."""


class Transcript(Record):
    persona: str = ""
    lines: tuple[TranscriptLine, ...] = ()


async def _key(request: PageRequest) -> Key[Transcript]:
    """The account is the login's own, on a channel of its own, so it reaches nobody else's memory."""
    person = await request.console.runtime.identities.person(TRIAL, request.by)
    return personal_key(person, "trial", Transcript, HOUR)


async def show(request: PageRequest, problem: str = "") -> web.Response:
    if late := request.console.trial.unread(request.by):
        await _append(request, [await _line(request, outgoing) for outgoing in late])
    transcript = await request.store.read(await _key(request)) or Transcript()
    return request.page(
        "trial",
        problem=problem,
        lines=transcript.lines,
        personas=list(request.console.personas.folders()),
        chosen=transcript.persona or request.settings.persona.default,
    )


async def ask(request: PageRequest) -> web.Response:
    text, persona = request.typed("text"), request.typed("persona")
    if not text or persona not in request.console.personas.folders():
        return await show(request, say("bad_trial"))
    request.console.personas.get(persona)  # Names a broken file, where the pipeline would use the default.
    asked = clock.now()
    answers = await _answers(request, text, persona)
    forgotten = await erased_at(request.store, (await _key(request)).person) >= asked
    own = [] if forgotten else [TranscriptLine(kind=None, text=shorten(text, MAX_SHOWN_CHARS))]
    await _append(
        request, own + (answers or [TranscriptLine(kind=MessageKind.SILENCE, text=say("silence"))]), persona
    )
    return redirect("/trial#latest")


async def clear(request: PageRequest) -> web.Response:
    await _answers(request, FORGET, "")
    return redirect("/trial")


async def _answers(request: PageRequest, text: str, persona: str) -> list[TranscriptLine]:
    answers = request.console.trial.ask(request.by, text, persona=persona)
    return [await _line(request, item) async for item in answers if isinstance(item, LocalMessage)]


async def _line(request: PageRequest, outgoing: LocalMessage) -> TranscriptLine:
    trace = outgoing.trace
    if trace and trace.tokens != Tokens():
        prices = await asyncio.to_thread(load_prices, request.settings.billing.prices_file)
        price = await asyncio.to_thread(prices.price, trace.model, clock.now(), trace.tokens)
        return TranscriptLine(
            kind=outgoing.kind, text=outgoing.text, trace=trace, cny=price.cny if price.priced else None
        )
    return TranscriptLine(kind=outgoing.kind, text=outgoing.text, trace=trace, cny=Decimal(0))


async def _append(request: PageRequest, lines: list[TranscriptLine], persona: str = "") -> None:
    key = await _key(request)

    async def work(tx: Transaction) -> None:
        old = await tx.load(key) or Transcript()
        tx.put(key, Transcript(persona=persona or old.persona, lines=(*old.lines, *lines)[-MAX_LINES:]))

    await request.store.transact(Origin(person=key.person), work)
