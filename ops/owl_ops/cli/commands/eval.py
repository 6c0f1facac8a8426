"""`owl eval`: the regression cases."""

import sys
from pathlib import Path

import click

from owl_core import clock
from owl_core.clock import beijing_time
from owl_core.errors import StartupError
from owl_ops import assembly
from owl_ops.config.settings import Settings, load_settings
from owl_ops.evaluation import comparison, report, results, running, verdicts
from owl_ops.evaluation.casefile import load_cases
from owl_ops.persona.drafts import check_name, choose
from owl_ops.storage.private_redis import make_data_dir

DEFAULT_RUNS = 3
MAX_RUNS = 50
OFFLINE_NAME = "offline"


@click.group(invoke_without_command=True)
@click.option("--offline", is_flag=True, help="Check the code's guards against a careless script. No key.")
@click.option("--persona", default="", help="A persona's name or folder, instead of the default one.")
@click.option(
    "--cases",
    "sources",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A case file or a folder of them, instead of the bundled cases. May be repeated.",
)
@click.option("--only", multiple=True, help="A case's id, or a file's name such as crisis. May be repeated.")
@click.option("-n", "--runs", type=click.IntRange(1, MAX_RUNS), help="Attempts at each case. [3; offline 1]")
@click.option("--name", default="", help="What to save the result as, for `owl eval compare`.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before spending money.")
@click.pass_context
def command(
    context: click.Context,
    offline: bool,
    persona: str,
    sources: tuple[Path, ...],
    only: tuple[str, ...],
    runs: int | None,
    name: str,
    yes: bool,
) -> None:
    """Play the regression cases through the real pipeline, apart from live data. Exits 1 on a failure."""
    if context.invoked_subcommand:
        return
    settings, chosen = choose(load_settings(), persona)
    cases = load_cases(sources, only)
    runs = runs or (1 if offline else DEFAULT_RUNS)
    if not offline and not settings.llm.api_key:
        raise StartupError("There is no API key. Set OWL_LLM__API_KEY, or run `owl eval --offline`.")
    path = _place_for(settings, name, chosen.id, offline=offline)
    if not offline:
        turns = runs * sum(len(case.turns) for case in cases)
        cached, uncached = running.estimate_cost(settings, chosen, turns)
        click.echo(
            f"{len(cases)} cases × {runs} = {turns} turns on {settings.llm.chat_model}. Estimated cost: "
            f"CNY {cached:.2f}, or {uncached:.2f} if nothing is cached. It counts towards the budgets.",
            err=True,
        )
        if not yes and sys.stdin.isatty():
            click.confirm("Go on?", default=True, abort=True, err=True)
    with click.progressbar(length=len(cases) * runs, label="Playing", show_pos=True, file=sys.stderr) as bar:
        run = assembly.run(
            running.evaluate(
                settings, cases, name=path.stem, offline=offline, runs=runs, advance=lambda: bar.update(1)
            )
        )
    results.save(run, path)
    report.print_run(run)
    click.echo(("" if offline else f"Spent CNY {run.cost_cny:.4f}. ") + f"Saved as {run.name} in {path}")
    if verdicts.has_failed(run):
        raise SystemExit(1)


def _place_for(settings: Settings, name: str, persona: str, *, offline: bool) -> Path:
    """Where the result will be saved, checked before anything is spent. A named one is never overwritten."""
    if name:
        check_name(name)
    usual = OFFLINE_NAME if offline else f"{persona}-{beijing_time(clock.now()):%Y%m%d-%H%M%S}"
    path = results.result_path(settings.data_dir, name or usual)
    if name and path.exists():
        raise StartupError(f"A run called {name} is already saved. Choose another name, or delete {path}.")
    make_data_dir(settings.data_dir)
    path.parent.mkdir(exist_ok=True)
    return path


@command.command()
@click.argument("a")
@click.argument("b")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write a page with the replies side by side.",
)
def compare(a: str, b: str, html: Path | None) -> None:
    """Show what changed from run A to run B, each a saved name or a file. Exits 1 if B is worse."""
    data_dir = load_settings().data_dir
    compared = comparison.compare(results.load(data_dir, a), results.load(data_dir, b))
    report.print_comparison(compared)
    if html:
        html.write_text(report.comparison_page(compared), "utf-8")
        click.echo(f"\nOpen {html} in a browser to read the replies.")
    if compared.is_worse:
        raise SystemExit(1)
