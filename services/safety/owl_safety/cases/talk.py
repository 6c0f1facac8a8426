"""The talk between a teacher and a student: passing messages on, and ending it."""

from owl_core.contracts.events import Priority, Route
from owl_core.contracts.payloads import Ending
from owl_safety.cases.case import Case, Held, Reader, Talking
from owl_safety.cases.messages import Relay, TellTeacher, address_of
from owl_safety.effects import Cancel, Situation, Steps
from owl_safety.lines import staff_say
from owl_safety.outbox import Send


def relay_timer(case: Case) -> str:
    return f"relay:{case.number}"


def tell_student(text: str, ends: Ending = "") -> Send:
    """Lasting, so that it leaves no record of someone who has been erased."""
    return Send(text, route=Route.PRIVATE, priority=Priority.EPISODE, lasting=True, ends=ends)


def forward(case: Case, holder: str, texts: list[str], at: Situation, *, first: bool) -> Steps[None]:
    """Where words are kept off QQ, the holder hears only of the `first` message that waits."""
    if not (texts and address_of(holder)):
        return
    if at.settings.words_over_qq:
        reader = case.readers.setdefault(holder, Reader())
        # Relayed messages count as read, unless the teacher has yet to see some that came before them.
        if len(case.unseen(max(reader.place, case.announced))) <= len(texts):
            reader.place = case.heard
        yield from (Relay(holder, case.number, text) for text in texts)
    elif first:
        yield TellTeacher(holder, staff_say("relay_wordless", number=case.number))


def end(case: Case, phase: Talking) -> Steps[Held]:
    """She answers again. The holder keeps the case, and a student who was waiting for them still is."""
    case.phase = held = Held(**phase.model_dump(exclude={"name"}))
    yield Cancel(relay_timer(case))
    return held
