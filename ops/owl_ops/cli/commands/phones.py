import asyncio
import sys
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

import click

from owl_core.contracts.events import Origin
from owl_core.runtime.heartbeat import live_heartbeats
from owl_core.store import Store
from owl_core.text import fold
from owl_ops.config.settings import Settings
from owl_ops.console import teachers
from owl_ops.output import clock, format_option, print_json, print_table
from owl_ops.storage.redis_access import operator, with_store
from owl_safety.admin import (
    SHARED_PHONES,
    BadRingAddress,
    PhoneState,
    add_phone,
    phone_states,
    remove_phone,
    staff_name,
    test_phone,
    with_staff,
)
from owl_safety.settings import SafetySettings

T = TypeVar("T")
SHARED = "shared"
TEST_SECONDS = 90
"""Long enough for a telephone that has just been called to be allowed another call."""


@click.group()
def command() -> None:
    """The phones that ring when a case cannot wait.

    WHO is a teacher's QQ account, console login or name. `shared` is the entries of OWL_SAFETY__RING.
    """


@command.command("list")
@format_option
def list_phones(form: str) -> None:
    """Each teacher's phones, and how their last ring went. It shows no address."""
    no_phone: list[PhoneState | None] = [None]

    async def rows(safety: SafetySettings, store: Store) -> list[dict[str, object]]:
        return [
            {"who": _name(safety, teacher.signature)} | _facts(each)
            for teacher in await teachers.everyone(store, safety)
            for each in teacher.phones or no_phone
        ]

    found = _staffed(rows)
    if form == "json":
        print_json(found)
    elif found:
        cells = ([clock(v) if isinstance(v, float) else str(v or "") for v in row.values()] for row in found)
        print_table([[name.removesuffix("_at") for name in found[0]], *cells])
    else:
        click.echo("Nobody is on the staff yet. See `owl staff invite` and `owl console user add`.")


@command.command()
@click.argument("who")
@click.argument("address", required=False)
def add(who: str, address: str | None) -> None:
    """Add a Bark or ntfy address, a PushPlus token or a mobile number.

    Leave ADDRESS out to be asked for it, so that it stays out of the shell's history.
    """
    if address is None:
        address = click.prompt("Address", hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()

    async def work(safety: SafetySettings, store: Store) -> str:
        if (owner := (await _find(safety, store, who)).signature) == SHARED_PHONES:
            raise click.UsageError("The shared phones are set in OWL_SAFETY__RING.")
        return (
            await store.transact(Origin(), lambda tx: add_phone(tx, safety, operator(), owner, address))
        ).id

    click.echo(f"Added as {_staffed(work)}. Set the phone to silent, then run `owl phones test {who}`.")


@command.command()
@click.argument("who")
@click.argument("phone", required=False, default="")
def remove(who: str, phone: str) -> None:
    """Remove a teacher's phones, or only the one that `list` calls PHONE."""

    async def work(safety: SafetySettings, store: Store) -> list[bool]:
        return [
            await store.transact(Origin(), partial(remove_phone, by=operator(), owner=owner, phone=phone))
            for owner in (await _find(safety, store, who)).signatures
        ]

    if not any(_staffed(work)):
        raise click.UsageError("They have no such phone of their own. See `owl phones list`.")
    click.echo("Removed.")


@command.command()
@click.argument("who", required=False)
def test(who: str | None) -> None:
    """Ring one teacher's phones, or everyone's, as loudly as a real case would. OWL must be running."""

    async def work(safety: SafetySettings, store: Store) -> bool:
        states = (await _find(safety, store, who)).phones if who else await phone_states(store, safety)
        if not any("safety" in each.services for each in await live_heartbeats(store)):
            raise click.ClickException("Safety, which does the ringing, is not running. Start OWL first.")
        if not (phones := {each.phone.id: each.phone for each in states}):
            raise click.ClickException("There is no phone to ring. `owl phones add` adds one.")
        for phone in phones.values():
            await store.transact(Origin(), partial(test_phone, by=operator(), phone=phone))
        deadline = time.monotonic() + TEST_SECONDS
        while any(each.state == "testing" for each in await _read(safety, store, states)):
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(0.2)
        results = {"tested": "sent; ask whether it was heard", "testing": "held back by the provider's caps"}
        for each in (states := await _read(safety, store, states)):
            result = results.get(each.state) or f"failed: {each.history.problem}"
            click.echo(f"{_name(safety, each.phone.owner)} ({each.phone.provider}): {result}")
        return all(each.state == "tested" for each in states)

    raise SystemExit(0 if _staffed(work) else 1)


async def _read(safety: SafetySettings, store: Store, states: list[PhoneState]) -> list[PhoneState]:
    wanted = [each.phone for each in states]
    return [each for each in await phone_states(store, safety) if each.phone in wanted]


def _facts(state: PhoneState | None) -> dict[str, object]:
    return {
        "phone": state and state.phone.id,
        "provider": state and state.phone.provider,
        "state": state.state if state else "none",
        "tested_at": state and (state.history.tested_at or None),
        "problem": state and (state.history.problem or None),
    }


def _name(safety: SafetySettings, signature: str) -> str:
    return staff_name(safety, signature) or SHARED


async def _find(safety: SafetySettings, store: Store, who: str) -> teachers.Teacher:
    for teacher in await teachers.everyone(store, safety):
        for each in teacher.signatures:
            if fold(who).strip() in map(fold, (each, each.partition(":")[2], _name(safety, each))):
                return teacher
    raise click.UsageError("That is nobody on call, no backup and no counsellor. See `owl phones list`.")


def _staffed(work: Callable[[SafetySettings, Store], Awaitable[T]]) -> T:
    async def run(settings: Settings, store: Store) -> T:
        return await work(await with_staff(store, settings.safety), store)

    return with_store(run, BadRingAddress)
