"""What staff are told without a student's message behind it: digests, follow-up reminders and alarms."""

import hashlib

from owl_core import clock
from owl_core.clock import DAY, HOUR, MINUTE, beijing_date
from owl_core.contracts.events import Alarm, DigestDue, FollowUpDue, Priority
from owl_core.contracts.records import Key, Record
from owl_core.store import Transaction
from owl_safety.cases import history, rota, team
from owl_safety.cases.messages import address_of, listing, tell_by_webhook, tell_staff
from owl_safety.cases.paging import next_digest
from owl_safety.cases.store import open_cases
from owl_safety.lines import staff_say
from owl_safety.settings import SafetySettings

ALARMS = "owl:safety:alarm:"
ALARM_QUIET_SECONDS = 10 * MINUTE


async def remind(settings: SafetySettings, event: FollowUpDue, tx: Transaction) -> None:
    """To whoever set the date, or if they are not among the staff on QQ, to whoever is on duty."""
    if found := await history.find(tx.store, event.cause.person, event.case):
        (account, past), settings = found, await team.current(tx.store, settings)
        text = staff_say("follow_up", number=past.number, date=beijing_date(past.closed), account=account)
        asker = [each for each in settings.staff("on_call", "backup") if each == address_of(past.by)]
        tell_staff(tx, asker or await rota.paged_first(tx.store, settings, clock.now()), text)


async def send_digest(settings: SafetySettings, event: DigestDue, tx: Transaction) -> None:
    """Repeats at every digest hour for as long as a case waits."""
    if waiting := [case for case in await open_cases(tx.store) if case.state == "open"]:
        settings, now = await team.current(tx.store, settings), clock.now()
        text = staff_say("digest", count=len(waiting), cases=listing(waiting))
        tell_staff(tx, settings.staff("on_call"), text, priority=Priority.SPARE, expires=now + HOUR)
        tell_by_webhook(tx, settings, text)
        tx.schedule(
            "digest", next_digest(settings.digest_hours, now), DigestDue(cause=event.cause.follow_up())
        )


async def sound_alarm(settings: SafetySettings, event: Alarm, tx: Transaction) -> None:
    """The same words go out at most once in ten minutes, however many replicas raise them."""
    settings, facts = await team.current(tx.store, settings), dict(event.facts)
    for name, value in event.facts.items():
        if (wording := f"{name}_{value}") in staff_say:
            facts[name] = staff_say(wording)
    if "minutes" in facts:
        facts["span"] = _span(float(facts["minutes"]) * MINUTE)
    line = f"alarm_{event.name}"
    text = staff_say(line, **facts) if line in staff_say else staff_say("alarm", name=event.name, facts=facts)
    sounded = Key(ALARMS + hashlib.sha256(text.encode()).hexdigest()[:16], Record, ALARM_QUIET_SECONDS)
    if await tx.load(sounded):
        return
    tx.put(sounded, Record())
    admins = settings.staff("admins") or settings.staff("on_call")
    priority = Priority.LIFE if event.name == "flood" else None  # Or it would wait behind that flood.
    about_students = "number" in facts or event.name in ("flood", "case_flood", "redis_lost")
    tell_staff(tx, settings.staff("on_call", "admins") if about_students else admins, text, priority=priority)
    tell_by_webhook(tx, settings, text)


def _span(seconds: float) -> str:
    """In the largest unit of which there are at least two."""
    units = ((DAY, "span_days"), (HOUR, "span_hours"))
    unit, line = next((each for each in units if seconds >= 2 * each[0]), (MINUTE, "span_minutes"))
    return staff_say(line, count=round(seconds / unit))
