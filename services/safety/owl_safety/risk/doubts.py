"""A finding that the second opinion may lower waits for it, no longer than the hotline would wait for her.

Her turn, the case and the page all wait, so each is made once, from the settled finding. The wait is a timer
in Redis, and the hotline stands by on another, which any service fires: it goes even if safety has died.
"""

from typing import NamedTuple

from owl_core.contracts.events import DoubtDue, Handling, Origin, Position
from owl_core.contracts.levels import Kind, Urgency
from owl_core.contracts.payloads import PAYLOAD_TTL, Fragment, IncomingMessage, incoming_key
from owl_core.contracts.records import Key, Record, personal_key
from owl_core.store import Transaction
from owl_safety.cases import hotline
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import BUILDING, Evidence
from owl_safety.context import Context
from owl_safety.effects import Cancel, Put, Steps, Timer
from owl_safety.risk.opinion import MAX_READ_CHARS
from owl_safety.text import intents

WAIT_SECONDS = 4.0
"""From the message's arrival, and short of hotline.HOLD_SECONDS by what settling a doubt takes."""


class Doubt(Record):
    account: str
    kind: Kind
    urgency: Urgency
    reason: str
    text: str
    unsure: bool
    excused: Kind
    position: Position
    care: Handling
    """How the turn is handled if the finding stands."""

    @property
    def finding(self) -> Evidence:
        found = Evidence(self.kind, self.reason, self.text, unsure=self.unsure, excused=self.excused)
        return found._replace(stated=self.urgency)


class Waiting(NamedTuple):
    doubt: Doubt
    incoming: IncomingMessage


def key(cause: Origin) -> Key[Doubt]:
    return personal_key(cause.person, f"doubt:{cause.id}", Doubt, PAYLOAD_TTL, dated=True)


async def load(tx: Transaction) -> Waiting | None:
    """The doubt about the cause's message, if its key has been fetched and it is still unsettled."""
    if (doubt := tx.get(key(tx.cause))) is None:
        return None
    await tx.fetch(peek=(incoming_key(tx.cause),))
    bare = IncomingMessage(account=doubt.account, fragment=Fragment(id=tx.cause.id, text=doubt.text))
    return Waiting(doubt, tx.get(incoming_key(tx.cause)) or bare)


def may_wait(state: StudentState, context: Context, fragment: Fragment, finding: Evidence) -> bool:
    """Call after the second opinion has been asked for, and before the message joins the tail."""
    cause, case = context.cause, state.case
    if cause.id not in state.chat.opinions or context.now >= cause.at + WAIT_SECONDS:
        return False
    if not finding.kind.level.is_crisis or finding.lowered:
        return False
    if finding.urgency is Urgency.NOW and not finding.unsure:
        return False
    if case and case.pressing.rank >= finding.urgency.rank and state.recent.in_crisis(context.now):
        return False  # In the middle of an episode that is already as urgent, nothing is gained by doubting.
    earlier = state.chat.conversation()
    # It cannot vouch for what it is not shown: a quotation, a cut passage, or signs without their words.
    unseen = (
        any(aside.kind != "quote_bot" for aside in fragment.asides)
        or len(fragment.text) > MAX_READ_CHARS
        or (finding.reason == BUILDING and not earlier)
    )
    return not (unseen or intents.steers_the_reader("\n".join([*earlier, fragment.text])))


def wait(
    state: StudentState, context: Context, finding: Evidence, position: Position, care: Handling
) -> Steps[None]:
    cause, found = context.cause, finding._asdict()
    doubt = Doubt(account=context.account, urgency=finding.urgency, position=position, care=care, **found)
    yield Put(key(cause), doubt)
    yield Timer(f"doubt:{cause.id}", cause.at + WAIT_SECONDS, DoubtDue(cause=cause))
    yield from hotline.stand_by(state, context, finding)


def end_wait(context: Context) -> Steps[bool]:
    """Returns whether that was in time. Otherwise the hotline has gone, and nothing can be taken back."""
    yield Put(key(context.cause), None)
    yield Cancel(f"doubt:{context.cause.id}")
    return (yield from hotline.stand_down(context))
