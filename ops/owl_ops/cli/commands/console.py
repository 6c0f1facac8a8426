import sys

import click

from owl_core.files.textfile import decode
from owl_ops.console import logins
from owl_ops.console.logins import BadLogin, Role
from owl_ops.output import clock, format_option, print_json, print_table
from owl_ops.storage.redis_access import operator, with_store

MAX_LINE_BYTES = 4096


@click.group()
def command() -> None:
    """The browser console, at /console/."""


@command.group()
def user() -> None:
    """Make and remove logins."""


@user.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice([role.value for role in Role]),
    required=True,
    help="Only a counsellor sees cases, contacts and exports.",
)
def add(name: str, role: str) -> None:
    """Make a login. The password is asked for, or read from stdin."""
    secret = _password()
    with_store(lambda _, store: logins.add(store, operator(), name, Role(role), secret), BadLogin)
    click.echo(f"{logins.tidy_name(name)} can now log in at /console/ as a {role}.")


@user.command("list")
@format_option
def list_logins(form: str) -> None:
    """Every login and its role."""
    found = with_store(lambda _, store: logins.everyone(store))
    if form == "json":
        print_json([login.model_dump(include={"name", "role", "changed"}) for login in found])
    elif found:
        print_table([["name", "role", "password set"], *([e.name, e.role, clock(e.changed)] for e in found)])
    else:
        click.echo("There are no logins. Make one with `owl console user add NAME --role counsellor`.")


@user.command()
@click.argument("name")
def password(name: str) -> None:
    """Set a new password, and end that login's sessions."""
    secret = _password()
    with_store(lambda _, store: logins.change_password(store, operator(), name, secret), BadLogin)
    click.echo("The password is changed, and every session that used the old one has ended.")


@user.command()
@click.argument("name")
def remove(name: str) -> None:
    """Remove a login, and end its sessions."""
    with_store(lambda _, store: logins.remove(store, operator(), name), BadLogin)
    click.echo("The login is removed, and its sessions have ended.")


def _password() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    try:
        return decode(sys.stdin.buffer.read(MAX_LINE_BYTES)).partition("\n")[0]
    except ValueError:
        raise click.UsageError("The password on stdin is not UTF-8 text.") from None
