"""Joining the staff with a one-time code. An openid is known to nobody until its owner writes to the bot."""

import hashlib
import re
import secrets

from owl_core.clock import HOUR, MINUTE
from owl_core.contracts.channels import Address
from owl_core.contracts.records import Key, Record
from owl_core.store import Transaction
from owl_core.store.rate_limits import RateLimiter, Window
from owl_core.text import squeeze
from owl_safety import audit
from owl_safety.cases import phones
from owl_safety.cases.team import KEY, BoundStaff, Member
from owl_safety.inbound import commands
from owl_safety.lines import staff_say
from owl_safety.settings import MAX_NAME_CHARS, Role

CODE_LETTERS, CODE_CHARS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789", 8
CODE_SECONDS = 30 * MINUTE
TRIES_AN_HOUR = 5
INVITATIONS = "owl:safety:invitation:"

_VERBS = dict.fromkeys(("绑定", "綁定", "bind"), "bind")


class BadName(ValueError):
    pass


class Invitation(Record):
    member: Member


def invite(tx: Transaction, by: str, name: str, roles: list[Role]) -> str:
    """Returns the code, of which only a hash is kept. Raises BadName."""
    if not (name := " ".join(name.split())) or len(name) > MAX_NAME_CHARS or not name.isprintable():
        raise BadName(f"The name is what students will call them, in 1 to {MAX_NAME_CHARS} characters.")
    code = "".join(secrets.choice(CODE_LETTERS) for _ in range(CODE_CHARS))
    tx.put(_invitation_key(code), Invitation(member=Member(name=name, roles=roles)))
    audit.record(tx, by, "staff.invite", name, ",".join(roles))
    return code


async def remove(tx: Transaction, by: str, account: str) -> bool:
    bound = await tx.load(KEY) or BoundStaff()
    if member := bound.members.pop(account, None):
        tx.put(KEY, bound)
        await phones.remove(tx, by, Address.parse(account).signature)
        audit.record(tx, by, "staff.remove", member.name)
    return member is not None


async def answer(tx: Transaction, limiter: RateLimiter, sender: Address, text: str) -> str | None:
    """None unless the whole message is the command and a code, so that nothing else escapes screening."""
    code = squeeze(found[1]).upper() if (found := commands.split(text, _VERBS)) else ""
    if not re.fullmatch(f"[{CODE_LETTERS}]{{{CODE_CHARS}}}", code):
        return None
    if (await limiter.take(tx.cause.id, [Window("bind", tx.cause.person, TRIES_AN_HOUR, HOUR)])).full:
        return None
    if (invitation := await tx.load(key := _invitation_key(code))) is None:
        return staff_say("bind_unknown")
    tx.delete(key)
    if sender.group:
        return staff_say("bind_in_group")
    bound, member = await tx.load(KEY) or BoundStaff(), invitation.member
    bound.members[sender.account] = Member(name=member.name, roles=member.roles)
    tx.put(KEY, bound)
    audit.record(tx, sender.signature, "staff.bind", member.name, ",".join(member.roles))
    roles = "、".join(staff_say(f"staff_{role}") for role in member.roles)
    return staff_say("bound", name=member.name, roles=roles)


def _invitation_key(code: str) -> Key[Invitation]:
    return Key(INVITATIONS + hashlib.sha256(code.encode()).hexdigest()[:32], Invitation, CODE_SECONDS)
