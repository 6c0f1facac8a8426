"""What staff do with a case, from QQ, the command line or the console. Every action is audited."""

import time

from owl_core.contracts.events import Erased, MessageKind, Origin, Route
from owl_core.contracts.payloads import OutgoingMessage
from owl_core.store import Transaction, erased_at
from owl_safety import audit
from owl_safety.cases import records
from owl_safety.cases.paging import backup_timer
from owl_safety.cases.records import ClosedCase, NoSuchCase
from owl_safety.lines import say
from owl_safety.outbox import write_outgoing
from owl_safety.policy.case import Case, CaseFile, Note
from owl_safety.policy.state import onboarding_key

MAX_TEXT_CHARS = 1000


class BadText(ValueError):
    pass


async def view(tx: Transaction, by: str, number: str) -> tuple[Case, CaseFile]:
    """Open or recently closed, with the student's words and the contact on file."""
    try:
        case, file = await records.load_open(tx, number)
    except NoSuchCase:
        closed = [each for each in await records.closed_cases(tx.store) if each.case.number == number]
        if not closed:
            raise
        case, file = closed[0].case, closed[0].file
    if onboarding := await tx.store.read(onboarding_key(case.person)):
        case.contact = onboarding.consent.contact or case.contact
    audit.record(tx, by, "case.view", number)
    return case, file


async def acknowledge(tx: Transaction, by: str, number: str) -> None:
    case, _ = await records.load_open(tx, number)
    _take(tx, by, case)
    records.save(tx, case)
    audit.record(tx, by, "case.acknowledge", number)


async def note(tx: Transaction, by: str, number: str, text: str) -> None:
    case, file = await records.load_open(tx, number)
    file.notes.append(Note(at=time.time(), by=by, text=_checked(text)))
    records.save(tx, case, file)
    audit.record(tx, by, "case.note", number)


async def write(tx: Transaction, by: str, number: str, text: str) -> None:
    """Sends the student a private message labelled as a person's. Writing also acknowledges."""
    case, file = await records.load_open(tx, number)
    file.notes.append(Note(at=time.time(), by=by, text=_checked(text), sent=True))
    _take(tx, by, case)
    records.save(tx, case, file)
    outgoing = OutgoingMessage(account=case.account, text=say("from_person", text=text.strip()))
    tx.publish(
        write_outgoing(tx, case.cause, outgoing, MessageKind.HUMAN, route=Route.PRIVATE, receipt=number)
    )
    audit.record(tx, by, "case.write", number)


async def close(tx: Transaction, by: str, number: str) -> None:
    case, file = await records.load_open(tx, number)
    tx.delete(records.case_key(case.person))
    tx.delete(records.file_key(case.person))
    tx.command("HDEL", records.OPEN, number)
    tx.cancel(backup_timer(case.number))
    audit.record(tx, by, "case.close", number)
    if await erased_at(tx.store, case.person) >= case.opened:
        # The student asked to be forgotten, and only an open case was excepted.
        tx.publish(Erased(cause=Origin()))
        return
    case.state, case.handler, case.updated = "closed", by, time.time()
    tx.put(records.closed_key(case.person, number), ClosedCase(case=case, file=file))
    tx.command("ZADD", records.CLOSED, case.updated, f"{case.person}.{number}")
    tx.command("ZREMRANGEBYRANK", records.CLOSED, 0, -records.MAX_CLOSED_LISTED - 1)
    tx.expire(records.CLOSED, records.CLOSED_SECONDS)


def _take(tx: Transaction, by: str, case: Case) -> None:
    case.state, case.handler, case.awaiting_since = "acknowledged", by, 0
    tx.cancel(backup_timer(case.number))


def _checked(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_TEXT_CHARS:
        raise BadText(f"The text must be 1 to {MAX_TEXT_CHARS} characters long.")
    return text.strip()
