"""`owl cost`: the monthly bill, the price of a call, and repricing. None of them needs Redis."""

import json
from datetime import datetime
from pathlib import Path

import click

from owl_billing.admin import MAX_TOKENS, exact, holidays_warning, load_prices, unpriced_warning
from owl_billing.admin import reprice as reprice_ledger
from owl_billing.report import FORMATS, build_report, parse_month, render
from owl_core import clock
from owl_core.clock import BEIJING, beijing_time
from owl_core.contracts.events import Tokens
from owl_ops.config.settings import load_settings

TOKEN_COUNT = click.IntRange(0, MAX_TOKENS * 100_000)
YEARS = range(2000, 3000)


def _month(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    try:
        return None if text is None else parse_month(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> float:
    if text is None:
        return clock.now()
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise click.BadParameter("write it as 2026-12-25T10:00:00+08:00") from None
    if moment.year not in YEARS:
        raise click.BadParameter(f"the year must be from {YEARS[0]} to {YEARS[-1]}")
    return (moment if moment.tzinfo else moment.replace(tzinfo=BEIJING)).timestamp()


@click.group()
def command() -> None:
    """What the model calls cost."""


@command.command()
@click.option(
    "--month", callback=_month, metavar="YYYY-MM", help="A month in Beijing time. [default: this one]"
)
@click.option("--format", "form", type=click.Choice(FORMATS), default="table", show_default=True)
@click.option("--to", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
def report(month: str | None, form: str, to: Path | None) -> None:
    """Show a month's spend by day, model and purpose."""
    settings = load_settings()
    text = render(build_report(settings.data_dir, settings.billing, settings.rate_limits, month), form)
    if to is None:
        click.echo(text if form == "table" else text.encode(), nl=False)
        return
    try:
        to.write_bytes(text.encode())
    except OSError as error:
        raise click.BadParameter(f"cannot write {to} ({error.strerror})", param_hint="--to") from None


@command.command()
@click.option("--model", required=True, help="As the provider names it, such as deepseek-flash.")
@click.option("--at", callback=_moment, metavar="ISO_TIME", help="Beijing time if no offset. [default: now]")
@click.option("--hit", type=TOKEN_COUNT, default=0, metavar="N", help="Input tokens from the cache.")
@click.option("--miss", type=TOKEN_COUNT, default=0, metavar="N", help="Other input tokens.")
@click.option("--output", type=TOKEN_COUNT, default=0, metavar="N", help="Output tokens, reasoning included.")
@click.option("--format", "form", type=click.Choice(["table", "json"]), default="table", show_default=True)
def price(model: str, at: float, hit: int, miss: int, output: int, form: str) -> None:
    """Price one call."""
    prices = load_prices(load_settings().billing.prices_file)
    cost = prices.price(model, at, Tokens(hit=hit, miss=miss, output=output))
    moment = beijing_time(at)
    if not cost.priced:
        click.echo(unpriced_warning([f"{model} on {moment.date()}"]), err=True)
    if not prices.knows_holidays(moment.year):
        click.echo(holidays_warning(moment.year), err=True)
    if form == "json":
        call = {"model": model, "at": moment.isoformat(timespec="seconds"), "tariff": cost.tariff}
        click.echo(json.dumps(call | {"priced": cost.priced, "cost_cny": exact(cost.cny)}))
    else:
        click.echo(f"{exact(cost.cny)} CNY ({cost.tariff.replace('_', '-') if cost.priced else 'unpriced'})")


@command.command()
@click.option("--month", callback=_month, metavar="YYYY-MM", help="Only this month. [default: all]")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
def reprice(month: str | None, dry_run: bool) -> None:
    """Price recorded calls again, after a price was added or corrected."""
    settings = load_settings()
    done = reprice_ledger(
        settings.data_dir, load_prices(settings.billing.prices_file), month, dry_run=dry_run
    )
    click.echo(
        f"{'Would reprice' if dry_run else 'Repriced'} {done.changed:,} of {done.calls:,} calls: "
        f"{exact(done.before_cny)} CNY before, {exact(done.after_cny)} CNY after."
    )
