import time
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial
from typing import TypeVar

import click

from owl_core.clock import beijing_time
from owl_core.contracts.events import Origin
from owl_core.store import Store, Transaction
from owl_ops.config.settings import Settings
from owl_ops.config.staff import with_bound_staff
from owl_ops.output import clock, format_option, print_json, print_table, printable
from owl_ops.storage.redis_access import operator, with_store
from owl_safety.admin import CaseOutcome, actions, audit, near_misses, records, timeline

T = TypeVar("T")
DAY = click.DateTime(["%Y-%m-%d"])

_ENTRIES = {
    "context": "student, just before: {text}",
    "trigger": "student ({kind}, {reason}): {text}",
    "student": "student: {text}",
    "owl": "OWL: {text}",
    "teacher": "{by} wrote{delivery}: {text}",
    "note": "{by} noted: {text}",
    "event": "[{text}] {by}",
    "gap": "[{text} messages left out]",
}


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
    shown = {"number", "state", "kind", "asked", "opened", "updated", "handler", "unreachable"}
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
    case, file = _on(number, lambda case: case.view())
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
    if case.unreachable:
        click.echo("The student spoke in a group, and cannot be reached in private until they add the bot.")
    if file.nickname:
        click.echo(printable(f"Their nickname in that group: {file.nickname}"))
    for entry in timeline(case, file):
        state = ", ".join(filter(None, (entry.delivery, entry.way)))
        facts = entry._asdict() | {"delivery": f" ({state})" if state else ""}
        click.echo(printable(f"{clock(entry.at)}  {_ENTRIES[entry.role].format_map(facts)}".rstrip()))


@command.command()
@click.argument("number")
@click.option("--take-over", is_flag=True, help="Take it from whoever holds it. They are told.")
def ack(number: str, take_over: bool) -> None:
    """Take the case, so that paging stops."""
    _on(number, lambda case: case.take(over=take_over))
    click.echo(f"Case {number} is yours.")


@command.command()
@click.argument("number")
@click.argument("text")
def note(number: str, text: str) -> None:
    """Add a note for colleagues."""
    _on(number, lambda case: case.note(text))
    click.echo("Noted.")


@command.command()
@click.argument("number")
@click.argument("text")
def send(number: str, text: str) -> None:
    """Write to the student, labelled as a person."""
    _on(number, lambda case: case.write(text))
    click.echo(f"Queued. `owl cases show {number}` has its delivery and the student's answers.")


@command.command("hand-back")
@click.argument("number")
def hand_back(number: str) -> None:
    """End your talk with the student, so that she answers again. You keep the case."""
    _on(number, lambda case: case.hand_back())
    click.echo("She answers the student again.")


@command.command()
@click.argument("number")
@click.option("--outcome", "outcomes", multiple=True, type=click.Choice([each.value for each in CaseOutcome]))
@click.option("--remind-on", type=DAY, help="Remind whoever is on duty on this day.")
def close(number: str, outcomes: tuple[str, ...], remind_on: datetime | None) -> None:
    """Close the case."""
    day = remind_on.date() if remind_on else None
    case = _on(number, lambda case: case.close([CaseOutcome(each) for each in outcomes], remind_on=day))
    click.echo(f"Case {number} is closed.")
    if case.owes_a_report:
        click.echo("School staff must report suspected abuse to the police. OWL does not.")


@command.command()
@click.argument("number")
def reopen(number: str) -> None:
    """Open a closed case again, and take it."""
    _on(number, lambda case: case.reopen())
    click.echo(f"Case {number} is open again, and yours.")


@command.command()
@click.option("--from", "start", type=DAY, help="The first day; by default, of this term.")
@click.option("--to", "end", type=DAY, help="The last day.")
@click.option("--format", "form", type=click.Choice(["json", "html", "csv"]), default="json")
def report(start: datetime | None, end: datetime | None, form: str) -> None:
    """Counts and waits for a term. It names nobody, and hides what rests on fewer than five students."""
    from owl_ops.cases import term
    from owl_ops.console.rendering import document

    today, dates = beijing_time(time.time()).date(), [each.date() if each else None for each in (start, end)]
    try:
        figures = with_store(lambda _, store: term.build(store, today, *dates))
    except term.BadDates as error:
        raise click.UsageError(str(error)) from None
    if form == "json":
        print_json(figures.model_dump())
    else:
        click.echo(
            term.as_csv(figures) if form == "csv" else document("term_document", report=figures), nl=False
        )


@command.command()
def marks() -> None:
    """Every near miss that a counsellor has marked, as JSON lines for `owl safety eval`. It is audited."""
    click.echo(_transact(lambda _, tx: near_misses.export_marks(tx, operator())), nl=False)


@command.command("near-misses")
def list_near_misses() -> None:
    """The last week's close calls, and what only the second opinion caught. The view is audited."""
    misses = _transact(lambda _, tx: near_misses.review(tx, operator()))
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


def _on(number: str, work: Callable[[actions.CaseActions], Awaitable[T]]) -> T:
    return _transact(lambda settings, tx: work(actions.CaseActions(tx, settings.safety, operator(), number)))


def _transact(work: Callable[[Settings, Transaction], Awaitable[T]]) -> T:
    async def act(settings: Settings, store: Store) -> T:
        return await store.transact(Origin(), partial(work, await with_bound_staff(settings, store)))

    try:
        return with_store(act)
    except records.NoSuchCase as missing:
        raise click.UsageError(f"There is no open case {missing}. See `owl cases list`.") from None
    except actions.HeldByAnother as held:
        raise click.UsageError(
            f"{held.holder} holds this case. `owl cases ack --take-over` takes it."
        ) from None
    except actions.AlreadyOpen as other:
        raise click.UsageError(f"This student's case {other.number} is open.") from None
    except (actions.BadText, actions.BadDate) as error:
        raise click.UsageError(str(error)) from None
