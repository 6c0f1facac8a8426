import contextlib
import sys

import click

from owl_ops import assembly
from owl_ops.cli import no_key
from owl_ops.cli.terminal import open_terminal
from owl_ops.config.settings import Settings, load_settings
from owl_ops.language import tr
from owl_ops.storage.private_redis import find_server, install_advice
from owl_ops.storage.redis_access import redis_in_memory, redis_url


@click.command()
@click.option("--persona", default="", help="Talk to this persona instead of the default one.")
@click.option(
    "--preview",
    is_flag=True,
    help="Play seven fixed scenes first, apart from live data. --persona may then be a draft's folder.",
)
def command(persona: str, preview: bool) -> None:
    """Talk in the terminal, through the whole pipeline.

    With piped input, each line is a message and is answered before the next.
    """
    settings = load_settings()
    if preview:
        _preview(settings, persona)
        return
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
            click.secho(tr("Type a message, or /help. Ctrl-D leaves."), dim=True)
        await terminal.converse()


def _preview(settings: Settings, choice: str) -> None:
    """In a sandbox, because services that are already running know nothing of a draft."""
    from owl_ops.cli.preview import preview
    from owl_ops.evaluation.sandbox import open_sandbox
    from owl_ops.persona.drafts import choose

    settings, persona = choose(settings, choice)
    if not settings.llm.api_key:
        no_key.explain()
    click.secho(f"Persona {persona.id}, version {persona.card.version} ({persona.hash})", dim=True)
    with open_sandbox(settings, paid=True) as sandbox, contextlib.suppress(KeyboardInterrupt):
        assembly.run(preview(sandbox))
