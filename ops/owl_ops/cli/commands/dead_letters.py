import dataclasses

import click

from owl_core.bus.dead_letters import list_dead_letters, remove
from owl_core.store import Store
from owl_ops.config.settings import Settings
from owl_ops.output import clock, format_option, print_json, print_table
from owl_ops.storage.redis_access import with_store

every_option = click.option("--all", "every", is_flag=True, help="Every dead letter.")


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List, replay or drop the entries that were set aside."""
    if not context.invoked_subcommand:
        context.invoke(show)


@command.command("list")
@format_option
def show(form: str) -> None:
    """Oldest first."""
    letters = with_store(lambda _, store: list_dead_letters(store))
    if form == "json":
        print_json([dataclasses.asdict(letter) for letter in letters])
    elif letters:
        rows = [[each.id, clock(each.at), each.stream, each.type[:40], each.reason] for each in letters]
        print_table([["id", "when", "stream", "event", "reason"], *rows])
    else:
        click.echo("There are no dead letters.")


@command.command()
@click.argument("ids", nargs=-1)
@every_option
def replay(ids: tuple[str, ...], every: bool) -> None:
    """Put entries back on their streams. A message's words are kept for 24 hours."""
    click.echo(f"Replayed {_remove(ids, every, replay=True)}.")


@command.command()
@click.argument("ids", nargs=-1)
@every_option
def drop(ids: tuple[str, ...], every: bool) -> None:
    """Delete entries for good."""
    click.echo(f"Dropped {_remove(ids, every, replay=False)}.")


def _remove(ids: tuple[str, ...], every: bool, *, replay: bool) -> int:
    if bool(ids) == every:
        raise click.UsageError("Give ids from `owl dead-letters list`, or --all.")

    async def work(_: Settings, store: Store) -> int:
        chosen = [letter for letter in await list_dead_letters(store) if every or letter.id in ids]
        if missing := set(ids) - {letter.id for letter in chosen}:
            raise click.UsageError(f"There is no dead letter {', '.join(sorted(missing))}.")
        for letter in chosen:
            await remove(store, letter, replay=replay)
        return len(chosen)

    return with_store(work)
