import contextlib
import sys

import click

from owl_ops import assembly
from owl_ops.private_redis import find_server, install_advice
from owl_ops.redis_access import redis_in_memory, redis_url
from owl_ops.settings import Settings, load_settings
from owl_ops.terminal import open_terminal


@click.command()
@click.option("--persona", default="", help="Talk to this persona instead of the default one.")
def command(persona: str) -> None:
    """Talk in the terminal, through the whole pipeline.

    With piped input, each line is a message and is answered before the next.
    """
    settings = load_settings()
    trial = not settings.redis_url and not find_server()
    if trial:
        click.echo(
            f"No Redis was found, so this trial runs in memory and keeps nothing. {install_advice()}",
            err=True,
        )
    with redis_in_memory() if trial else redis_url(settings) as url, contextlib.suppress(KeyboardInterrupt):
        assembly.run(_chat(settings, url, persona))


async def _chat(settings: Settings, url: str, persona: str) -> None:
    async with open_terminal(settings, url, persona) as terminal:
        if sys.stdin.isatty():
            click.secho("Type a message, or /help. Ctrl-D leaves.", dim=True)
        await terminal.converse()
