"""Everyone who may be rung, with their phones: the staff on QQ, and the counsellors' logins."""

from typing import NamedTuple

from owl_core.store import Store
from owl_ops.console import logins
from owl_safety.admin import SHARED_PHONES, PhoneState, phone_states, same_person
from owl_safety.settings import SafetySettings


class Teacher(NamedTuple):
    signatures: list[str]
    """A QQ account and a login that bear one name are one teacher."""
    phones: list[PhoneState]

    @property
    def signature(self) -> str:
        return self.signatures[0]

    @property
    def has_tested(self) -> bool:
        return any(each.history.tested_at for each in self.phones)


async def counsellors(store: Store) -> list[str]:
    """Their signatures. It scans all of Redis's keys."""
    return [each.signature for each in await logins.everyone(store) if each.role is logins.Role.COUNSELLOR]


async def everyone(
    store: Store, safety: SafetySettings, at_console: list[str] | None = None
) -> list[Teacher]:
    """The phones of SAFETY__RING come last, as if they were one more teacher's."""
    signatures = [each.signature for each in safety.staff("on_call", "backup")]
    signatures += await counsellors(store) if at_console is None else at_console
    phones, teachers = await phone_states(store, safety), dict[str, Teacher]()
    for signature in dict.fromkeys([*signatures, *(each.phone.owner for each in phones)]):
        first = next((each for each in teachers if same_person(safety, each, signature)), signature)
        teacher = teachers.setdefault(first, Teacher([], []))
        teacher.signatures.append(signature)
        teacher.phones.extend(each for each in phones if each.phone.owner == signature)
    return sorted(teachers.values(), key=lambda each: each.signature == SHARED_PHONES)
