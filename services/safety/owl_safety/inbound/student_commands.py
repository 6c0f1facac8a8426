"""What each student command does. They work over any limit or block: they are the person's rights."""

from owl_core.clock import MINUTE, beijing_time
from owl_core.contracts.events import Action, Priority, Route
from owl_core.contracts.levels import Kind
from owl_safety.cases.episode import StudentState
from owl_safety.cases.hotline_texts import another_way, ruled_out, trimmed
from owl_safety.cases.manner import is_still_ringing
from owl_safety.context import Context
from owl_safety.effects import Steps
from owl_safety.inbound.commands import Command, Parsed
from owl_safety.inbound.verdict import Verdict, too_many_fixed, turn_away
from owl_safety.lines import notice, say, school_line
from owl_safety.outbox import Send
from owl_safety.student.ways import Help

_ASK_MEMORY = {
    Command.MEMORY: Action.LIST_FACTS,
    Command.DROP_FACT: Action.DROP_FACT,
    Command.EXPORT: Action.EXPORT,
}


def obey(state: StudentState, context: Context, parsed: Parsed, kind: Kind) -> Steps[Verdict]:
    command, flooding = parsed.command, (yield from too_many_fixed(context))
    if command is Command.FORGET:
        # A page drops its visitor's id on this answer.
        reply = (
            ""
            if flooding and context.cause.capabilities.writes_first
            else (yield from _confirm_erasure(state, context))
        )
        return Verdict(Action.FORGET, reply=reply, plain=True)
    if command is Command.SOS and (
        not flooding or state.activity.first_in(MINUTE, "sos_in_flood", context.now)
    ):
        reached = context.settings.someone_on_call and context.cause.capabilities.has_students
        # An alarm in the same message brings the numbers itself, and they must not come twice.
        numbers = "" if context.settings.earns_hotline(kind) else _numbers(state, context, reached=reached)
        line = f"{say('help_paged' if reached else 'help_nobody')}\n{numbers}".strip()
        return Verdict(reply=line, route=Route.PRIVATE_ELSE_CHAT, priority=Priority.EPISODE, asked=True)
    if flooding:
        return (yield from turn_away(state, context, "commands"))
    if command is Command.APPOINTMENT:
        staffed = context.settings.someone_on_call and context.cause.capabilities.has_students
        line = say("appointment" if staffed else "appointment_nobody", school=school_line(context.settings))
        return Verdict(reply=line, route=Route.PRIVATE_ELSE_CHAT, appointment=True)
    if command in _ASK_MEMORY:
        if context.cause.group:
            return Verdict(reply=say("private_only"), plain=True)
        return Verdict(_ASK_MEMORY[command], number=parsed.number, plain=True)
    if command is Command.RESET:
        state.chat.forget_lines()
        state.talk.lines, state.talk.wrote_first = [], []
        return Verdict(Action.RESET, reply=say("reset"), plain=True)
    now = beijing_time(context.now)
    facts = {
        "notice": notice(context.settings, context.persona.name, in_help=True),
        "time": f"{now:%Y-%m-%d %H:%M}",
        "weekday": say("weekdays")[now.weekday()],
    }
    return Verdict(reply=say(command, **facts), plain=True)


def _numbers(state: StudentState, context: Context, *, reached: bool) -> str:
    if Help.HOTLINE in ruled_out(state):
        return another_way(state, context.settings, state.case.kind if state.case else Kind.NONE)
    return say(
        "help_paged_numbers" if reached else "help_nobody_numbers", school=school_line(context.settings)
    )


def _confirm_erasure(state: StudentState, context: Context) -> Steps[str]:
    """Whether a case exists is nobody else's business, so a group reads the same words either way."""
    case = "\n" + trimmed(state, say("forgotten_case")) if state.case else ""
    case += say("forgotten_ringing") if is_still_ringing(state, context) else ""
    in_full = say("forgotten", case=case)
    if not context.cause.group:
        return in_full
    if case:
        yield Send(in_full, route=Route.PRIVATE, lasting=True, priority=Priority.EPISODE)
    return say("forgotten", case=say("forgotten_in_group"))
