"""What became of each recent message: times, steps and outcomes, and never words or a level."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from owl_core import clock
from owl_core.clock import DAY
from owl_core.store.transaction import Store, Transaction, erased_at

TRACE = "owl:trace"
"""One stream for everyone, so that its cost does not grow with the number of students."""
MAX_STEPS = 30_000
KEPT_SECONDS = 3 * DAY
MAX_MESSAGES = 30
PAGE = 2000
PERSON_CHARS, ID_CHARS = 10, 4

Stage = Literal["arrived", "admission", "model", "gate", "send"]


class Step(NamedTuple):
    at: float
    stage: str
    outcome: str


@dataclass
class TracedMessage:
    arrived: float
    steps: list[Step] = field(default_factory=list)


def note(tx: Transaction, stage: Stage, outcome: str, messages: Iterable[str] = ()) -> None:
    """For the transaction's cause, or for all the `messages` of its turn."""
    if person := tx.cause.person[:PERSON_CHARS]:
        ids = ",".join(each[:ID_CHARS] for each in messages) or tx.cause.id[:ID_CHARS]
        # An entry's id is a time too, but from Redis's clock, and it stands still after a step back.
        at = tx.cause.at if stage == "arrived" else clock.now()
        fields = ("step", f"{person} {ids} {stage} {outcome}", "at", int(at * 1000))
        tx.command("XADD", TRACE, "MAXLEN", "~", MAX_STEPS, "*", *fields)
        if stage == "arrived":
            tx.command("XTRIM", TRACE, "MINID", int((clock.host_time() - KEPT_SECONDS) * 1000))
            tx.expire(TRACE, KEPT_SECONDS)


async def read(store: Store, person: str) -> list[TracedMessage]:
    """Oldest first, since the person's last erasure."""
    # In milliseconds, as steps are stored, so that the /忘记 itself is shown.
    since = int(max(await erased_at(store, person), clock.now() - KEPT_SECONDS) * 1000) / 1000
    start, messages = "0", dict[str, TracedMessage]()
    redis: Any = store.redis
    while page := await redis.xrange(TRACE, f"({start}", count=PAGE):
        for start, fields in page:
            whose, ids, stage, outcome = fields["step"].split(" ", 3)
            step = Step(int(fields.get("at") or start.partition("-")[0]) / 1000, stage, outcome)
            for each in ids.split(",") if person.startswith(whose) and step.at >= since else ():
                if stage == "arrived":
                    messages[each] = TracedMessage(step.at)
                if each in messages:
                    messages[each].steps.append(step)
    return sorted(messages.values(), key=lambda each: each.arrived)[-MAX_MESSAGES:]
