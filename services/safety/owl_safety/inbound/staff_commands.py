"""Commands that listed staff send from a private QQ chat."""

import re
import unicodedata

from owl_core.contracts.events import QQ
from owl_core.store import Transaction
from owl_safety.cases import actions, paging, records
from owl_safety.inbound import commands
from owl_safety.limits.live import NAMES, BadLimit, Scope
from owl_safety.lines import staff_say
from owl_safety.policy.visit import Desk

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


async def answer(desk: Desk, tx: Transaction, account: str, text: str) -> str | None:
    """None unless this is a staff command from someone allowed to give it."""
    settings = desk.settings
    if tx.cause.channel != QQ or tx.cause.group:
        return None
    if account in settings.on_call + settings.backup and (found := commands.split(text, _CASE_VERBS)):
        return await _on_case(tx, f"qq:{account}", *found)
    if account in settings.admins and (found := commands.split(text, _LIMIT_VERBS)):
        try:
            return await _on_limits(desk, tx, f"qq:{account}", found[0], found[1].split())
        except BadLimit:
            return staff_say("limits_bad", names="、".join(NAMES)) + "\n" + staff_say("limits_usage")
    return None


async def _on_case(tx: Transaction, by: str, verb: str, rest: str) -> str:
    if verb == "list":
        return paging.listing(await records.open_cases(tx.store)) or staff_say("no_cases")
    found = _NUMBER_AND_TEXT.fullmatch(rest)
    if not found or (verb in ("noted", "written") and not found[2]):
        return staff_say("case_usage")
    number = unicodedata.normalize("NFKC", found[1])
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


async def _on_limits(desk: Desk, tx: Transaction, by: str, verb: str, words: list[str]) -> str:
    if verb != "limits":
        if len(words) != 1:
            return staff_say("limits_usage")
        words = ["blocked", "true" if verb == "block" else "default", "person", words[0]]
    elif words[:1] == ["set"]:
        words = words[1:]
    elif words in ([], ["show"]):
        lines = [f"{name} = {value}" for name, value in await desk.limits.for_everyone()]
        narrow = [each for each in await desk.limits.overrides() if each.scope != Scope()]
        return "\n".join(
            [*lines, *(f"{each.scope.label}: {each.name} = {each.value}" for each in narrow[:30])]
        )
    if len(words) != 2 and not (len(words) == 4 and words[2] in _SCOPES):
        return staff_say("limits_usage")
    scope = await Scope.of(desk.identities, **({_SCOPES[words[2]]: words[3]} if words[2:] else {}))
    if words[1] in ("默认", "default"):
        await desk.limits.reset(tx, by, scope, words[0])
    else:
        await desk.limits.change(tx, by, scope, words[0], words[1])
    return staff_say("limits_changed")
