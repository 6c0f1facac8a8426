from collections.abc import Awaitable, Callable
from typing import Any

import click

from owl_core.contracts.events import Origin
from owl_core.store import Store, Transaction
from owl_core.store.identity import Identities
from owl_ops.config.settings import Settings
from owl_ops.output import clock, format_option, print_json, print_table
from owl_ops.storage.redis_access import operator, with_store
from owl_safety.admin import BadLimit, LiveLimits, Scope, audit_entries


def _given(_: click.Context, __: click.Parameter, number: str | None) -> str:
    """An unset shell variable must not turn one person's block into everyone's."""
    if number == "":
        raise click.BadParameter("it is empty.")
    return number or ""


def scope_options(function: Callable[..., Any]) -> Callable[..., Any]:
    group = click.option("--group", callback=_given, metavar="NUMBER", help="Only this QQ group.")
    person = click.option(
        "--person", "--user", callback=_given, metavar="QQ_NUMBER", help="Only this person."
    )
    return group(person(function))


@click.group()
def command() -> None:
    """Change rates, budgets and blocks while OWL runs."""


@command.command()
@format_option
def show(form: str) -> None:
    """The limits for everyone, then those for particular groups and people."""

    async def read(settings: Settings, store: Store) -> None:
        limits = LiveLimits(store, settings.default_limits)
        everyone, changed = await limits.for_everyone(), await limits.overrides()
        narrow = [[each.name, each.value, each.scope.label] for each in changed if each.scope != Scope()]
        if form == "json":
            scoped = [dict(zip(("name", "value", "scope"), row, strict=True)) for row in narrow]
            print_json(everyone.model_dump(mode="json") | {"scoped": scoped})
            return
        live = {each.name for each in changed if each.scope == Scope()}
        rows = [
            [name, str(value).lower(), "all, changed live" if name in live else "all"]
            for name, value in everyone
        ]
        print_table([["name", "value", "for"], *rows, *narrow])

    with_store(read)


@command.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("name")
@click.argument("value")
@scope_options
def set_limit(name: str, value: str, group: str, person: str) -> None:
    """Set NAME to VALUE; 0 is unlimited."""
    _change(group, person, lambda limits, tx, scope: limits.change(tx, operator(), scope, name, value))


@command.command()
@click.argument("name", default="")
@scope_options
def reset(name: str, group: str, person: str) -> None:
    """Go back to the settings, for NAME or for every limit of the scope."""
    _change(group, person, lambda limits, tx, scope: limits.reset(tx, operator(), scope, name))


@command.command()
@click.argument("qq_number", callback=_given)
def block(qq_number: str) -> None:
    """Stop answering a person. The hotline and their commands still work."""
    _change("", qq_number, lambda limits, tx, scope: limits.change(tx, operator(), scope, "blocked", "true"))


@command.command()
@click.argument("qq_number", callback=_given)
def unblock(qq_number: str) -> None:
    """Answer a blocked person again."""
    _change("", qq_number, lambda limits, tx, scope: limits.reset(tx, operator(), scope, "blocked"))


@command.command("audit")
def show_audit() -> None:
    """Who changed what, newest first."""
    entries = with_store(lambda _, store: audit_entries(store, "limit."))
    print_table(
        [
            ["when", "who", "what", "for", "change"],
            *([clock(e.at), e.by, e.action, e.target, e.detail] for e in entries),
        ]
    )


def _change(
    group: str, person: str, work: Callable[[LiveLimits, Transaction, Scope], Awaitable[None]]
) -> None:
    async def change(settings: Settings, store: Store) -> Scope:
        scope = await Scope.of(Identities(store), group=group, person=person)
        await store.transact(Origin(), lambda tx: work(LiveLimits(store, settings.default_limits), tx, scope))
        return scope

    click.echo(f"Changed for {with_store(change, BadLimit).label}. It takes effect within a second.")
