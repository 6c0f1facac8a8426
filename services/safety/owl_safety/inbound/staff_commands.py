"""Commands that listed staff send from a private chat."""

import re
from dataclasses import dataclass

from owl_core.contracts.channels import Address
from owl_core.contracts.payloads import IncomingMessage
from owl_core.store import Transaction
from owl_core.store.identity import Identities
from owl_core.text import narrow
from owl_safety.cases import actions, paging, records
from owl_safety.inbound import commands
from owl_safety.limits.live import NAMES, BadLimit, LiveLimits, Scope
from owl_safety.lines import staff_say
from owl_safety.settings import SafetySettings

_CASE_VERBS = {
    "个案": "list",
    "cases": "list",
    "接手": "acknowledged",
    "ack": "acknowledged",
    "备注": "noted",
    "note": "noted",
    "回复": "written",
    "reply": "written",
    "结案": "closed",
    "close": "closed",
}
_LIMIT_VERBS = {
    "限额": "limits",
    "limits": "limits",
    "拉黑": "block",
    "block": "block",
    "解除": "unblock",
    "unblock": "unblock",
}
_SCOPES = {"群": "group", "group": "group", "人": "person", "person": "person"}
_NUMBER_AND_TEXT = re.compile(r"#?(\d+)[\s:：,，]*(.*)", re.DOTALL)


@dataclass(frozen=True)
class StaffRequest:
    tx: Transaction
    settings: SafetySettings
    limits: LiveLimits
    identities: Identities
    message: IncomingMessage


async def answer(request: StaffRequest) -> str | None:
    """None unless this is a staff command from someone allowed to give it."""
    tx, settings, text = request.tx, request.settings, request.message.fragment.text
    if not tx.cause.capabilities.verifies_accounts:
        return None
    sender = Address(tx.cause.channel, request.message.account, tx.cause.group)
    by = f"{sender.channel}:{sender.account}"
    if (found := commands.split(text, _CASE_VERBS)) and sender in settings.staff("on_call", "backup"):
        return await _on_case(tx, by, *found)
    if (found := commands.split(text, _LIMIT_VERBS)) and sender in settings.staff("admins"):
        try:
            return await _on_limits(request, by, found[0], found[1].split())
        except BadLimit:
            return staff_say("limits_bad", names="、".join(NAMES)) + "\n" + staff_say("limits_usage")
    return None


async def _on_case(tx: Transaction, by: str, verb: str, rest: str) -> str:
    if verb == "list":
        return paging.listing(await records.open_cases(tx.store)) or staff_say("no_cases")
    found = _NUMBER_AND_TEXT.fullmatch(rest)
    if not found or (verb in ("noted", "written") and not found[2]):
        return staff_say("case_usage")
    number = narrow(found[1])
    try:
        if verb in ("noted", "written"):
            await (actions.note if verb == "noted" else actions.write)(tx, by, number, found[2])
        else:
            await (actions.close if verb == "closed" else actions.acknowledge)(tx, by, number)
    except records.NoSuchCase:
        return staff_say("no_such_case", number=number)
    except actions.BadText:
        return staff_say("too_long", limit=actions.MAX_TEXT_CHARS)
    return staff_say(verb, number=number)


async def _on_limits(request: StaffRequest, by: str, verb: str, words: list[str]) -> str:
    if verb != "limits":
        if len(words) != 1:
            return staff_say("limits_usage")
        words = ["blocked", "true" if verb == "block" else "default", "person", words[0]]
    elif words[:1] == ["set"]:
        words = words[1:]
    elif words in ([], ["show"]):
        lines = [f"{name} = {value}" for name, value in await request.limits.for_everyone()]
        narrow = [each for each in await request.limits.overrides() if each.scope != Scope()]
        return "\n".join(
            [*lines, *(f"{each.scope.label}: {each.name} = {each.value}" for each in narrow[:30])]
        )
    if len(words) != 2 and not (len(words) == 4 and words[2] in _SCOPES):
        return staff_say("limits_usage")
    scope = await Scope.of(request.identities, **({_SCOPES[words[2]]: words[3]} if words[2:] else {}))
    if words[1] in ("默认", "default"):
        await request.limits.reset(request.tx, by, scope, words[0])
    else:
        await request.limits.change(request.tx, by, scope, words[0], words[1])
    return staff_say("limits_changed")
