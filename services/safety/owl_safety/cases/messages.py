"""Messages to staff, and how a case and a student's words are put in them."""

import unicodedata
from dataclasses import dataclass
from typing import Any

from owl_core.clock import beijing_time
from owl_core.contracts.channels import Address, capabilities
from owl_core.contracts.events import MessageKind, Origin, Outbound, Priority, WebhookDue, new_id
from owl_core.contracts.payloads import LASTING, OutgoingMessage, outgoing_key
from owl_core.store import Transaction
from owl_safety import audit
from owl_safety.cases import rota
from owl_safety.cases.case import Case
from owl_safety.effects import Plan
from owl_safety.lines import staff_say
from owl_safety.outbox import held_timer, write_outgoing
from owl_safety.receipts import PageReceipt, RelayReceipt
from owl_safety.settings import SafetySettings

MAX_LISTED = 30
# Our brackets begin every header and page. The four blanks are letters or symbols that show as spaces.
_DISGUISES = str.maketrans("【】\u115f\u1160\u3164\u2800", "[]    ")


@dataclass(frozen=True)
class Page:
    number: str
    text: str
    """All that a webhook is told."""
    how: str
    """The student's account and the commands, for QQ."""
    priority: Priority
    holder: str = ""
    everyone: bool = False
    """Otherwise it goes to whoever is on duty."""

    async def apply(self, plan: Plan) -> None:
        tx, settings = plan.tx, plan.at.settings
        if not plan.at.cause.capabilities.has_students:
            return  # Someone who is trying her out sees how an episode goes, and nobody is told.
        if self.everyone:
            staff = settings.staff("backup", "on_call")
            tell_by_webhook(tx, settings, self.text, backup=True)
        else:
            staff = await rota.paged_first(tx.store, settings, plan.at.now)
        staff = list(dict.fromkeys([*filter(None, [address_of(self.holder)]), *staff]))
        case = "" if self.everyone else self.number  # When a page to everyone fails, nobody is left to try.
        tell_staff(tx, staff, f"{self.text}\n{self.how}", case, priority=self.priority)
        tell_by_webhook(tx, settings, self.text)


@dataclass(frozen=True)
class TellTeacher:
    """Fixed text for one teacher, by their signature. Someone at the console reads the case instead."""

    to: str
    text: str
    name: str = ""
    due: float = 0
    """When it goes, unless it is withdrawn by its name first. 0 is at once."""

    async def apply(self, plan: Plan) -> None:
        if to := address_of(self.to):
            cause, outgoing = Origin(channel=to.channel), OutgoingMessage(account=to.account, text=self.text)
            event = write_outgoing(plan.tx, cause, outgoing, MessageKind.RELAY, lasting=True, name=self.name)
            if self.due:
                plan.tx.schedule(held_timer(self.name), self.due, event)
            else:
                plan.tx.publish(event)


@dataclass(frozen=True)
class Relay:
    """A student's message, for the teacher who holds their case."""

    to: str
    number: str
    text: str

    async def apply(self, plan: Plan) -> None:
        student, text = plan.at.cause.person, relay_header(self.number) + one_line(self.text)
        if to := address_of(self.to):
            show_words(plan.tx, to, student, text, RelayReceipt(student))
            audit.record(plan.tx, self.to, "case.relay", self.number)


def address_of(signature: str) -> Address | None:
    """None for the console and the command line."""
    channel, _, account = signature.partition(":")
    return Address(channel, account) if capabilities(channel).verifies_accounts else None


def tell_staff(
    tx: Transaction, staff: list[Address], text: str, case: str = "", **how: Any
) -> list[Outbound]:
    pages = [
        write_outgoing(
            tx,
            Origin(channel=to.channel),
            OutgoingMessage(account=to.account, text=text),
            MessageKind.PAGE,
            lasting=True,
            receipt=PageReceipt(case),
            **how,
        )
        for to in staff
    ]
    for each in pages:
        tx.publish(each)
    return pages


def show_words(
    tx: Transaction, to: Address, student: str, text: str, receipt: RelayReceipt | None = None
) -> None:
    """Until it is sent the message is stored as the student's, so that their erasure takes it."""
    cause, outgoing = Origin(channel=to.channel), OutgoingMessage(account=to.account, text=text)
    tx.publish(write_outgoing(tx, cause, outgoing, MessageKind.RELAY, about=student, receipt=receipt))


def tell_by_webhook(tx: Transaction, settings: SafetySettings, text: str, *, backup: bool = False) -> None:
    if settings.backup_webhooks if backup else settings.webhooks:
        event = WebhookDue(cause=tx.cause.follow_up(), letter=LASTING + new_id(), backup=backup)
        tx.put(outgoing_key(event.cause, event.letter), OutgoingMessage(account="", text=text))
        tx.publish(event)


def relay_header(number: str) -> str:
    """Begins a relayed message, so that a teacher who quotes it is known to answer this student."""
    return staff_say("relay_header", number=number)


def one_line(text: str) -> str:
    """Text that staff did not write, made unable to pass for a header, a page or a line of its own."""
    plain = text.translate(_DISGUISES)
    visible = (" " if unicodedata.category(char) in ("Cc", "Cf") else char for char in plain)
    return " ".join("".join(visible).split())


def account(case: Case) -> str:
    return case.account if case.cause.capabilities.writes_first else staff_say("no_account")


def describe(case: Case) -> dict[str, str]:
    """The facts of a case that may appear anywhere."""
    kind = staff_say(f"kind_{case.kind}")
    if case.appointment and not case.asked:
        kind = staff_say("with_appointment" if case.kind.level.rank else "appointment", kind=kind)
    channel = f"channel_{case.channel}"
    return {
        "number": case.number,
        "kind": staff_say("asked", kind=kind) if case.asked and case.kind.level.rank else kind,
        "urgency": staff_say(f"urgency_{case.urgency}"),
        "time": f"{beijing_time(case.updated):%m-%d %H:%M}",
        "state": staff_say(f"state_{case.state}"),
        "channel": staff_say(channel if channel in staff_say else "channel_other"),
    }


def listing(cases: list[Case]) -> str:
    lines = []
    for case in cases[:MAX_LISTED]:
        line = staff_say("case_line", **describe(case))
        if case.friend_safe and not case.ringing:
            line = staff_say("case_friend_safe", line=line)
        elif case.reached_at:
            line = staff_say("case_reached", line=line)
        lines.append(staff_say("case_waiting", line=line) if case.holder and case.needs_us else line)
    more = [staff_say("cases_more", count=len(cases) - MAX_LISTED)] if len(cases) > MAX_LISTED else []
    return "\n".join(lines + more)
