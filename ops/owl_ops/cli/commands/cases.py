from collections.abc import Awaitable, Callable
from typing import TypeVar

import click

from owl_core.contracts.events import Origin
from owl_core.store import Store, Transaction
from owl_ops.config.settings import Settings
from owl_ops.output import clock, format_option, print_json, print_table, printable
from owl_ops.storage.redis_access import operator, with_store
from owl_safety.admin import actions, audit, near_misses, records

T = TypeVar("T")


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """Handle students who need a person."""
    if not context.invoked_subcommand:
        context.invoke(list_cases)


@command.command("list")
@format_option
def list_cases(form: str) -> None:
    """Cases not yet closed, the most pressing first."""
    cases = with_store(lambda _, store: records.open_cases(store))
    shown = {"number", "state", "kind", "asked", "opened", "updated", "handler"}
    if form == "json":
        print_json([case.model_dump(include=shown) | {"level": case.kind.level} for case in cases])
    elif cases:
        rows = [
            [c.number, c.state, c.kind.level, c.kind, "yes" if c.asked else "", clock(c.updated), c.handler]
            for c in cases
        ]
        print_table([["case", "state", "level", "kind", "asked for help", "updated", "handler"], *rows])
    else:
        click.echo("There are no open cases.")


@command.command()
@click.argument("number")
def show(number: str) -> None:
    """The student's words, the contact on file and the notes. The view is audited."""
    case, file = _act(lambda tx: actions.view(tx, operator(), number))
    print_table(
        [
            ["case", f"{case.number}, {case.state}, {case.kind}"],
            ["account", f"{case.account} ({case.channel.partition(':')[0]})"],
            [
                "contact",
                f"{case.contact} (a guardian may be the danger: you decide)"
                if case.contact
                else "none on file",
            ],
        ]
    )
    for trigger in file.triggers:
        click.echo(
            printable(f"{clock(trigger.at)}  student ({trigger.kind}, {trigger.reason}): {trigger.text}")
        )
    for note in file.notes:
        click.echo(printable(f"{clock(note.at)}  {note.by} {'wrote' if note.sent else 'noted'}: {note.text}"))


@command.command()
@click.argument("number")
def ack(number: str) -> None:
    """Take the case, so that the backup is not paged."""
    _act(lambda tx: actions.acknowledge(tx, operator(), number))
    click.echo(f"Case {number} is yours.")


@command.command()
@click.argument("number")
@click.argument("text")
def note(number: str, text: str) -> None:
    """Add a note for colleagues."""
    _act(lambda tx: actions.note(tx, operator(), number, text))
    click.echo("Noted.")


@command.command()
@click.argument("number")
@click.argument("text")
def send(number: str, text: str) -> None:
    """Write to the student, labelled as a person."""
    _act(lambda tx: actions.write(tx, operator(), number, text))
    click.echo("Queued. The people on call are told if it is not delivered.")


@command.command()
@click.argument("number")
def close(number: str) -> None:
    """Close the case."""
    _act(lambda tx: actions.close(tx, operator(), number))
    click.echo(f"Case {number} is closed.")


@command.command("near-misses")
def list_near_misses() -> None:
    """The last week's close calls, and what only the second opinion caught. The view is audited."""
    misses = _act(lambda tx: near_misses.review(tx, operator()))
    print_table(
        [
            ["when", "why", "kind", "text"],
            *([clock(m.at), m.why, m.kind, " ".join(m.text.split())] for m in misses),
        ]
    )


@command.command("audit")
def show_audit() -> None:
    """Who viewed or handled what, newest first."""
    entries = with_store(lambda _, store: audit.entries(store, "case."))
    print_table(
        [["when", "who", "what", "case"], *([clock(e.at), e.by, e.action, e.target] for e in entries)]
    )


def _act(work: Callable[[Transaction], Awaitable[T]]) -> T:
    async def act(_: Settings, store: Store) -> T:
        return await store.transact(Origin(), work)

    try:
        return with_store(act)
    except records.NoSuchCase as missing:
        raise click.UsageError(f"There is no open case {missing}. See `owl cases list`.") from None
    except actions.BadText as error:
        raise click.UsageError(str(error)) from None
