"""Each handler loads what an event is about, and hands it to a policy."""

from dataclasses import dataclass
from functools import partial
from typing import assert_never

import structlog

from owl_core import clock
from owl_core.contracts.channels import Address
from owl_core.contracts.commands import asks_to_forget
from owl_core.contracts.events import (
    Action,
    Delivered,
    DoubtDue,
    Drafted,
    JobDone,
    Listed,
    LookInDue,
    Outcome,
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
    erasing_key,
    incoming_key,
    job_key,
    listing_key,
    result_key,
    turn_key,
    unscreened_key,
)
from owl_core.store import Transaction
from owl_core.store.identity import Identities
from owl_safety import outbox, receipts
from owl_safety.cases import afterwards, hotline, store, unsent, upkeep
from owl_safety.cases.episode import StudentState, happen
from owl_safety.cases.events import CheckInFailed, Located, PageFailed
from owl_safety.context import Context
from owl_safety.effects import Plan, Situation, Steps
from owl_safety.inbound import erasure, relay, screening
from owl_safety.inbound.backlog import BacklogReader
from owl_safety.metrics import PAGES
from owl_safety.outbound import listings, release
from owl_safety.outbox import Answered, Send
from owl_safety.risk import doubts, reading
from owl_safety.risk.detector import Detector
from owl_safety.runner import Decision, PolicyRunner, load
from owl_safety.settings import Merging
from owl_safety.staff import binding, chat_commands
from owl_safety.student import bursts
from owl_safety.student.notice import give_notice
from owl_safety.student.state import onboarding_key, recent_key

log = structlog.get_logger()


@dataclass(frozen=True)
class Handlers:
    runner: PolicyRunner
    detector: Detector
    identities: Identities
    backlog: BacklogReader

    async def screen(self, event: Received, tx: Transaction) -> None:
        cause, runner = event.cause, self.runner
        state = await load(tx, incoming_key(cause), erasing_key(cause), unsent.key(cause.person))
        tx.command("ZREM", unscreened_key(cause.channel), cause.id)
        incoming = tx.get(incoming_key(cause))
        if (
            incoming
            and asks_to_forget(incoming.fragment.text)
            and await erasure.is_screening(tx.store, cause)
        ):
            await erasure.set_lines_aside(tx, state.recent)
            tx.schedule(f"forget:{cause.id}", clock.now() + erasure.RETRY_SECONDS, event)
            return
        answer = await self._answer_staff(tx, incoming) if incoming else None
        if incoming is None or answer is not None:
            sends = [Send(answer, priority=Priority.EPISODE)] if answer else []
            outbox.post(tx, cause, incoming.account if incoming else "", sends, Answered((cause.id,)))
            tx.publish(Screened(cause=cause, position=event.position, action=Action.SKIP))
            return
        if (erasing := tx.get(erasing_key(cause))) and cause.at < erasing.at and not incoming.hindrance:
            incoming = incoming.model_copy(update={"hindrance": "erasing"})
        plain = self.backlog.recall(incoming.fragment)
        finding = await reading.judge(self.detector, incoming.fragment, state, cause.at, plain)
        decision = await runner.run(
            tx, incoming.account, state, partial(screening.screen, event, incoming, finding)
        )
        if asks_to_forget(incoming.fragment.text):
            await erasure.cut_from_later(tx, state.recent)
        await self._send_unsent(tx, incoming.account, decision)
        action = next((each.action for each in decision.published(Screened)), "in_doubt")
        tx.after(lambda: log.info("screened", risk=finding.kind.level, reason=finding.reason, action=action))

    async def _send_unsent(self, tx: Transaction, account: str, decision: Decision) -> None:
        plan = Plan(tx, Situation(tx.cause, account, clock.now(), self.runner.settings))
        await hotline.send_unsent(plan, *decision)

    async def _answer_staff(self, tx: Transaction, incoming: IncomingMessage) -> str | None:
        cause, runner = tx.cause, self.runner
        if not cause.capabilities.verifies_accounts:
            return None
        sender = Address(cause.channel, incoming.account, cause.group)
        if answer := await binding.answer(tx, runner.limiter, sender, incoming.fragment.text):
            return answer
        request = chat_commands.StaffRequest(tx, runner.staffed(tx), runner.limits, self.identities, incoming)
        return await chat_commands.answer(request, sender)

    async def hear_opinion(self, event: JobDone, tx: Transaction) -> None:
        job, result = job_key(event.cause, event.job), result_key(event.cause, event.job)
        state = await load(tx, job, result, doubts.key(event.cause), unsent.key(event.cause.person))
        tx.delete(job)
        tx.delete(result)
        if event.purpose is Purpose.TRIAGE and (question := tx.get(job)):
            answer = found.text if (found := tx.get(result)) else ""
            policy = partial(screening.hear_opinion, question, answer, waiting := await doubts.load(tx))
            decision = await self.runner.run(tx, question.account, state, policy)
            if waiting:
                await self._send_unsent(tx, question.account, decision)

    async def settle_doubt(self, event: DoubtDue, tx: Transaction) -> None:
        state = await load(tx, doubts.key(event.cause), unsent.key(event.cause.person))
        if waiting := await doubts.load(tx):
            account, policy = waiting.doubt.account, partial(screening.settle, waiting, None)
            await self._send_unsent(tx, account, await self.runner.run(tx, account, state, policy))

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
        settings, failed = self.runner.settings, event.outcome is Outcome.FAILED
        match receipt := receipts.read(event):
            case receipts.HotlineReceipt():
                if account := await hotline.follow_receipt(event, receipt.hotline, tx):
                    await tx.store.transact(event.cause, partial(self._after_hotline, event, account))
            case receipts.PageReceipt():
                tx.after(PAGES.labels("qq", event.outcome).inc)
                if failed and receipt.case:
                    await upkeep.tell_case(tx, settings, receipt.case, PageFailed())
            case receipts.CheckInReceipt() if failed or upkeep.waits_for_visitor(event):
                await upkeep.tell_case(tx, settings, receipt.case, CheckInFailed())
            case receipts.RelayReceipt():
                if failed and (case := await tx.load(store.case_key(receipt.student))):
                    tx.publish(RelayDue(cause=case.cause.model_copy(update={"group": ""}), unreached=True))
            case receipts.TeacherReceipt():
                await upkeep.report_delivery(tx, settings, event, receipt)
            case receipts.NoticeReceipt():
                if failed and (onboarding := await tx.load(onboarding_key(event.cause.person))):
                    onboarding.noticed = False  # It then rides with her next reply.
                    tx.put(onboarding_key(event.cause.person), onboarding)
            case receipts.ReplyReceipt() | receipts.CheckInReceipt():
                pass  # A reply's receipt goes to memory.
            case _:
                assert_never(receipt)

    async def check_teacher(self, event: RelayDue, tx: Transaction) -> None:
        if (state := await load(tx)).case:
            await self.runner.run(tx, state.case.account, state, partial(relay.check_teacher, event))

    async def look_in(self, _: LookInDue, tx: Transaction) -> None:
        def policy(state: StudentState, context: Context) -> Steps[None]:
            if not context.limits.personal.blocked:
                yield from afterwards.look_in(state, state.case, context)

        if account := (state := await load(tx)).aftercare.account:
            await self.runner.run(tx, account, state, policy)

    async def _after_hotline(self, event: Delivered, account: str, tx: Transaction) -> None:
        """Its own commit, because an erasure would void these writes and the receipt with them."""

        def policy(state: StudentState, context: Context) -> Steps[None]:
            if context.cause.group:
                yield from happen(state, Located(unreachable=event.way == "group"), context)
            yield from give_notice(state, context, Route.PRIVATE if context.cause.group else Route.CHAT)

        await self.runner.run(tx, account, await load(tx), policy)


async def release_listing(event: Listed, tx: Transaction) -> None:
    if listing := await tx.load(listing_key(event.cause)):
        tx.delete(listing_key(event.cause))
        if event.export:
            cases = await store.cases_of(tx.store, event.cause.person)
            listing.lines = (*listing.lines[:-1], *listings.talk_lines(cases), *listing.lines[-1:])
        sends = [Send(page) for page in listings.gated_pages(listing)]
        outbox.post(tx, event.cause, listing.account, sends, Answered((event.cause.id,)))


async def recall(event: Recalled, tx: Transaction) -> None:
    """A case keeps its words: a student in danger often withdraws them."""
    recent, screened = (
        await tx.load(recent_key(event.cause.person)),
        event.model_copy(update={"screened": True}),
    )
    if recent and (chat := recent.chats.get(event.cause.group)):
        for line in chat.tail:
            if line.ref == event.ref:
                bursts.withdraw(chat, line.id)
                # Memory has yet to get a message that is in doubt, so it is told again afterwards.
                if line.id in chat.opinions and line.kind.level.is_crisis:
                    tx.schedule(f"recall:{line.id}", line.at + hotline.HOLD_SECONDS, screened)
        chat.tail = [line for line in chat.tail if line.ref != event.ref]
        chat.earlier = [line for line in chat.earlier if line[0] != event.ref]
        chat.alarmed = [line for line in chat.alarmed if line[0] != event.ref]
        tx.put(recent_key(event.cause.person), recent)
    tx.publish(screened)


async def wait_for_typing(merging: Merging, event: Typing, tx: Transaction) -> None:
    cause = event.cause
    recent = await tx.load(recent_key(cause.person))
    chat = recent.chats.get(cause.group) if recent else None
    if recent and chat and (until := bursts.wait_for_typing(chat, cause.at, merging)):
        tx.put(recent_key(cause.person), recent)
        tx.publish(event.model_copy(update={"until": until}))
