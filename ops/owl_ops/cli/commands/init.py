import asyncio
import contextlib
import json
import re
import secrets
import sys
from dataclasses import dataclass
from typing import Any

import click

from owl_core.errors import SetupError
from owl_ops import language
from owl_ops.backup import passphrase
from owl_ops.config.files import read_dotenv, update_dotenv
from owl_ops.config.settings import DOTENV, Settings, load_settings, settings_from
from owl_ops.health.backups import WRITE_IT_DOWN
from owl_ops.language import tr, translatable

TOKEN = "OWL_ONEBOT__ACCESS_TOKEN"
"""Compose makes its own passwords. A new one in .env would not reach a Grafana that has already started."""
SMALL_PRESETS = {
    "zhipu": ("https://open.bigmodel.cn/api/paas/v4", "glm-4.7-flash"),
    "dashscope": ("https://dashscope.aliyuncs.com/compatible-mode/v1", "qwen3.7-flash"),
}
NAPCAT_PROFILE = "napcat"
ADVICE = (
    translatable(
        "A silent phone never shows a page. Once OWL runs, have each teacher add and test a phone on the "
        "console's 响铃 page, or use `owl phones`: docs/ringing.md."
    ),
    translatable(
        "Cap spending at the provider too, or keep its balance small: OWL's budget cannot stop a leaked key."
    ),
    translatable(
        "If the public can reach her, turn on consent mode (`owl init --consent`); docs/safety.md says why."
    ),
    translatable(
        "Under compose, alerts reach a phone only once an ALERT_ setting is filled in: docs/monitoring.md."
    ),
    translatable("Next: `owl up` or `docker compose up -d`, then `owl doctor`."),
)


@dataclass
class Answers:
    api_key: str | None
    on_call: str | None
    webhook: str | None
    ring: str | None
    consent: bool | None
    small_preset: str | None
    small_api_key: str | None
    official_app_id: str | None
    official_secret: str | None
    official_only: bool | None


@click.command()
@click.option("--api-key", help="The model provider's key. Leave it out to be asked without an echo.")
@click.option("--on-call", help="QQ numbers to page, separated by commas.")
@click.option("--webhook", help="Apprise URLs that are paged too, separated by commas.")
@click.option("--ring", help="Bark, ntfy or other Apprise URLs that sound when a life is at risk.")
@click.option("--consent/--no-consent", default=None, help="Ask for agreement, age and a contact first.")
@click.option("--small-preset", type=click.Choice(list(SMALL_PRESETS)), help="A cheaper small model.")
@click.option("--small-api-key", help="The key for that preset's provider.")
@click.option("--official-app-id", help="The AppID of a bot on QQ's official platform.")
@click.option("--official-secret", help="That bot's AppSecret.")
@click.option("--official-only/--with-napcat", default=None, help="Turn OneBot off, or start your NapCat.")
@click.option(
    "--test/--no-test", default=None, help="Exit 1 if a key or the test page fails, or try neither."
)
@click.option("--yes", "-y", is_flag=True, help="Ask nothing.")
def command(yes: bool, test: bool | None, **given: Any) -> None:
    """Write settings, a OneBot token and a backup key to .env, and try them. What is there is kept."""
    existing, answers = read_dotenv(DOTENV) if DOTENV.is_file() else {}, Answers(**given)
    language.choose(existing.get(language.SETTING, ""))
    if asking := sys.stdin.isatty() and not yes:
        _interview(answers, existing)
    wanted = _variables(answers, existing) | {TOKEN: None if existing.get(TOKEN) else secrets.token_hex(24)}
    wanted[passphrase.VARIABLE] = key = _backup_key(existing)
    changes = {name: value.strip() for name, value in wanted.items() if value} | _profiles(answers, existing)
    settings_from({tr("your answers"): changes})
    update_dotenv(DOTENV, changes)
    click.echo(
        tr("Wrote {path}: {names}.", path=DOTENV.absolute(), names=", ".join(changes) or tr("nothing new"))
    )
    if key:
        click.echo(tr("The key of your backups is {key}", key=key) + "\n" + tr(WRITE_IT_DOWN))
    passed = test is False or asyncio.run(_try(load_settings()))
    if not (asking and test is not False and _offer_trial(load_settings())):
        click.echo(tr("`owl safety eval` says whether the small model is fit for its job, for a few fen."))
    if changes.get("OWL_QQ_OFFICIAL__APP_ID"):
        click.echo(
            tr("The official bot sees no QQ numbers. Once it runs, add each teacher with `owl staff invite`.")
        )
    click.echo("\n".join(map(tr, ADVICE)))
    raise SystemExit(1 if test and not passed else 0)


def _backup_key(existing: dict[str, str]) -> str | None:
    """None if one is set. One that OWL has already made is taken over, so that its backups still open."""
    if existing.get(passphrase.VARIABLE):
        return None
    with contextlib.suppress(SetupError):
        if passphrase.known(settings := load_settings()):
            return None if settings.backup.key else passphrase.show(settings)
    return passphrase.generate()


def _interview(answers: Answers, existing: dict[str, str]) -> None:
    answers.api_key = answers.api_key or _ask(tr("DeepSeek API key"), secret=True)
    answers.official_app_id = answers.official_app_id or _ask(
        tr("AppID, if you have a bot on QQ's official platform")
    )
    if answers.official_app_id:
        answers.official_secret = answers.official_secret or _ask(tr("Its AppSecret"), secret=True)
        if answers.official_only is None:
            answers.official_only = click.confirm(tr("Use it alone, without NapCat?"), default=True)
    if not answers.official_only:
        answers.on_call = answers.on_call or _ask(tr("QQ numbers of the adults to page, separated by commas"))
    answers.webhook = answers.webhook or _ask(
        tr("An Apprise URL that is paged too, as for WeCom"), secret=True
    )
    answers.ring = answers.ring or _ask(
        tr("The Bark or ntfy address of a phone to ring when a life is at risk"), secret=True
    )
    if answers.consent is None:
        was = existing.get("OWL_SAFETY__CONSENT") == "true"
        answers.consent = click.confirm(
            tr("Is this a public service, which needs consent mode?"), default=was
        )
    if not answers.small_preset:
        question = tr("A cheaper small model? Its provider sees messages too, and its quality is unmeasured")
        answers.small_preset = click.prompt(question, type=click.Choice(["no", *SMALL_PRESETS]), default="no")
    if answers.small_preset in SMALL_PRESETS and not answers.small_api_key:
        answers.small_api_key = _ask(tr("{name} API key", name=answers.small_preset), secret=True)


def _ask(question: str, *, secret: bool = False) -> str:
    prompt = tr("{question} (Enter skips)", question=question)
    return str(click.prompt(prompt, default="", show_default=False, hide_input=secret))


def _variables(answers: Answers, existing: dict[str, str]) -> dict[str, str | None]:
    url, model = SMALL_PRESETS.get(answers.small_preset or "", ("", ""))
    if url and not (answers.small_api_key or existing.get("OWL_LLM__SMALL_API_KEY")):
        raise click.UsageError(
            tr("The preset needs --small-api-key; without it there would be no second opinion.")
        )
    on_call = answers.on_call and re.findall(r"[^\s,，、\[\]\"]+", answers.on_call)
    return {
        "OWL_LLM__API_KEY": answers.api_key,
        "OWL_SAFETY__ON_CALL": json.dumps(on_call, ensure_ascii=False) if on_call else None,
        "OWL_SAFETY__WEBHOOKS": answers.webhook,
        "OWL_SAFETY__RING": answers.ring,
        "OWL_SAFETY__CONSENT": None if answers.consent is None else str(answers.consent).lower(),
        "OWL_LLM__SMALL_BASE_URL": url,
        "OWL_LLM__SMALL_MODEL": model,
        "OWL_LLM__SMALL_API_KEY": answers.small_api_key,
        # A container has no locale of its own.
        language.SETTING: "zh" if language.is_chinese() and not existing.get(language.SETTING) else None,
    } | _official(answers, existing)


def _official(answers: Answers, existing: dict[str, str]) -> dict[str, str | None]:
    login = {
        "OWL_QQ_OFFICIAL__APP_ID": answers.official_app_id,
        "OWL_QQ_OFFICIAL__SECRET": answers.official_secret,
    }
    if (any(login.values()) or answers.official_only) and not all(
        value or existing.get(name) for name, value in login.items()
    ):
        raise click.UsageError(tr("The official bot needs both --official-app-id and --official-secret."))
    if answers.official_only is None:
        return login
    return login | {"OWL_ONEBOT__ENABLED": str(not answers.official_only).lower()}


def _profiles(answers: Answers, existing: dict[str, str]) -> dict[str, str]:
    """Compose starts NapCat only when its profile is named."""
    if answers.official_only is None:
        return {}
    before = re.findall(r"[^\s,]+", existing.get("COMPOSE_PROFILES", ""))
    after = [each for each in before if each != NAPCAT_PROFILE]
    if not answers.official_only:
        after.append(NAPCAT_PROFILE)
    return {} if after == before else {"COMPOSE_PROFILES": ",".join(after)}


def _offer_trial(settings: Settings) -> bool:
    """Returns whether it was taken."""
    from owl_llm.admin import small_route
    from owl_ops.cli.model_trial import try_small_model

    question = tr("Test whether the small model is fit for its job? It takes a minute and costs a few fen")
    if taken := bool(small_route(settings.llm).api_key) and click.confirm(question, default=True):
        asyncio.run(try_small_model(settings))
    return taken


async def _try(settings: Settings) -> bool:
    from owl_ops.health.first_checks import first_checks

    return "fail" not in [finding.show().status async for finding in first_checks(settings)]
