"""Commands that listed staff send from a private chat: those for limits here, and for cases next door."""

from dataclasses import dataclass

from owl_core.contracts.channels import Address
from owl_core.contracts.payloads import IncomingMessage
from owl_core.store import Transaction
from owl_core.store.identity import Identities
from owl_safety.inbound import commands
from owl_safety.limits.live import NAMES, BadLimit, LiveLimits, Scope
from owl_safety.lines import staff_say
from owl_safety.settings import SafetySettings
from owl_safety.staff import case_commands

_LIMIT_VERBS = {
    "限额": "limits",
    "limits": "limits",
    "拉黑": "block",
    "block": "block",
    "解除": "unblock",
    "unblock": "unblock",
}
_SCOPES = {"群": "group", "group": "group", "人": "person", "person": "person"}


@dataclass(frozen=True)
class StaffRequest:
    tx: Transaction
    settings: SafetySettings
    limits: LiveLimits
    identities: Identities
    message: IncomingMessage


async def answer(request: StaffRequest, sender: Address) -> str | None:
    """None unless this is staff business, from someone who is allowed it."""
    tx, settings, message = request.tx, request.settings, request.message.fragment
    if (found := commands.split(message.text, _LIMIT_VERBS)) and sender in settings.staff("admins"):
        try:
            return await _on_limits(request, sender.signature, found[0], found[1].split())
        except BadLimit:
            return staff_say("limits_bad", names="、".join(NAMES)) + "\n" + staff_say("limits_usage")
    if sender in settings.staff("on_call", "backup"):
        return await case_commands.answer(tx, settings, sender, message)
    return None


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
