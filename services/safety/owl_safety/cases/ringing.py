"""Sounding teachers' phones for a case that cannot wait. A ring holds the case's number and nothing else."""

from dataclasses import dataclass
from enum import IntEnum
from functools import partial

import structlog
from pydantic import SecretStr

from owl_core import clock
from owl_core.clock import DAY, MINUTE, beijing_time
from owl_core.contracts.events import Alarm, Origin, RingDue
from owl_core.store import Store, Transaction
from owl_safety.cases import phones, rota, store, team
from owl_safety.cases.case import Holding
from owl_safety.cases.phones import SHARED, PhoneState, RingHistory, Rung, history_key
from owl_safety.effects import Plan
from owl_safety.lines import staff_say
from owl_safety.metrics import RINGS
from owl_safety.pagers import aliyun
from owl_safety.pagers.aliyun import Attempt
from owl_safety.pagers.ring_providers import Caps, Provider, RingAddress
from owl_safety.pagers.webhooks import Sender
from owl_safety.settings import SafetySettings

MAX_ATTEMPTS = 3
RETRY_SECONDS = 15
TEST_NUMBER = "000000"

log = structlog.get_logger()


class Circle(IntEnum):
    """Each includes those before it."""

    HOLDER = 0
    ON_DUTY = 1
    ON_CALL = 2
    BACKUPS = 3


@dataclass(frozen=True)
class Ring:
    number: str
    circle: Circle
    holder: str = ""
    """A signature, from QQ or the console."""
    repeat: bool = False
    """Nothing is new, so a phone whose provider has caps may sit this one out."""

    async def apply(self, plan: Plan) -> None:
        if plan.at.cause.capabilities.has_students:
            ring = RingDue(
                cause=plan.tx.cause.follow_up().model_copy(update={"at": plan.at.now}),
                case=self.number,
                circle=self.circle,
                holder=self.holder,
                repeat=self.repeat,
            )
            plan.tx.publish(ring)


async def deliver(settings: SafetySettings, sender: Sender, event: RingDue, tx: Transaction) -> None:
    settings = await team.current(tx.store, settings)
    if not await _still_wanted(tx.store, event):
        return
    if not event.phone:
        if not await _ring_circle(tx, settings, event):
            tx.after(RINGS.labels("nobody", "failed").inc)
        return
    if (address := await phones.address(tx.store, settings, event.phone)) is None:
        return  # It has been removed meanwhile.
    # The count and the outcome have commits of their own, since a conflict would otherwise ring twice.
    if address.caps and (due := await tx.store.transact(Origin(), partial(_count, address.caps, event))):
        tx.after(RINGS.labels(address.provider, "held").inc)
        if not event.repeat:
            tx.schedule(_timer(event), due, event)
        return
    attempt = await _sound(settings, sender, address, event.case)
    await tx.store.transact(Origin(), partial(_record, event, attempt))
    tx.after(RINGS.labels(address.provider, "failed" if attempt.problem else "sent").inc)
    if attempt.problem:
        log.warning("ring_failed", provider=address.provider, attempt=event.attempt, problem=attempt.problem)
        if event.case:
            await _after_failure(tx, settings, event)


async def _still_wanted(redis: Store, event: RingDue) -> bool:
    """A ring that had to wait is dropped once a teacher has done anything about its case."""
    if not event.case:
        return clock.now() < event.cause.at + phones.TEST_SECONDS
    case = await redis.read(store.case_key(await store.person_of(redis, event.case)))
    if case is None or case.number != event.case or (case.friend_safe and not case.ringing):
        return False
    return not (isinstance(case.phase, Holding) and case.phase.acted_at > event.cause.at)


async def _ring_circle(tx: Transaction, settings: SafetySettings, event: RingDue) -> bool:
    """Widens the circle until a teacher's phone in it is not known to be failing. False if there is none."""
    known = [each for each in await phones.states(tx.store, settings) if each.phone.owner != SHARED]
    on_duty = (await rota.read(tx.store)).people(settings, clock.now())
    on_call = [each.signature for each in settings.staff("on_call")]
    backups = [each.signature for each in settings.staff("backup")]
    # A console login has no role, so it counts as on call unless it is a backup's.
    on_call += [
        owner
        for owner in (each.phone.owner for each in known)
        if not any(phones.same_person(settings, owner, backup) for backup in backups)
    ]
    circles = {
        Circle.HOLDER: [event.holder],
        Circle.ON_DUTY: [each.signature for each in on_duty] or on_call,
        Circle.ON_CALL: on_call,
        Circle.BACKUPS: backups,
    }
    chosen: list[PhoneState] = []
    for circle, people in circles.items():
        chosen += [
            each for each in known for who in people if phones.same_person(settings, who, each.phone.owner)
        ]
        if circle >= event.circle and not all(each.history.problem for each in chosen):
            break
    wanted = dict.fromkeys([*phones.shared(settings), *(each.phone.id for each in chosen)])
    rung = tuple(dict.fromkeys([*event.rung, *wanted]))
    for phone in rung[len(event.rung) :]:
        tx.publish(event.model_copy(update={"phone": phone, "rung": rung, "attempt": 1}))
    return bool(rung)


async def _count(caps: Caps, event: RingDue, tx: Transaction) -> float:
    """Counts the ring against the phone's caps, or returns when it could be."""
    history, now = await tx.load(history_key(event.phone)) or RingHistory(), clock.now()
    history.rings = [each for each in history.rings if now - DAY - MINUTE < each.at]
    if any(each.id == _attempt_id(event) for each in history.rings):
        return 0  # A process died while it was ringing, and a ring is better doubled than lost.
    new_case = bool(event.case) and all(each.case != event.case for each in history.rings)
    due = caps.next_ring([each.at for each in history.rings], new_case=new_case, repeat=event.repeat)
    if now < due:
        return due
    history.rings.append(Rung(id=_attempt_id(event), at=now, case=event.case))
    tx.put(history_key(event.phone), history)
    return 0


async def _sound(settings: SafetySettings, sender: Sender, address: RingAddress, case: str) -> Attempt:
    if address.provider is Provider.TELEPHONE:
        return await aliyun.call(settings, address.url.removeprefix("tel:"), case or TEST_NUMBER)
    # PushPlus speaks only the title, and drops a text that it has sent three times within the hour.
    line, shown = "ring" if case else "ring_test", f"{beijing_time(clock.now()):%H:%M:%S}"
    title, text = staff_say(f"{line}_title", number=case), staff_say(line, number=case, time=shown)
    return Attempt(await sender.send(SecretStr(address.url), text, title))


async def _record(event: RingDue, attempt: Attempt, tx: Transaction) -> None:
    history = await tx.load(history_key(event.phone)) or RingHistory()
    history.tried_at, history.problem = clock.now(), attempt.problem
    if not (event.case or attempt.problem):
        history.tested_at = history.tried_at
    if not attempt.counted:
        history.rings = [each for each in history.rings if each.id != _attempt_id(event)]
    tx.put(history_key(event.phone), history)


async def _after_failure(tx: Transaction, settings: SafetySettings, event: RingDue) -> None:
    if event.attempt < MAX_ATTEMPTS:
        again = event.model_copy(update={"attempt": event.attempt + 1})
        tx.schedule(_timer(event), clock.now() + RETRY_SECONDS * event.attempt, again)
    if event.attempt == 1:
        await _ring_circle(tx, settings, event)
        if not event.repeat:
            tx.publish(Alarm(cause=event.cause, name="ring_failed", facts={"number": event.case}))


def _timer(event: RingDue) -> str:
    return f"ring:{event.case}:{event.phone}:{'repeat' if event.repeat else 'news'}"


def _attempt_id(event: RingDue) -> str:
    return f"{event.cause.id}.{event.attempt}"
