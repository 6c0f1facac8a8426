"""Opening a student's case, or adding to the one that is open."""

from owl_core.clock import MINUTE
from owl_core.contracts.levels import Kind, Level
from owl_core.files.wording import shorten
from owl_safety.cases import paging, records
from owl_safety.cases.records import Case, CaseFile, Trigger
from owl_safety.policy.state import REPEAT_SECONDS
from owl_safety.policy.visit import Visit

MAX_TRIGGER_CHARS = 1000
TRIAL = "trial"
"""The console's try-it page: nobody there is a student."""


async def report(
    visit: Visit, kind: Kind, reason: str, text: str, *, asked: bool = False, flooding: bool = False
) -> bool:
    """Returns whether someone is being paged. A flood adds no page to a fresh one that is unanswered."""
    tx, person, now = visit.tx, visit.cause.person, visit.now
    if visit.cause.channel_kind == TRIAL:
        return False
    await tx.fetch(records.case_key(person), records.file_key(person))
    known = tx.get(records.case_key(person))
    case = known or Case(
        number=await records.unused_number(tx.store),
        person=person,
        channel=visit.cause.channel,
        account=visit.account,
        opened=now,
        updated=now,
    )
    rose = known is not None and kind.level.rank > case.kind.level.rank
    graver = kind.urgency > case.kind.urgency or (case.kind, kind) == (Kind.SELF_HARM, Kind.SUICIDE)
    if graver:
        case.kind = kind
    case.channel, case.updated, case.asked = visit.cause.channel, now, case.asked or asked
    case.group = visit.cause.group or case.group
    case.contact = visit.onboarding.consent.contact or case.contact
    file = tx.get(records.file_key(person)) or CaseFile()
    file.triggers.append(Trigger(at=now, kind=kind, reason=reason, text=shorten(text, MAX_TRIGGER_CHARS)))

    asked_anew = asked and (visit.activity.first_in(MINUTE, "sos", now) or not case.awaiting_since)
    urgent = kind.level is Level.CRITICAL or kind.is_abuse or rose or asked_anew
    just_paged = case.awaiting_since and now - visit.activity.paged_at < REPEAT_SECONDS
    if not urgent:
        case.state = "open"
        paging.schedule_digest(tx, visit.settings, now)
    elif graver or not (flooding and just_paged):
        visit.activity.paged_at = now
        paging.page(tx, visit.settings, case, now, latest=kind)
    records.save(tx, case, file)
    return (urgent or asked) and visit.settings.someone_on_call
