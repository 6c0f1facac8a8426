"""Telling staff: pages, words for one teacher, digests and alarms."""

import hashlib
import time
from datetime import timedelta
from typing import Any

from owl_core.clock import HOUR, MINUTE, beijing_date, beijing_time
from owl_core.contracts.channels import Address, capabilities
from owl_core.contracts.events import (
    Alarm,
    DigestDue,
    FollowUpDue,
    MessageKind,
    Origin,
    Outbound,
    Priority,
    WebhookDue,
    new_id,
)
from owl_core.contracts.payloads import LASTING, OutgoingMessage, outgoing_key
from owl_core.contracts.records import Key, Record
from owl_core.store import Transaction
from owl_safety.cases import duty, history, records
from owl_safety.cases.team import Staff
from owl_safety.lines import staff_name, staff_say
from owl_safety.outbox import hold, write_outgoing
from owl_safety.policy.case import Case
from owl_safety.policy.context import Situation
from owl_safety.policy.effects import Page, TellStaff
from owl_safety.settings import SafetySettings

ALARM_QUIET_SECONDS = 10 * MINUTE
MAX_DIGEST_LINES = 30


def address_of(signature: str) -> Address | None:
    """None for the console and the command line."""
    channel, _, account = signature.partition(":")
    return Address(channel, account) if capabilities(channel).verifies_accounts else None


def account(case: Case) -> str:
    return case.account if case.cause.capabilities.writes_first else "-"


def describe(case: Case) -> dict[str, str]:
    """The facts of a case that may appear anywhere."""
    kind = staff_say(f"kind_{case.kind}")
    channel = f"channel_{case.channel}"
    return {
        "number": case.number,
        "kind": staff_say("asked", kind=kind) if case.asked and case.kind.level.rank else kind,
        "time": f"{beijing_time(case.updated):%m-%d %H:%M}",
        "state": staff_say(f"state_{case.state}"),
        "channel": staff_say(channel if channel in staff_say else "channel_other"),
    }


def listing(cases: list[Case]) -> str:
    return "\n".join(staff_say("case_line", **describe(case)) for case in cases[:MAX_DIGEST_LINES])


def tell_staff(
    tx: Transaction, staff: list[Address], text: str, receipt: str = "-", **how: Any
) -> list[Outbound]:
    pages = [
        write_outgoing(
            tx,
            Origin(channel=to.channel),
            OutgoingMessage(account=to.account, text=text),
            MessageKind.PAGE,
            lasting=True,
            receipt=receipt,
            **how,
        )
        for to in staff
    ]
    for each in pages:
        tx.publish(each)
    return pages


def tell_one(tx: Transaction, effect: TellStaff) -> None:
    if (to := address_of(effect.to)) is None:
        return
    name, due = effect.held or ("", 0)
    outgoing = OutgoingMessage(account=to.account, text=effect.text)
    event = write_outgoing(
        tx, Origin(channel=to.channel), outgoing, MessageKind.RELAY, lasting=True, name=name
    )
    hold(tx, event, due) if due else tx.publish(event)


def show_words(tx: Transaction, signature: str, case: Case, text: str, receipt: str = "") -> bool:
    """Until it is sent it is kept as the student's, so that their erasure takes it."""
    if to := address_of(signature):
        cause, outgoing = Origin(channel=to.channel), OutgoingMessage(account=to.account, text=text)
        tx.publish(write_outgoing(tx, cause, outgoing, MessageKind.RELAY, about=case.person, receipt=receipt))
    return to is not None


def tell_by_webhook(tx: Transaction, settings: SafetySettings, text: str, *, backup: bool = False) -> None:
    if settings.backup_webhooks if backup else settings.webhooks:
        event = WebhookDue(cause=tx.cause.follow_up(), letter=LASTING + new_id(), backup=backup)
        tx.put(outgoing_key(event.cause, event.letter), OutgoingMessage(account="", text=text))
        tx.publish(event)


async def page(tx: Transaction, at: Situation, case: Case, effect: Page) -> None:
    settings, latest, facts = at.settings, effect.latest, describe(case)
    if latest.level.is_crisis and latest is not case.kind:  # Abuse must not hide behind a graver kind.
        facts["kind"] = staff_say("latest", kind=facts["kind"], latest=staff_say(f"kind_{latest}"))
    text = staff_say("page_held" if case.holder else effect.line, **facts, repeats=case.repeats)
    if effect.everyone:
        staff = settings.staff("backup", "on_call")
        tell_by_webhook(tx, settings, text, backup=True)
    else:
        staff = await duty.paged_first(tx.store, settings, at.now)
    staff = list(dict.fromkeys([*filter(None, [address_of(case.holder)]), *staff]))
    holder = staff_name(settings, case.holder)
    how = staff_say(
        "page_how_held" if holder else "page_how", number=case.number, account=account(case), name=holder
    )
    how += "\n" + staff_say("page_unreachable") if case.unreachable else ""
    receipt = "-" if effect.everyone else case.number
    tell_staff(tx, staff, f"{text}\n{how}", receipt=receipt, priority=Priority.of_alert(case.kind))
    tell_by_webhook(tx, settings, text)


async def remind(staff: Staff, event: FollowUpDue, tx: Transaction) -> None:
    """To whoever closed the case, or if that was not on QQ, to whoever is on duty."""
    if found := await history.find(tx.store, event.cause.person, event.case):
        account, past = found
        text = staff_say("follow_up", number=past.number, date=beijing_date(past.closed), account=account)
        closer, settings = address_of(past.by), await staff.current()
        tell_staff(tx, [closer] if closer else await duty.paged_first(tx.store, settings, time.time()), text)


def next_digest(hours: list[int], now: float) -> float:
    midnight = beijing_time(now).replace(hour=0, minute=0, second=0, microsecond=0)
    times = ((midnight + timedelta(days=day, hours=hour)).timestamp() for day in (0, 1) for hour in hours)
    return min(at for at in times if at > now)


def schedule_digest(tx: Transaction, settings: SafetySettings, now: float) -> None:
    tx.schedule("digest", next_digest(settings.digest_hours, now), DigestDue(cause=Origin()))


async def send_digest(staff: Staff, _: DigestDue, tx: Transaction) -> None:
    """Repeats at every digest hour for as long as a case waits."""
    if waiting := [case for case in await records.open_cases(tx.store) if case.state == "open"]:
        settings = await staff.current()
        text = staff_say("digest", count=len(waiting), cases=listing(waiting))
        tell_staff(tx, settings.staff("on_call"), text, priority=Priority.SPARE, expires=time.time() + HOUR)
        tell_by_webhook(tx, settings, text)
        schedule_digest(tx, settings, time.time())


async def sound_alarm(staff: Staff, event: Alarm, tx: Transaction) -> None:
    """The same words go out at most once in ten minutes, however many replicas raise them."""
    settings, facts = await staff.current(), dict(event.facts)
    for name, value in event.facts.items():
        if (wording := f"{name}_{value}") in staff_say:
            facts[name] = staff_say(wording)
    line = f"alarm_{event.name}"
    text = staff_say(line, **facts) if line in staff_say else staff_say("alarm", name=event.name, facts=facts)
    sounded = Key(
        f"owl:safety:alarm:{hashlib.sha256(text.encode()).hexdigest()[:16]}", Record, ALARM_QUIET_SECONDS
    )
    if await tx.load(sounded):
        return
    tx.put(sounded, Record())
    admins = settings.staff("admins") or settings.staff("on_call")
    about_students = "number" in facts or event.name == "case_flood"
    tell_staff(tx, settings.staff("on_call", "admins") if about_students else admins, text)
    tell_by_webhook(tx, settings, text)
