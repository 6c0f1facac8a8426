"""What a student wrote while the small model was still reading an earlier message.

Those lines were screened with no watch over them. Once the earlier message has begun one, they are read
again, so that a farewell counts the same whether it came one second after a crisis or ten.
"""

from dataclasses import replace
from typing import NamedTuple

from owl_core.contracts.events import Raised
from owl_core.contracts.levels import Kind
from owl_safety.cases import answers
from owl_safety.cases.episode import StudentState, happen
from owl_safety.cases.events import Evidence, Said
from owl_safety.cases.response import respond
from owl_safety.context import Context
from owl_safety.effects import Publish, Steps
from owl_safety.student import bursts


class Attention(NamedTuple):
    """What decides how a case takes a message."""

    alarmed: bool = False
    watched_for: Kind = Kind.NONE
    emergency: bool = False


def attention(state: StudentState, now: float) -> Attention:
    case = state.case
    return (
        Attention(bool(case.alarmed_at), case.watched_for(now), case.watch.emergency) if case else Attention()
    )


def read_again(state: StudentState, context: Context, before: Attention) -> Steps[None]:
    """Call it once the cause's message is on the case, with the attention that it had until then."""
    if attention(state, context.now) == before:
        return
    chat, cause = state.chat, context.cause
    for line in [line for line in chat.tail if line.at > cause.at]:
        then = replace(context, cause=cause.model_copy(update={"id": line.id, "at": line.at}))
        finding = answers.reread(state, then, line.text, Evidence(line.kind, "", line.text))
        if finding.kind is Kind.IMMINENT and line.kind is not Kind.IMMINENT:
            line.kind = finding.kind
            yield Publish(Raised(cause=then.cause, kind=finding.kind))
            yield from respond(state, then, finding, reply_coming=line.id in bursts.unanswered(chat))
        elif not line.kind.level.is_crisis:
            yield from happen(state, Said("student", line.text, line.at), then)
        yield from answers.tell_case(state, then, line.text, finding)
