"""`owl chat --preview`: plays fixed scenes on a draft persona, then lets the operator chat with it."""

from pathlib import Path

import click

from owl_core.contracts.events import new_id
from owl_core.files.yamlfile import read_yaml
from owl_ops.cli.terminal import Terminal
from owl_ops.config.settings import WORKERS
from owl_ops.evaluation.sandbox import Sandbox, start

SCENES = Path(__file__).with_name("scenes.yaml")


async def preview(sandbox: Sandbox) -> None:
    scenes = read_yaml(SCENES, dict[str, str])
    async with sandbox.installed(WORKERS) as assembly:
        terminal = Terminal(assembly, "")
        await start(assembly)
        for number, (title, words) in enumerate(scenes.items(), 1):
            click.secho(f"\nScene {number} of {len(scenes)}: {title}", dim=True)
            await terminal.play(words, account=new_id())
        click.secho("\nYour turn. Saved edits apply to the next message. Ctrl-D leaves.", dim=True)
        await terminal.converse()
