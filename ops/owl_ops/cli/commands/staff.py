from functools import partial

import click

from owl_core.clock import MINUTE
from owl_core.contracts.events import Origin
from owl_core.store import Transaction
from owl_core.text import narrow
from owl_ops.output import clock, format_option, print_json, print_table
from owl_ops.storage.redis_access import operator, with_store
from owl_safety.admin import INVITATION_SECONDS, BadStaffName, invite_staff, remove_staff, staff_members
from owl_safety.settings import Role

ROLES: dict[str, Role] = {"on-call": "on_call", "backup": "backup", "admin": "admins"}


@click.group()
def command() -> None:
    """Let a teacher join the staff from QQ, with a one-time code."""


@command.command()
@click.argument("name")
@click.option(
    "--role", "roles", type=click.Choice(list(ROLES)), multiple=True, default=["on-call"], show_default=True
)
def invite(name: str, roles: tuple[str, ...]) -> None:
    """Print the message that binds a teacher's account. NAME is what students will call them."""

    async def work(tx: Transaction) -> str:
        return invite_staff(tx, operator(), name, [ROLES[role] for role in dict.fromkeys(roles)])

    code = with_store(lambda _, store: store.transact(Origin(), work), BadStaffName)
    minutes = INVITATION_SECONDS / MINUTE
    click.echo(f"Have them send this to the bot in private, within {minutes:g} minutes:\n/绑定 {code}")


@command.command("list")
@format_option
def list_staff(form: str) -> None:
    """Those who have bound an account. The settings may name more."""
    members = with_store(lambda _, store: staff_members(store))
    if form == "json":
        print_json([{"account": account, **member.model_dump()} for account, member in members.items()])
    elif members:
        rows = (
            [account, each.name, ", ".join(each.roles), clock(each.since)]
            for account, each in members.items()
        )
        print_table([["account", "name", "roles", "since"], *rows])
    else:
        click.echo("Nobody has bound an account. `owl staff invite NAME` makes a code.")


@command.command()
@click.argument("account")
def remove(account: str) -> None:
    """Undo a binding. They are no longer paged, and cannot handle cases."""
    work = partial(remove_staff, by=operator(), account=narrow(account).strip())
    if not with_store(lambda _, store: store.transact(Origin(), work)):
        raise click.UsageError("That account is not bound. See `owl staff list`.")
    click.echo("Removed.")
