import sys

import click

from owl_core.files.reloading import broken_files
from owl_core.logs import configure_logs
from owl_gateway.settings import REVERSE_PATH
from owl_ops import assembly
from owl_ops.backup import passphrase
from owl_ops.config.settings import EVERYTHING, load_settings
from owl_ops.health.backups import UNSEEN_KEY


@click.command()
def command() -> None:
    """Run all five services and the console in one process."""
    settings = load_settings()
    configure_logs(settings.log_level)
    assembly.serve(settings, EVERYTHING, _announce)


def _announce(running: assembly.Assembly, port: int) -> None:
    settings = running.settings
    if sys.stdout.isatty():
        token = assembly.onebot_token(settings).get_secret_value()
    elif settings.onebot.access_token:  # Output that is not a terminal is somebody's log.
        token = "(the value of OWL_ONEBOT__ACCESS_TOKEN)"
    else:
        token = f"(the contents of {assembly.token_file(settings)})"
    http = f"http://{assembly.reachable(settings.http.host)}:{port}"
    napcat = [
        "In NapCat's network settings, add a WebSocket client:",
        f"  URL             ws://{assembly.reachable(settings.onebot.host)}:{running.onebot_port}{REVERSE_PATH}",
        f"  Token           {token}",
        "  Message format  array",
    ]
    lines = [
        "OWL is running. " + ("\n".join(napcat) if settings.onebot.enabled else ""),
        f"Health: {http}/healthz",
        f"Console: {http}/console/ (make a login with `owl console user add NAME --role counsellor`)",
    ]
    if settings.qq_official.app_id:
        lines.append("The official QQ bot is connecting; `owl status` says when it is online.")
    if settings.web_chat.enabled:
        lines.append(f"Web chat: {http}/chat/")
    if not settings.llm.api_key:
        lines.append("No API key is set, so she answers from local lines. Run `owl init` to add one.")
    if not settings.safety.someone_on_call:
        lines.append(
            "Nobody is on call in the settings. Unless `owl staff list` names someone, "
            "a student in danger gets the hotline, but no person is paged."
        )
    if settings.backup.keep and passphrase.current(settings) and passphrase.is_unseen(settings):
        lines.append(UNSEEN_KEY)
    lines += [f"Left out until it is mended: {fault}" for fault in broken_files()]
    click.echo("\n".join(lines))
