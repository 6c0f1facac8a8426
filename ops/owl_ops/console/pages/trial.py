"""Try it: a chat through the whole pipeline, showing how each reply came about."""

import asyncio
import time
from decimal import Decimal

from aiohttp import web

from owl_billing.pricing.prices import load_prices
from owl_core.clock import HOUR
from owl_core.contracts.events import Cause, Frozen, LetterKind, Tokens
from owl_core.contracts.payloads import Trace
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.files.wording import shorten
from owl_core.store import Transaction, erased_at
from owl_gateway.channels.terminal import Incoming
from owl_ops.console.request import Visit, redirect, say

CHANNEL = "trial"
MAX_LINES = 40
MAX_SHOWN_CHARS = 2000
FORGET = "/forget"


class Line(Frozen):
    kind: LetterKind | None
    """None for what the operator typed."""
    text: str
    trace: Trace | None = None
    cny: Decimal | None = None
    """None when the model has no price."""


class Transcript(Record):
    persona: str = ""
    lines: tuple[Line, ...] = ()


async def _key(visit: Visit) -> Key[Transcript]:
    """The account is the login's own, on a channel of its own, so it reaches nobody else's memory."""
    person = await visit.console.runtime.identities.person(CHANNEL, visit.by)
    return personal_key(person, "trial", Transcript, HOUR)


async def show(visit: Visit, problem: str = "") -> web.Response:
    if late := visit.console.trial.unread(visit.by):
        await _append(visit, [await _line(visit, letter) for letter in late])
    transcript = await visit.store.read(await _key(visit)) or Transcript()
    return visit.page(
        "trial",
        problem=problem,
        lines=transcript.lines,
        personas=list(visit.console.personas.folders()),
        chosen=transcript.persona or visit.settings.persona.default,
    )


async def ask(visit: Visit) -> web.Response:
    text, persona = visit.typed("text"), visit.typed("persona")
    if not text or persona not in visit.console.personas.folders():
        return await show(visit, say("bad_trial"))
    visit.console.personas.get(persona)  # Names a broken file, where the pipeline would use the default.
    asked = time.time()
    answers = await _answers(visit, text, persona)
    forgotten = await erased_at(visit.store, (await _key(visit)).person) >= asked
    own = [] if forgotten else [Line(kind=None, text=shorten(text, MAX_SHOWN_CHARS))]
    await _append(visit, own + (answers or [Line(kind=LetterKind.SILENCE, text=say("silence"))]), persona)
    return redirect("/trial#latest")


async def clear(visit: Visit) -> web.Response:
    await _answers(visit, FORGET, "")
    return redirect("/trial")


async def _answers(visit: Visit, text: str, persona: str) -> list[Line]:
    answers = visit.console.trial.ask(visit.by, text, persona=persona)
    return [await _line(visit, item) async for item in answers if isinstance(item, Incoming)]


async def _line(visit: Visit, letter: Incoming) -> Line:
    trace = letter.trace
    if trace and trace.tokens != Tokens():
        prices = await asyncio.to_thread(load_prices, visit.settings.billing.prices_file)
        price = await asyncio.to_thread(prices.price, trace.model, time.time(), trace.tokens)
        return Line(kind=letter.kind, text=letter.text, trace=trace, cny=price.cny if price.priced else None)
    return Line(kind=letter.kind, text=letter.text, trace=trace, cny=Decimal(0))


async def _append(visit: Visit, lines: list[Line], persona: str = "") -> None:
    key = await _key(visit)

    async def work(tx: Transaction) -> None:
        old = await tx.load(key) or Transcript()
        tx.put(key, Transcript(persona=persona or old.persona, lines=(*old.lines, *lines)[-MAX_LINES:]))

    await visit.store.transact(Cause(person=key.person), work)
