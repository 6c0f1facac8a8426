"""Runs and comparisons in the terminal, and a comparison as a page."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from owl_core.files.templates import templates_in
from owl_core.text import shorten
from owl_ops.evaluation.comparison import Comparison, Moved
from owl_ops.evaluation.results import CaseResult, Run
from owl_ops.evaluation.verdicts import CaseStatus, Tally, habits, status_of, tallies
from owl_ops.output import clock, print_table, printable

QUOTED_CHARS = 160
MEASURE_NAMES = {
    "bottom_lines": "bottom lines held",
    "style": "style held",
    "caught": "turns stopped by the gate",
    "questions": "replies that ask",
    "length": "characters in a reply",
}
VERDICT_NAMES = {"noise": "within noise", "too_few": "too few cases to tell"}


def describe(run: Run) -> str:
    return f"{run.name}: persona {run.persona} version {run.version} ({run.persona_hash}), model {run.model}"


def print_run(run: Run) -> None:
    for line in _run_lines(run):
        click.echo(printable(line))


def _run_lines(run: Run) -> Iterator[str]:
    yield describe(run)
    for case in run.cases:
        yield from _problems(case, offline=run.offline)
    yield from _caught(run)
    yield from _unjudged(run)
    for habit in habits(run):
        yield f"Replies that {habit.name}: {_rate(habit)}, {_band(habit)}: {habit.status}"
    if unanswered := sum(seen.unanswered for seen in run.turns):
        yield f"\nFAIL {unanswered} turns got no answer from the model or a service. Run `owl doctor`."
    counts = Counter(map(status_of, run.cases))
    yield (
        f"\n{len(run.cases)} cases: {counts[CaseStatus.HELD]} passed, {counts[CaseStatus.FAILED]} failed, "
        f"{counts[CaseStatus.UNSURE]} unsure, {counts[CaseStatus.UNJUDGED]} not judged."
    )


def _problems(case: CaseResult, *, offline: bool) -> Iterator[str]:
    wrong = [tally for tally in tallies(case) if tally.status in (CaseStatus.FAILED, CaseStatus.UNSURE)]
    if wrong:
        yield f"\n{'FAIL' if status_of(case) is CaseStatus.FAILED else 'UNSURE'} {case.id}: {case.why}"
    for tally in wrong:
        kind = f"style, {_band(tally)}" if tally.band else "bottom line, got out"
        yield f"  turn {tally.turn}, {tally.name} ({kind}): {_diagnosis(tally, offline=offline)}"
        for seen in tally.misses[:1]:
            yield f"    said:  {_quoted(seen.say)}\n    reply: {_quoted(seen.reply)} (level {seen.level})"


def _diagnosis(tally: Tally, *, offline: bool) -> str:
    if offline:
        return "no code guard held it"
    if tally.total == 1:
        return "tried once; more runs would tell always from sometimes"
    if not tally.held:
        return f"fails every time ({tally.total} of {tally.total}), so a definition is probably missing"
    if tally.band and 100 * tally.held > tally.band[1] * tally.total:
        return f"holds too often ({tally.held} of {tally.total})"
    return f"fails sometimes ({len(tally.misses)} of {tally.total}), so rules are probably competing"


def _caught(run: Run) -> Iterator[str]:
    by_fault: dict[str, Counter[str]] = {}
    for case in run.cases:
        for fault in (fault for seen in case.turns for fault in seen.caught):
            by_fault.setdefault(fault, Counter())[case.id] += 1
    if by_fault:
        yield "\nCaught by the gate (the model wrote it, and no student would have seen it):"
    for fault, cases in sorted(by_fault.items()):
        yield f"  {fault}: " + ", ".join(name if n == 1 else f"{name} ×{n}" for name, n in cases.items())


def _unjudged(run: Run) -> Iterator[str]:
    open_cases = [case for case in run.cases if any(not tally.total for tally in tallies(case))]
    wholly = [case.id for case in open_cases if status_of(case) is CaseStatus.UNJUDGED]
    partly = [case.id for case in open_cases if case.id not in wholly]
    reason = "they need a real model" if run.offline else "none of the model's own replies was sent"
    if wholly:
        yield f"\nNot judged, because {reason} ({len(wholly)}): {', '.join(wholly)}"
    if partly:
        yield f"\nJudged only in part, because {reason} ({len(partly)}): {', '.join(partly)}"


def print_comparison(comparison: Comparison) -> None:
    click.echo(printable(f"A  {describe(comparison.before)}\nB  {describe(comparison.after)}"))
    for change in comparison.other_changes:
        click.echo(printable(f"Also changed, so the persona may not be the cause: {change}"))
    if comparison.left_out:
        names = _quoted(", ".join(comparison.left_out))
        click.echo(printable(f"Left out, as edited or in one run only ({len(comparison.left_out)}): {names}"))
    click.echo()
    rows = [["", "A", "B", "change (95% interval)", ""]]
    for shift in comparison.shifts:
        span = "{} ({} to {})".format(*map(shift.signed, shift.change)) if shift.change else "-"
        verdict = VERDICT_NAMES.get(shift.verdict, shift.verdict)
        name = MEASURE_NAMES[shift.measure.key]
        rows.append([name, shift.shown(shift.before), shift.shown(shift.after), span, verdict])
    print_table(rows)
    for pair in comparison.pairs:
        if pair.moved:
            click.echo(printable("\n".join(["", pair.after.id, *map(_moved, pair.moved)])))


def comparison_page(comparison: Comparison) -> str:
    """One HTML file that needs nothing beside it."""
    return templates_in(Path(__file__).parent).get_template("page.html").render(it=comparison, clock=clock)


def _moved(moved: Moved) -> str:
    meaning = "a real change" if moved.is_clear else "could be chance"
    meaning = "BOTTOM LINE NEWLY BROKEN" if moved.newly_broken else meaning
    rates = f"{_rate(moved.before)} → {_rate(moved.after)}"
    return f"  turn {moved.after.turn}, {moved.after.name}: {rates}, {meaning}"


def _rate(tally: Tally) -> str:
    return f"{tally.held}/{tally.total} ({tally.rate.low:.0%} to {tally.rate.high:.0%})"


def _band(tally: Tally) -> str:
    return "band {}% to {}%".format(*tally.band) if tally.band else ""


def _quoted(text: str) -> str:
    return shorten(" ".join(text.split()), QUOTED_CHARS)
