"""Each handler loads what an event is about, and hands it to a policy."""

import contextlib
import time
from dataclasses import dataclass
from functools import partial

import structlog

from owl_core.contracts.channels import Address
from owl_core.contracts.events import (
    Action,
    CaseTaken,
    Delivered,
    Drafted,
    HolderDue,
    JobDone,
    Listed,
    MessageKind,
    OpinionDue,
    Outcome,
    PageDue,
    Priority,
    Purpose,
    Recalled,
    Received,
    RelayDue,
    Route,
    Screened,
    Typing,
)
from owl_core.contracts.payloads import (
    IncomingMessage,
    draft_key,
    incoming_key,
    job_key,
    listing_key,
    result_key,
    turn_key,
    unscreened_key,
)
from owl_core.contracts.records import index_key
from owl_core.store import Transaction
from owl_core.store.identity import Identities
from owl_safety import outbox
from owl_safety.cases import handling, records, response
from owl_safety.cases.advance import advance
from owl_safety.cases.episode import Signal
from owl_safety.commit import plan_for_writer
from owl_safety.inbound import commands, relay, screening
from owl_safety.inbound.backlog import BacklogReader
from owl_safety.metrics import ACKNOWLEDGE_SECONDS, PAGES
from owl_safety.outbound import hotline, listings, release, review
from owl_safety.policy import bursts
from owl_safety.policy.case import Case
from owl_safety.policy.context import Situation
from owl_safety.policy.effects import Answered, Send, Steps
from owl_safety.policy.manner import give_notice
from owl_safety.policy.state import StudentState, onboarding_key, recent_key
from owl_safety.risk import opinion, reading
from owl_safety.risk.detector import Detector
from owl_safety.runner import PolicyRunner, load, run_on_case
from owl_safety.settings import Merging
from owl_safety.staff import binding, chat_commands

FORGET_RETRY_SECONDS = 0.25
FORGET_WAIT_SECONDS = 25

log = structlog.get_logger()


@dataclass(frozen=True)
class Handlers:
    runner: PolicyRunner
    detector: Detector
    identities: Identities
    backlog: BacklogReader

    async def screen(self, event: Received, tx: Transaction) -> None:
        cause, runner = event.cause, self.runner
        state = await load(tx, incoming_key(cause))
        tx.command("ZREM", unscreened_key(cause.channel), cause.id)
        incoming = tx.get(incoming_key(cause))
        if incoming and await _erases_too_soon(tx, incoming):
            tx.schedule(f"forget:{cause.id}", time.time() + FORGET_RETRY_SECONDS, event)
            return
        answer = await self._answer_staff(tx, incoming) if incoming else None
        if incoming is None or answer is not None:
            sends = [Send(answer, priority=Priority.EPISODE)] if answer else []
            outbox.post(tx, cause, incoming.account if incoming else "", sends, Answered((cause.id,)))
            tx.publish(Screened(cause=cause, position=event.position, action=Action.SKIP))
            return
        plain = self.backlog.recall(incoming.fragment)
        finding = await reading.judge(self.detector, incoming.fragment, state, cause.at, plain)
        decision = await runner.run(
            tx, incoming.account, state, partial(screening.screen, event, incoming, finding)
        )
        (screened,) = decision.published(Screened)
        tx.after(
            lambda: log.info(
                "screened", risk=finding.kind.level, reason=finding.reason, action=screened.action
            )
        )

    async def _answer_staff(self, tx: Transaction, incoming: IncomingMessage) -> str | None:
        cause, runner = tx.cause, self.runner
        if not cause.capabilities.verifies_accounts:
            return None
        sender = Address(cause.channel, incoming.account, cause.group)
        if answer := await binding.answer(tx, runner.limiter, sender, incoming.fragment.text):
            tx.after(runner.staff.forget)
            return answer
        settings = await runner.staff.current()
        request = chat_commands.StaffRequest(tx, settings, runner.limits, self.identities, incoming)
        return await chat_commands.answer(request, sender)

    async def hear_opinion(self, event: JobDone, tx: Transaction) -> None:
        job, result = job_key(event.cause, event.job), result_key(event.cause, event.job)
        if event.purpose is Purpose.REVIEW:
            tx.hasten(event.job) if await tx.load(job) else tx.delete(result)
            return
        state = await load(tx, job, result)
        tx.delete(job)
        tx.delete(result)
        if question := tx.get(job):
            answer = found.text if (found := tx.get(result)) else ""
            await self.runner.run(tx, question.account, state, partial(opinion.hear, question, answer))

    async def release_draft(self, event: Drafted, tx: Transaction) -> None:
        turn_at, draft_at = turn_key(event.cause, event.turn), draft_key(event.cause, event.draft)
        job_at = job_key(event.cause, review.name_of(event.draft))
        review_at = result_key(event.cause, review.name_of(event.draft))
        state = await load(tx, turn_at, draft_at, *([review_at] if event.in_review else []))
        reviewed = result.text if event.in_review and (result := tx.get(review_at)) else ""
        if event.in_review:
            tx.delete(job_at)
            tx.delete(review_at)
        turn, draft = tx.get(turn_at), tx.get(draft_at)
        if turn is None or draft is None:  # Superseded, reset, erased or already answered.
            tx.delete(draft_at)
            return
        unread = draft.seen and not (event.stopped or event.in_review)  # A redo shows the same pictures.
        pictures = await reading.assess(self.detector, draft.seen) if unread else None
        await self.runner.run(
            tx, turn.account, state, partial(release.release, event, turn, draft, pictures, reviewed)
        )

    async def follow_receipt(self, event: Delivered, tx: Transaction) -> None:
        if event.kind is MessageKind.HOTLINE:
            if account := await hotline.follow_receipt(event, tx):
                await tx.store.transact(event.cause, partial(self._give_notice, account))
        elif event.kind is MessageKind.PAGE:
            tx.after(PAGES.labels("qq", event.outcome).inc)
            if event.outcome is Outcome.FAILED:
                await self._signal(tx, event.receipt, Signal.PAGE_FAILED)
        elif event.kind is MessageKind.RELAY:
            if event.outcome is Outcome.FAILED and (case := await tx.load(records.case_key(event.receipt))):
                tx.publish(RelayDue(cause=case.cause.model_copy(update={"group": ""}), unreached=True))
        elif event.kind is MessageKind.NOTICE:
            if event.outcome is Outcome.FAILED and (
                onboarding := await tx.load(onboarding_key(event.cause.person))
            ):
                onboarding.noticed = False  # It then rides with her next reply.
                tx.put(onboarding_key(event.cause.person), onboarding)
        else:
            number, settings = event.receipt.partition(" ")[0], await self.runner.staff.current()
            try:
                await run_on_case(tx, settings, number, partial(handling.follow_receipt, event))
            except records.NoSuchCase:
                for effect in handling.report_delivery(event):
                    plan_for_writer(tx, number, effect)

    async def check_page(self, event: PageDue, tx: Transaction) -> None:
        await self._signal(tx, event.case, Signal.PAGE_DUE)

    async def check_holder(self, event: HolderDue, tx: Transaction) -> None:
        await self._signal(tx, event.case, Signal.HOLDER_SILENT)

    async def check_opinion(self, event: OpinionDue, tx: Transaction) -> None:
        def policy(state: StudentState, _: Case, at: Situation) -> Steps[None]:
            return response.settle_suspicion(state, at, harmless=False)

        with contextlib.suppress(records.NoSuchCase):
            await run_on_case(tx, await self.runner.staff.current(), event.case, policy)

    async def check_teacher(self, event: RelayDue, tx: Transaction) -> None:
        state = await load(tx)
        if state.case and state.talk.waiting:
            await self.runner.run(tx, state.case.account, state, partial(relay.check_teacher, event))

    async def _signal(self, tx: Transaction, number: str, signal: Signal) -> None:
        def policy(state: StudentState, case: Case, at: Situation) -> Steps[None]:
            if case.awaiting_since or signal is Signal.HOLDER_SILENT:  # Else it was answered meanwhile.
                yield from advance(state, at, signal)

        with contextlib.suppress(records.NoSuchCase):
            await run_on_case(tx, await self.runner.staff.current(), number, policy)

    async def _give_notice(self, account: str, tx: Transaction) -> None:
        if not (state := await load(tx)).onboarding.noticed:
            route = Route.PRIVATE if tx.cause.group else Route.CHAT
            await self.runner.run(tx, account, state, partial(give_notice, route=route))


async def release_listing(event: Listed, tx: Transaction) -> None:
    if listing := await tx.load(listing_key(event.cause)):
        tx.delete(listing_key(event.cause))
        if event.export:
            files = await records.files_of(tx.store, event.cause.person)
            listing.lines = (*listing.lines[:-1], *listings.talk_lines(files), *listing.lines[-1:])
        sends = [Send(page) for page in listings.gated_pages(listing)]
        outbox.post(tx, event.cause, listing.account, sends, Answered((event.cause.id,)))


async def measure_taking(event: CaseTaken, tx: Transaction) -> None:
    tx.after(partial(ACKNOWLEDGE_SECONDS.observe, event.seconds))


async def recall(event: Recalled, tx: Transaction) -> None:
    """A case keeps its words: a student in danger often withdraws them."""
    recent = await tx.load(recent_key(event.cause.person))
    if recent and (chat := recent.chats.get(event.cause.group)):
        for line in chat.tail:
            if line.ref == event.ref:
                bursts.withdraw(chat, line.id)
        chat.tail = [line for line in chat.tail if line.ref != event.ref]
        chat.earlier = [line for line in chat.earlier if line[0] != event.ref]
        tx.put(recent_key(event.cause.person), recent)
    tx.publish(event.model_copy(update={"screened": True}))


async def wait_for_typing(merging: Merging, event: Typing, tx: Transaction) -> None:
    cause = event.cause
    recent = await tx.load(recent_key(cause.person))
    chat = recent.chats.get(cause.group) if recent else None
    if recent and chat and (until := bursts.wait_for_typing(chat, cause.at, merging)):
        tx.put(recent_key(cause.person), recent)
        tx.publish(event.model_copy(update={"until": until}))


async def _erases_too_soon(tx: Transaction, incoming: IncomingMessage) -> bool:
    """A /忘记 that has overtaken a message, after a crash or between replicas, would take its hotline."""
    if commands.parse(incoming.fragment.text) != commands.Parsed(commands.Command.FORGET):
        return False
    cause, redis = tx.cause, tx.store.redis
    prefix = incoming_key(cause).name.removesuffix(cause.id)
    keys = map(str, await redis.zrangebyscore(index_key(cause.person), "(0", f"({cause.at}"))
    earlier = [key.removeprefix(prefix) for key in keys if key.startswith(prefix)]
    arrivals = await redis.zmscore(unscreened_key(cause.channel), earlier) if earlier else []
    return any(at and time.time() - at < FORGET_WAIT_SECONDS for at in arrivals)
