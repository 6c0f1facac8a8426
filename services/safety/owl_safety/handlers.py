"""Each handler loads what an event is about, and hands it to a policy."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import structlog

from owl_core.contracts.events import (
    Action,
    Alarm,
    Delivered,
    Drafted,
    Event,
    JobDone,
    Listed,
    MessageKind,
    Origin,
    Outcome,
    Recalled,
    Received,
    Route,
    Screened,
    Urgency,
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
from owl_core.store import Store, Transaction
from owl_core.store.identity import Identities
from owl_safety import outbox
from owl_safety.cases import paging
from owl_safety.inbound import commands, screening, staff_commands
from owl_safety.metrics import PAGES
from owl_safety.outbound import hotline, release
from owl_safety.policy import bursts
from owl_safety.policy.effects import Answered, Send
from owl_safety.policy.manner import give_notice
from owl_safety.policy.state import onboarding_key, recent_key
from owl_safety.risk import opinion, reading
from owl_safety.risk.detector import Detector
from owl_safety.runner import PolicyRunner, load

FORGET_RETRY_SECONDS = 0.25
FORGET_WAIT_SECONDS = 25

log = structlog.get_logger()


@dataclass(frozen=True)
class Handlers:
    runner: PolicyRunner
    detector: Detector
    identities: Identities

    async def screen(self, event: Received, tx: Transaction) -> None:
        cause, runner = event.cause, self.runner
        state = await load(tx, incoming_key(cause))
        tx.command("ZREM", unscreened_key(cause.channel), cause.id)
        incoming = tx.get(incoming_key(cause))
        if incoming and await _erases_too_soon(tx, incoming):
            tx.schedule(f"forget:{cause.id}", time.time() + FORGET_RETRY_SECONDS, event)
            return
        staff = (
            staff_commands.StaffRequest(tx, runner.settings, runner.limits, self.identities, incoming)
            if incoming
            else None
        )
        answer = staff and await staff_commands.answer(staff)
        if incoming is None or answer:
            sends = [Send(answer, urgency=Urgency.EPISODE)] if answer else []
            outbox.post(tx, incoming.account if incoming else "", sends, Answered((cause.id,)))
            tx.publish(Screened(cause=cause, position=event.position, action=Action.SKIP))
            return
        finding = await reading.judge(self.detector, incoming.fragment, state.chat, cause.at)
        decision = await runner.run(
            tx, incoming.account, state, partial(screening.screen, event, incoming, finding)
        )
        (screened,) = decision.published(Screened)
        tx.after(
            lambda: log.info(
                "screened", risk=finding.kind.level, reason=finding.reason, action=screened.action
            )
        )

    async def in_danger(self, store: Store, queued: Sequence[Event]) -> set[str]:
        """Who should pass a backlog. The detector alone costs a small part of what screening does."""
        keys = tuple(incoming_key(event.cause) for event in queued if isinstance(event, Received))
        tx = Transaction(store, Origin())
        await tx.fetch(peek=keys)
        return {
            key.person
            for key in keys
            if (incoming := tx.get(key))
            and (await reading.assess(self.detector, incoming.fragment.text)).kind.level.is_crisis
        }

    async def hear_opinion(self, event: JobDone, tx: Transaction) -> None:
        job, result = job_key(event.cause, event.job), result_key(event.cause, event.job)
        state = await load(tx, job, result)
        tx.delete(job)
        tx.delete(result)
        if question := tx.get(job):
            answer = found.text if (found := tx.get(result)) else ""
            await self.runner.run(tx, question.account, state, partial(opinion.hear, question, answer))

    async def release_draft(self, event: Drafted, tx: Transaction) -> None:
        turn_at, draft_at = turn_key(event.cause, event.turn), draft_key(event.cause, event.draft)
        state = await load(tx, turn_at, draft_at)
        turn, draft = tx.get(turn_at), tx.get(draft_at)
        if turn is None or draft is None:  # Superseded, reset, erased or already answered.
            tx.delete(draft_at)
            return
        unread = draft.seen and not event.stopped  # A redo shows the same pictures.
        pictures = await reading.assess(self.detector, draft.seen) if unread else None
        await self.runner.run(tx, turn.account, state, partial(release.release, event, turn, draft, pictures))

    async def follow_receipt(self, event: Delivered, tx: Transaction) -> None:
        if event.kind is MessageKind.HOTLINE:
            if account := await hotline.follow_receipt(event, tx):
                await tx.store.transact(event.cause, partial(self._give_notice, account))
        elif event.kind is MessageKind.PAGE:
            tx.after(PAGES.labels("qq", event.outcome).inc)
            if event.outcome is Outcome.FAILED:
                tx.hasten(paging.backup_timer(event.receipt))
        elif event.kind is MessageKind.NOTICE:
            if event.outcome is Outcome.FAILED and (
                onboarding := await tx.load(onboarding_key(event.cause.person))
            ):
                onboarding.noticed = False  # It then rides with her next reply.
                tx.put(onboarding_key(event.cause.person), onboarding)
        elif event.outcome is not Outcome.SENT:
            tx.publish(Alarm(cause=Origin(), name="message_undelivered", facts={"number": event.receipt}))

    async def _give_notice(self, account: str, tx: Transaction) -> None:
        if not (state := await load(tx)).onboarding.noticed:
            route = Route.PRIVATE if tx.cause.group else Route.CHAT
            await self.runner.run(tx, account, state, partial(give_notice, route=route))


async def release_listing(event: Listed, tx: Transaction) -> None:
    if listing := await tx.load(listing_key(event.cause)):
        tx.delete(listing_key(event.cause))
        sends = [Send(page) for page in release.gated_pages(listing)]
        outbox.post(tx, listing.account, sends, Answered((event.cause.id,)))


async def recall(event: Recalled, tx: Transaction) -> None:
    """A case keeps its words: a student in danger often withdraws them."""
    recent = await tx.load(recent_key(event.cause.person))
    if recent and (chat := recent.chats.get(event.cause.group)):
        for line in chat.tail:
            if line.ref == event.ref:
                bursts.withdraw(chat, line.id)
        chat.tail = [line for line in chat.tail if line.ref != event.ref]
        tx.put(recent_key(event.cause.person), recent)
    tx.publish(event.model_copy(update={"screened": True}))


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
