import sys
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import TypeVar

import click

from owl_core.clock import CLOCK, beijing_date, beijing_time
from owl_core.contracts.events import Origin
from owl_core.store import Transaction
from owl_ops.output import clock, format_option, print_json, print_table
from owl_ops.storage.redis_access import operator, with_store
from owl_safety.admin import (
    BadDate,
    BadText,
    Case,
    CaseOutcome,
    Desk,
    Guardian,
    HeldByAnother,
    IsOpen,
    LogEntry,
    NoSuchCase,
    Unfinished,
    audit_entries,
    export_marks,
    one_line,
    review_near_misses,
)

T = TypeVar("T")
DAY = click.DateTime(["%Y-%m-%d"])

_ENTRIES = {
    "context": "student, just before: {text}",
    "trigger": "student ({kind}, {reason}): {text}",
    "denial": "student (taking it back): {text}",
    "student": "student: {text}",
    "owl": "OWL: {text}",
    "teacher": "{by} wrote{delivery}: {text}",
    "note": "{by} noted: {text}",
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
    cases = _at_desk(lambda desk: desk.open_cases())
    shown = ["number", "urgency", "kind", "asked", "opened", "updated", "state", "handler", "unreachable"]
    shown += ["reached_at", "guardian"]
    if form == "json":
        print_json(
            [{name: getattr(case, name) for name in shown} | {"level": case.kind.level} for case in cases]
        )
    elif cases:
        rows = [
            [
                c.number,
                c.urgency,
                c.state,
                c.kind.level,
                c.kind,
                "yes" if c.asked else "",
                clock(c.updated),
                c.handler,
            ]
            for c in cases
        ]
        print_table(
            [["case", "urgency", "state", "level", "kind", "asked for help", "updated", "handler"], *rows]
        )
    else:
        click.echo("There are no open cases.")


@command.command()
@click.argument("number")
def show(number: str) -> None:
    """The student's words, the contact on file and the notes. The view is audited."""
    case = _at_desk(lambda desk: desk.look(number)).case
    print_table(
        [
            ["case", f"{case.number}, {case.state}, {case.kind}"],
            ["urgency", case.urgency],
            ["reached", clock(case.reached_at) if case.reached_at else "not yet"],
            ["guardian", case.guardian or "not recorded"],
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
    if case.file.nickname:
        click.echo(f"Their nickname in that group: {one_line(case.file.nickname)}")
    for entry in case.timeline():
        if entry.skipped:
            click.echo(f"[{entry.skipped} left out]")
        if isinstance(entry, LogEntry):
            follow_up = f"follow-up {beijing_date(entry.remind_at)}" if entry.remind_at else ""
            line = " ".join(
                filter(None, (f"[{entry.what}]", entry.by, *entry.outcomes, entry.guardian, follow_up))
            )
        else:
            state = ", ".join(filter(None, (entry.delivery, entry.way)))
            facts = {"text": one_line(entry.text), "delivery": f" ({state})" if state else ""}
            line = _ENTRIES[entry.role].format_map(dict(entry) | facts)
        click.echo(f"{clock(entry.at)}  {line}")


@command.command()
@click.argument("number")
@click.option("--take-over", is_flag=True, help="Take it from whoever holds it. They are told.")
def ack(number: str, take_over: bool) -> None:
    """Take the case, so that paging stops. Ringing only pauses, until the student is reached."""
    _at_desk(lambda desk: desk.take(number, over=take_over))
    click.echo(f"Case {number} is yours.")


@command.command()
@click.argument("number")
@click.argument("text", required=False, default="")
def reached(number: str, text: str) -> None:
    """Record that you have spoken to the student, so that ringing stops. TEXT is kept as a note."""
    case = _at_desk(lambda desk: desk.reached(number, text))
    click.echo("Recorded.")
    _ask_about_guardian(case)


@command.command()
@click.argument("number")
@click.argument("answer", type=click.Choice([each.value for each in Guardian]))
@click.argument("text", required=False, default="")
def guardian(number: str, answer: str, text: str) -> None:
    """Record whether the guardian or emergency contact was told, or why not. `other` needs TEXT."""
    _at_desk(lambda desk: desk.guardian(number, Guardian(answer), text))
    click.echo("Recorded.")


def _ask_about_guardian(case: Case) -> None:
    if case.asks_about_guardian:
        click.echo(
            f"Was the guardian told? Answer with `owl cases guardian {case.number} {'|'.join(Guardian)}`."
        )


@command.command()
@click.argument("number")
@click.argument("text")
def note(number: str, text: str) -> None:
    """Add a note for colleagues."""
    _at_desk(lambda desk: desk.note(number, text))
    click.echo("Noted.")


@command.command()
@click.argument("number")
@click.argument("text")
def send(number: str, text: str) -> None:
    """Write to the student, labelled as a person."""
    _at_desk(lambda desk: desk.write(number, text))
    click.echo(f"Queued. `owl cases show {number}` has its delivery and the student's answers.")


@command.command("hand-back")
@click.argument("number")
def hand_back(number: str) -> None:
    """End your talk with the student, so that she answers again. You keep the case."""
    _at_desk(lambda desk: desk.hand_back(number))
    click.echo("She answers the student again.")


@command.command()
@click.argument("number")
@click.option("--outcome", "outcomes", multiple=True, type=click.Choice([each.value for each in CaseOutcome]))
@click.option("--remind-on", type=DAY, help="Remind whoever is on duty on this day.")
def close(number: str, outcomes: tuple[str, ...], remind_on: datetime | None) -> None:
    """Close the case. In a terminal it asks first if something is unfinished, such as an emergency."""
    day, named = remind_on.date() if remind_on else None, [CaseOutcome(each) for each in outcomes]

    def attempt(*, sure: bool) -> Case:
        return _at_desk(lambda desk: desk.close(number, named, remind_on=day, sure=sure))

    try:
        case = attempt(sure=False)
    except Unfinished as why:
        if why.talker:
            click.echo(f"{why.talker} is talking with the student.", err=True)
        if why.unseen_after is not None:
            click.echo(f"The student has written more. `owl cases show {number}` has it.", err=True)
        if why.unreached:
            click.echo("This is an emergency, and nobody has reached the student.", err=True)
        if why.guardian:
            click.echo(
                f"The guardian is recorded as not told ({why.guardian}). This overrules that.", err=True
            )
        if sys.stdin.isatty():
            click.confirm("Close the case all the same?", abort=True, err=True)
        case = attempt(sure=True)
    click.echo(f"Case {number} is closed.")
    _ask_about_guardian(case)
    if case.owes_a_report:
        click.echo("School staff must report suspected abuse to the police. OWL does not.")


@command.command()
@click.argument("number")
def reopen(number: str) -> None:
    """Open a closed case again, and take it."""
    _at_desk(lambda desk: desk.reopen(number))
    click.echo(f"Case {number} is open again, and yours.")


@command.command("follow-up")
@click.argument("number")
@click.option("--on", "day", type=DAY, help="Remind whoever is on duty on this day, in place of any other.")
@click.option("--done", is_flag=True, help="Record that the student has been followed up.")
def follow_up(number: str, day: datetime | None, done: bool) -> None:
    """Move a closed case's follow-up, or record that it was made."""
    if done == bool(day):
        raise click.UsageError("Give either --on DATE or --done.")
    if day:
        _at_desk(lambda desk: desk.remind_on(number, day.date()))
    else:
        _at_desk(lambda desk: desk.followed_up(number))
    click.echo("Recorded.")


@command.command()
@click.option("--from", "start", type=DAY, help="The first day; by default, of this term.")
@click.option("--to", "end", type=DAY, help="The last day.")
@click.option("--format", "form", type=click.Choice(["json", "html", "csv"]), default="json")
def report(start: datetime | None, end: datetime | None, form: str) -> None:
    """Counts and waits for a term. It names nobody, and hides what rests on fewer than five students."""
    from owl_ops.cases import term
    from owl_ops.console.rendering import document

    today, dates = beijing_time(CLOCK.now()).date(), [each.date() if each else None for each in (start, end)]
    try:
        figures = _at_desk(lambda desk: term.build(desk, today, *dates))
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
    click.echo(_transact(lambda tx: export_marks(tx, operator())), nl=False)


@command.command("near-misses")
def list_near_misses() -> None:
    """The last week's close calls, and what only the second opinion caught. The view is audited."""
    misses = _transact(lambda tx: review_near_misses(tx, operator()))
    print_table(
        [
            ["when", "why", "kind", "text"],
            *([clock(m.at), m.why, m.kind, " ".join(m.text.split())] for m in misses),
        ]
    )


@command.command("audit")
def show_audit() -> None:
    """Who viewed or handled what, newest first."""
    entries = with_store(lambda _, store: audit_entries(store, "case."))
    print_table(
        [["when", "who", "what", "case"], *([clock(e.at), e.by, e.action, e.target] for e in entries)]
    )


def _transact(work: Callable[[Transaction], Awaitable[T]]) -> T:
    return with_store(lambda _, store: store.transact(Origin(), work))


def _at_desk(work: Callable[[Desk], Awaitable[T]]) -> T:
    try:
        return with_store(lambda settings, store: work(Desk(store, settings.safety, operator())))
    except NoSuchCase as missing:
        raise click.UsageError(f"There is no open case {missing}. See `owl cases list`.") from None
    except HeldByAnother as held:
        raise click.UsageError(
            f"{held.holder} holds this case. `owl cases ack --take-over` takes it."
        ) from None
    except IsOpen as other:
        raise click.UsageError(f"This student's case {other.number} is open.") from None
    except (BadText, BadDate) as error:
        raise click.UsageError(str(error)) from None
