import json
import re
import secrets
import sys

import click

from owl_core.files.textfile import read_text
from owl_ops.assembly import write_secret
from owl_ops.config.files import read_dotenv
from owl_ops.config.settings import DOTENV, settings_from

GENERATED = ("OWL_ONEBOT__ACCESS_TOKEN", "REDIS_PASSWORD", "GRAFANA_ADMIN_PASSWORD", "NAPCAT_WEBUI_TOKEN")
SMALL_PRESETS = {
    "zhipu": ("https://open.bigmodel.cn/api/paas/v4", "glm-4.7-flash"),
    "dashscope": ("https://dashscope.aliyuncs.com/compatible-mode/v1", "qwen3.7-flash"),
}
ADVICE = """\
Cap spending at the provider too, or keep its balance small: OWL's budget cannot stop a leaked key.
If the public can reach her, turn on consent mode (`owl init --consent`); docs/safety.md says why.
A cheaper small model is `owl init --small-preset zhipu` or `dashscope`; that provider then sees messages too.
Under compose, alerts reach a phone only once an ALERT_ setting is filled in; docs/monitoring.md says how.
Next: `owl doctor`, then `owl up` or `docker compose up -d`."""


@click.command()
@click.option("--api-key", help="The model provider's key. Leave it out to be asked without an echo.")
@click.option("--on-call", help="QQ numbers to page, separated by commas.")
@click.option("--consent/--no-consent", default=None, help="Ask for agreement, age and a contact first.")
@click.option("--small-preset", type=click.Choice(list(SMALL_PRESETS)), help="A cheaper small model.")
@click.option("--small-api-key", help="The key for that preset's provider.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing.")
def command(
    api_key: str | None,
    on_call: str | None,
    consent: bool | None,
    small_preset: str | None,
    small_api_key: str | None,
    yes: bool,
) -> None:
    """Write settings and fresh secrets to .env. What is already there is kept."""
    existing = read_dotenv(DOTENV) if DOTENV.is_file() else {}
    if sys.stdin.isatty() and not yes:
        api_key = api_key or _ask("DeepSeek API key", secret=True)
        on_call = on_call or _ask("QQ numbers of the adults to page, separated by commas")
        if consent is None:
            was = existing.get("OWL_SAFETY__CONSENT") == "true"
            consent = click.confirm("Is this a public service, which needs consent mode?", default=was)
        if not small_preset:
            choice = click.Choice(["no", *SMALL_PRESETS])
            question = "A cheaper small model? Its provider sees messages too, and its quality is unmeasured"
            small_preset = click.prompt(question, type=choice, default="no")
        if small_preset in SMALL_PRESETS and not small_api_key:
            small_api_key = _ask(f"{small_preset} API key", secret=True)
    url, model = SMALL_PRESETS.get(small_preset or "", ("", ""))
    if url and not (small_api_key or existing.get("OWL_LLM__SMALL_API_KEY")):
        raise click.UsageError(
            "The preset needs --small-api-key; without it there would be no second opinion."
        )
    wanted = {
        "OWL_LLM__API_KEY": api_key,
        "OWL_SAFETY__ON_CALL": on_call
        and json.dumps(re.findall(r"[^\s,，、\[\]\"]+", on_call), ensure_ascii=False),
        "OWL_SAFETY__CONSENT": None if consent is None else str(consent).lower(),
        "OWL_LLM__SMALL_BASE_URL": url,
        "OWL_LLM__SMALL_MODEL": model,
        "OWL_LLM__SMALL_API_KEY": small_api_key,
    } | {name: secrets.token_hex(24) for name in GENERATED if not existing.get(name)}
    changes = {name: value.strip() for name, value in wanted.items() if value}
    settings_from({"your answers": changes})
    write_secret(DOTENV, _updated(read_text(DOTENV) if DOTENV.is_file() else "", changes))
    click.echo(f"Wrote {DOTENV.absolute()}: {', '.join(changes) or 'nothing new'}.\n{ADVICE}")


def _ask(question: str, *, secret: bool = False) -> str:
    return str(click.prompt(f"{question} (Enter skips)", default="", show_default=False, hide_input=secret))


def _updated(text: str, changes: dict[str, str]) -> str:
    """Changes lines in place, so that the operator's comments and order survive."""
    lines = text.splitlines()
    for name, value in changes.items():
        line = f"{name}={value}" if re.fullmatch(r"[\w./:-]*", value) else f"{name}='{value}'"
        places = [
            place for place, old in enumerate(lines) if re.match(rf"\s*(export )?{name}\s*[=＝：]", old)
        ]
        if places:
            lines[places[-1]] = line
        else:
            lines.append(line)
    return "\n".join(lines) + "\n"
