"""What each student command does. They work over any limit or block: they are the person's rights."""

from owl_core.clock import MINUTE, beijing_time
from owl_core.contracts.events import Action, Route, Urgency
from owl_safety.cases.records import case_key
from owl_safety.inbound.commands import Command, Parsed
from owl_safety.inbound.verdict import Verdict, too_many_fixed, turn_away
from owl_safety.lines import notice, say, school_line
from owl_safety.policy.visit import Visit

_ASK_MEMORY = {
    Command.MEMORY: Action.LIST_FACTS,
    Command.DROP_FACT: Action.DROP_FACT,
    Command.EXPORT: Action.EXPORT,
}


async def obey(visit: Visit, parsed: Parsed) -> Verdict:
    command, flooding = parsed.command, await too_many_fixed(visit)
    if command is Command.FORGET:
        return Verdict(Action.FORGET, reply="" if flooding else await _confirm_erasure(visit), plain=True)
    if command is Command.SOS and (
        not flooding or visit.activity.first_in(MINUTE, "sos_in_flood", visit.now)
    ):
        line = say(
            "help_paged" if visit.settings.someone_on_call else "help_nobody",
            school=school_line(visit.settings),
        )
        return Verdict(reply=line, route=Route.PRIVATE_ELSE_CHAT, urgency=Urgency.EPISODE, asked=True)
    if flooding:
        return turn_away(visit, "commands")
    if command in _ASK_MEMORY:
        if visit.cause.group:
            return Verdict(reply=say("private_only"), plain=True)
        return Verdict(_ASK_MEMORY[command], number=parsed.number, plain=True)
    if command is Command.RESET:
        visit.chat.tail.clear()
        return Verdict(Action.RESET, reply=say("reset"), plain=True)
    now = beijing_time(visit.now)
    facts = {
        "notice": notice(visit.settings, visit.persona.name, in_help=True),
        "time": f"{now:%Y-%m-%d %H:%M}",
        "weekday": say("weekdays")[now.weekday()],
    }
    return Verdict(reply=say(command, **facts), plain=True)


async def _confirm_erasure(visit: Visit) -> str:
    """Whether a case exists is nobody else's business, so a group reads the same words either way."""
    case = "\n" + say("forgotten_case") if await visit.tx.load(case_key(visit.cause.person)) else ""
    in_full = say("forgotten", case=case)
    if not visit.cause.group:
        return in_full
    if case:
        visit.outbox.add(in_full, route=Route.PRIVATE, lasting=True, urgency=Urgency.EPISODE)
    return say("forgotten", case=say("forgotten_in_group"))
