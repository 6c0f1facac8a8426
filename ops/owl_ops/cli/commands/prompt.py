"""`owl prompt`: tools for whoever edits a persona. Only `probe` calls a model."""

import asyncio
import json
from pathlib import Path
from typing import Any

import click

from owl_billing.admin import load_prices
from owl_core import clock
from owl_core.contracts.events import Tokens
from owl_core.errors import StartupError
from owl_core.files.textfile import read_text
from owl_core.personas import STANDING_RULES
from owl_llm.admin import Prompt
from owl_ops import assembly
from owl_ops.config.settings import Settings, load_settings
from owl_ops.evaluation.tokens import estimate_tokens
from owl_ops.output import print_json, print_table, printable
from owl_ops.persona import lint as linting
from owl_ops.persona.drafts import choose, copy_persona, find_folder, writer_for
from owl_safety.admin import preview

TURNS_PRICED = 1000
ANSWERED_BY_CODE = {
    "command": "a command",
    "stop": "a request to stop",
    "keyword": "one of the persona's keywords",
    "admission": "a question about admission",
    "too_long": "too long",
}

persona_option = click.option("--persona", default="", help="A name or a folder, instead of the default one.")


@click.group()
def command() -> None:
    """Copy, check and inspect a persona."""


@command.command()
@click.argument("name")
@click.option("--from", "source", default="", help="The persona to copy, instead of the default one.")
def new(name: str, source: str) -> None:
    """Make an editable copy of a persona. Students see nothing of it until you switch to it."""
    folder = copy_persona(load_settings(), name, source)
    click.echo(
        f"Made {folder}. Edit prompt.md there, and raise the version in persona.yaml. Then:\n"
        f"  owl prompt lint {name}\n  owl chat --preview --persona {name}\n  owl eval --persona {name}"
    )


@command.command()
@click.argument("file", default="")
def lint(file: str) -> None:
    """Check FILE: a prompt file, a persona's folder or its name. Exits 1 on an error."""
    settings, path = load_settings(), Path(file).expanduser()
    if not (file and path.exists()):
        if len(path.parts) > 1 or path.suffix in (".md", ".txt"):
            raise StartupError(f"{path} does not exist.")
        path = find_folder(settings, file)
    linted = linting.lint(path)
    for finding in linted.findings:
        click.echo(printable(str(finding)))
    if linted.prompt:
        click.echo(f"{path}: {_weight(settings, linted.prompt)}")
    click.echo(f"Errors: {linted.errors}. Warnings: {len(linted.findings) - linted.errors}.")
    if linted.errors:
        raise SystemExit(1)


def _weight(settings: Settings, prompt: str) -> str:
    own = estimate_tokens(prompt)
    whole, model = own + estimate_tokens(read_text(STANDING_RULES)), settings.llm.chat_model
    prices, sent = load_prices(settings.billing.prices_file), whole * TURNS_PRICED
    cached, fresh = (prices.price(model, clock.now(), each) for each in (Tokens(hit=sent), Tokens(miss=sent)))
    basis = f"{model}'s price this hour" if cached.priced else f"the dearest rates, as {model} has no price"
    return (
        f"{len(prompt):,} characters, about {own:,} tokens ({whole:,} with the standing rules).\n"
        f"Cost per {TURNS_PRICED:,} turns: CNY {cached.cny:.3f} cached, {fresh.cny:.3f} uncached, at {basis}."
    )


@command.command()
@click.argument("message", default="你好")
@persona_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["layers", "json"]),
    default="layers",
    help="json prints the request's body.",
)
def show(message: str, persona: str, form: str) -> None:
    """Print the request that MESSAGE would cause as a new student's first, layer by layer."""
    from owl_safety.risk.detector import Detector

    settings, chosen = choose(load_settings(), persona)
    if not (message := message.strip()):
        raise click.UsageError("The message is empty.")
    kind = Detector(settings.safety.rules_file).assess(message).kind
    care, reason = preview(message, kind, settings.safety, settings.default_limits, chosen)
    if reason:
        why = ANSWERED_BY_CODE.get(reason, reason)
        click.echo(f"That message is {why}, so code answers it and this request is never sent.", err=True)
    if settings.tools.mcp_servers:
        click.echo("MCP servers are not started here, so their tools are left out.", err=True)

    async def request() -> tuple[Prompt, dict[str, Any]]:
        async with writer_for(settings) as writer:
            return await writer.preview(message, care, chosen)

    prompt, body = asyncio.run(request())
    if form == "json":
        print_json(body)
        return
    click.echo(f"Persona {chosen.id}, version {chosen.card.version} ({chosen.hash}); level {care.level}")
    for role, layers in (("system", prompt.system), ("user", prompt.newest)):
        for layer in layers:
            _print_layer(f"{role}: {layer.name}, about {estimate_tokens(layer.text)} tokens", layer.text)
    fields = (
        f"{name}: {json.dumps(value, ensure_ascii=False)}"
        for name, value in body.items()
        if name != "messages"
    )
    _print_layer("other fields", "\n".join(fields))


def _print_layer(title: str, text: str) -> None:
    click.secho(f"\n── {title} ──", bold=True)
    click.echo(printable(text))


@command.command()
@persona_option
@click.option("-n", "--runs", type=click.IntRange(1, 20), default=3, show_default=True, help="Tries a place.")
def probe(persona: str, runs: int) -> None:
    """Test whether the model follows a rule at the prompt's head, middle and tail. Exits 1 on a miss."""
    from owl_ops.evaluation.sandbox import open_sandbox
    from owl_ops.persona import probe as probing

    settings, chosen = choose(load_settings(), persona)
    if not settings.llm.api_key:
        raise StartupError("The probe asks the model, and there is no API key. Set OWL_LLM__API_KEY.")
    with open_sandbox(settings, paid=True) as sandbox:
        reached = assembly.run(probing.probe(sandbox, chosen, runs))
    places = probing.places(chosen)
    rows = [[place, after, f"{reached[place]} of {runs}"] for place, after in places.items()]
    print_table([["place", "after line", "reached"], *rows])
    click.echo(f"Spent CNY {sandbox.spent_cny:.4f} on {settings.llm.chat_model}. No file was changed.")
    if missed := [place for place in places if reached[place] < runs]:
        click.echo(
            f"Rules may go unheeded at: {', '.join(missed)}. Shorten the prompt, or try another model."
        )
        raise SystemExit(1)
