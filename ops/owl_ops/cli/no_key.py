"""What a terminal chat says when there is no key."""

import sys

import click

from owl_core.errors import StartupError
from owl_ops.config.files import update_dotenv
from owl_ops.config.settings import DOTENV, Settings, load_settings, settings_from
from owl_ops.language import tr

KEY = "OWL_LLM__API_KEY"


def explain() -> None:
    lines = (
        tr("There is no API key, so she cannot chat, and answers ordinary messages with fixed lines."),
        tr("These work without one: noticing a crisis and giving the hotline (try 我不想活了), and /help."),
        tr("`scripts/demo` or `owl demo` shows the console and a hand-over to a teacher, with no key."),
        tr("`owl init` or OWL_LLM__API_KEY gives her one."),
    )
    click.echo("\n".join(lines), err=True)


def offer(settings: Settings) -> Settings:
    """Asks for a key, and returns the settings with it. It asks only in a terminal: piped lines are chat."""
    explain()
    while sys.stdin.isatty():
        question = tr("Paste a key to save it in .env, or press Enter to go on without")
        if not (
            key := click.prompt(question, default="", show_default=False, hide_input=True, err=True).strip()
        ):
            break
        try:
            settings_from({tr("your answers"): {KEY: key}})
        except StartupError as error:
            click.echo(str(error), err=True)
        else:
            update_dotenv(DOTENV, {KEY: key})
            return load_settings()
    return settings
