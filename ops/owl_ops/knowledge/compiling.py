"""Drafts every document that has not been drafted yet, with paid calls that stay inside the budget."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from functools import partial

from owl_core import clock
from owl_core.clock import beijing_date
from owl_core.contracts.events import JobReady, Origin, Purpose, new_id
from owl_core.contracts.payloads import Job, job_key, result_key
from owl_core.contracts.spend import Spend, spend_key
from owl_core.runtime.heartbeat import live_heartbeats
from owl_core.store import Store, Transaction
from owl_core.store.overrides import EVERYONE
from owl_llm.admin import Change, Meter, Provider, Source, jobs, small_route, today
from owl_ops.config.settings import Settings
from owl_ops.knowledge.drafting import Ask, Drafter
from owl_ops.knowledge.keeping import Keeper
from owl_ops.language import Refusal, translatable
from owl_safety.admin import LiveLimits

POLL_SECONDS = 0.2
QUEUE_SECONDS = 15

NO_MODEL = translatable(
    "No model answered. Drafting needs a working key, which `owl doctor` checks. "
    "The documents are searched as they are meanwhile."
)


class Stopped(Refusal):
    """Nothing more can be drafted, whatever the document."""


async def compile_uploads(
    settings: Settings, store: Store, starting: Callable[[Source, int], None]
) -> AsyncGenerator[tuple[Source, Refusal | None], None]:
    """Each document joins the draft as it is done, so that a stop loses only the one in hand."""
    keeper = Keeper(settings.knowledge, "")
    uploads = keeper.uploads
    waiting = [
        source
        for source in uploads.read().uncompiled()
        if not uploads.missing(source) and (source.until or today()) >= today()
    ]
    if not waiting:
        return
    async with contextlib.AsyncExitStack() as stack:
        try:
            stack.enter_context(uploads.locked("compile", wait=False))
        except BlockingIOError:
            raise Stopped(translatable("Someone else is drafting right now. Wait for that draft.")) from None
        ask = partial(
            _within_budget, settings, store, await stack.enter_async_context(_model(settings, store))
        )
        for source in waiting:
            if source.id not in (wiki := await asyncio.to_thread(uploads.read)).sources:
                continue
            drafter = await asyncio.to_thread(Drafter, wiki, source, uploads.folder / source.note)
            starting(source, drafter.calls)
            try:
                await asyncio.to_thread(_add_to_draft, keeper, await drafter.draft(ask))
            except Stopped:
                raise
            except Refusal as refusal:
                yield source, refusal
            else:
                yield source, None


def _add_to_draft(keeper: Keeper, change: Change) -> None:
    """A person may have removed a document or dropped the draft while the model wrote."""
    with keeper.editing() as wiki:
        if change.sources[0] not in wiki.sources:
            return
        draft = wiki.draft = wiki.draft or Change()
        draft.sources += change.sources
        draft.statements += change.statements
        for title, page in change.pages.items():
            own = draft.pages.setdefault(title, page)
            own.see = [*dict.fromkeys(own.see + page.see)]
        known = wiki.statements(drafted=True).keys()
        draft.replacements += [pair for pair in change.replacements if set(pair) <= known]
        draft.questions += [pair for pair in change.questions if set(pair) <= known]


async def _within_budget(settings: Settings, store: Store, ask: Ask, job: Job) -> str:
    limits = await LiveLimits(store, settings.default_limits).for_everyone()
    spend = (await store.read(spend_key(EVERYONE)) or Spend()).on(beijing_date(clock.now()))
    if 0 < limits.daily_budget_cny <= spend.day or 0 < limits.monthly_budget_cny <= spend.month:
        raise Stopped(translatable("The budget is used up. Raise it, or draft the rest later."))
    return await ask(job)


@contextlib.asynccontextmanager
async def _model(settings: Settings, store: Store) -> AsyncIterator[Ask]:
    """Under compose only the llm service holds the key, so the calls go to it as jobs."""
    provider, timeout = Provider(small_route(settings.llm)), settings.llm.timeout_seconds

    async def directly(job: Job) -> str:
        if (
            text := await jobs.run(provider, job, Meter(store, Origin()), Purpose.KNOWLEDGE, timeout)
        ) is None:
            raise Stopped(NO_MODEL)
        return text

    if not provider.route.api_key and not any(
        "llm" in each.services for each in await live_heartbeats(store)
    ):
        raise Stopped(NO_MODEL)
    try:
        yield directly if provider.route.api_key else partial(_through_llm, store, timeout)
    finally:
        await provider.close()


async def _through_llm(store: Store, timeout: float, job: Job) -> str:
    cause, name, expires = Origin(), new_id(), clock.now() + QUEUE_SECONDS
    tx = Transaction(store, cause)
    tx.put(job_key(cause, name), job)
    tx.publish(JobReady(cause=cause, job=name, purpose=Purpose.KNOWLEDGE, expires=expires))
    await tx.commit()
    while clock.now() < expires + timeout:
        await asyncio.sleep(POLL_SECONDS)
        if await store.read(job_key(cause, name)) is None:
            break
    if (result := await store.read(result_key(cause, name))) is None:
        raise Stopped(NO_MODEL)
    return result.text
