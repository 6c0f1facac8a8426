"""What safety does to cases by itself: when a timer fires, a receipt comes or a holder leaves the staff."""

import contextlib
from functools import partial

from owl_core import clock
from owl_core.contracts.events import (
    CaseTaken,
    Delivered,
    HolderDue,
    OpinionDue,
    Origin,
    Outcome,
    PageDue,
    StaffLeft,
    WatchDue,
)
from owl_core.store import Store, Transaction
from owl_safety.cases import desk, hotline, record_keeping, store, team
from owl_safety.cases.episode import StudentState, check_holder, happen, holder_has_left
from owl_safety.cases.events import CaseEvent, HolderLeft, NoSuchCase, Reported
from owl_safety.cases.file import Delivery
from owl_safety.effects import Plan, Situation, Steps
from owl_safety.metrics import ACKNOWLEDGE_SECONDS, CASES, OLDEST_HOTLINE
from owl_safety.receipts import TeacherReceipt
from owl_safety.settings import SafetySettings


async def tell_case(tx: Transaction, settings: SafetySettings, number: str, event: CaseEvent) -> bool:
    """False if the case has been closed or has gone, as it may have while the event was on its way."""

    def policy(state: StudentState, at: Situation) -> Steps[None]:
        yield from check_holder(state, at)
        yield from happen(state, event, at)

    with contextlib.suppress(NoSuchCase):
        await desk.run(tx, await team.current(tx.store, settings), number, policy)
        return True
    return False


async def follow_timer(
    settings: SafetySettings, event: PageDue | HolderDue | WatchDue | OpinionDue, tx: Transaction
) -> None:
    await tell_case(tx, settings, event.case, event)


async def report_delivery(
    tx: Transaction, settings: SafetySettings, event: Delivered, receipt: TeacherReceipt
) -> None:
    reported = Reported(receipt, _delivery(event), event.way)
    if not await tell_case(tx, settings, receipt.case, reported):
        for effect in record_keeping.tell_writer(reported):
            await effect.apply(Plan(tx, Situation(event.cause, "", clock.now(), settings)))


def waits_for_visitor(event: Delivered) -> bool:
    """It is stored for a web page that is not open."""
    return event.outcome is Outcome.UNKNOWN and not event.cause.capabilities.writes_first


def _delivery(event: Delivered) -> Delivery:
    if event.outcome is Outcome.UNKNOWN:
        return "unconfirmed" if event.cause.capabilities.writes_first and event.way != "held" else "waiting"
    return "sent" if event.outcome is Outcome.SENT else "failed"


async def release_cases(settings: SafetySettings, event: StaffLeft, tx: Transaction) -> None:
    """Each case has its own commit, since a login may have held many."""
    for case in await store.open_cases(tx.store):
        if case.holder == event.signature:
            await _release(tx.store, settings, case.number, event.signature)


async def _release(redis: Store, settings: SafetySettings, number: str, holder: str) -> None:
    await redis.transact(
        Origin(), partial(tell_case, settings=settings, number=number, event=HolderLeft(holder))
    )


async def measure_taking(event: CaseTaken, tx: Transaction) -> None:
    tx.after(partial(ACKNOWLEDGE_SECONDS.observe, event.seconds))


async def sweep(redis: Store, settings: SafetySettings) -> None:
    """Sets the gauges, and finds the cases of anyone who has been taken off the staff, in whatever way."""
    OLDEST_HOTLINE.set(await hotline.oldest_owed_seconds(redis))
    cases = await store.sweep(redis)
    for state in ("open", "acknowledged"):
        CASES.labels(state).set(sum(case.state == state for case in cases))
    if held := [case for case in cases if case.holder]:
        staffed = await team.current(redis, settings)
        for case in held:
            if holder_has_left(case, staffed):
                await _release(redis, settings, case.number, case.holder)
