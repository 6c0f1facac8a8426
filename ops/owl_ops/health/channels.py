"""Which ways in a school uses, and whether they work."""

from collections.abc import Sequence

from owl_core.contracts.channels import OFFICIAL, QQ
from owl_core.runtime.heartbeat import Heartbeat, live_heartbeats
from owl_core.store import Store
from owl_gateway.admin import onebot_has_connected, probe_official
from owl_ops.config.settings import Settings
from owl_ops.health import missing
from owl_ops.health.finding import Finding
from owl_ops.language import tr, translatable

CHANNEL_NAMES = {QQ: "QQ", OFFICIAL: "official QQ bot"}
OFFLINE = {
    QQ: translatable(
        "The OneBot end is not connected or not logged in. See docs/qq.md. "
        "If you no longer use one, set OWL_ONEBOT__ENABLED=false."
    ),
    OFFICIAL: translatable("The official bot is not online. The gateway's log says why."),
}
_TROUBLES = {
    "credentials": translatable("The platform rejects OWL_QQ_OFFICIAL__APP_ID or __SECRET. Copy them again."),
    "whitelist": translatable(
        "This host's address is not on the bot's IP whitelist. Add it on the platform."
    ),
    "banned": translatable("The platform has banned this bot."),
    "offline": translatable(
        "The platform cannot be reached. Check the network and OWL_QQ_OFFICIAL__BASE_URL."
    ),
}


async def qq_channels_in_use(
    settings: Settings, store: Store, heartbeats: Sequence[Heartbeat]
) -> dict[str, bool]:
    """Whether each is online. OneBot listens by default, so it is in use only once an end has connected."""

    def flagged(name: str) -> bool:
        return any(heartbeat.flags.get(name) for heartbeat in heartbeats)

    channels = {name: flagged(f"{name}_online") for name in settings.qq_channels}
    expected = settings.onebot.forward_url or flagged(f"{QQ}_in_use") or channels.get(QQ)
    if not (expected or await onebot_has_connected(store)):
        channels.pop(QQ, None)
    return channels


async def examine_channels(settings: Settings, store: Store | None) -> list[Finding]:
    findings = await examine_official(settings)
    if settings.web_chat.enabled:
        findings.append(Finding("ok", "web chat", tr("turned on")))
    elif store and not await qq_channels_in_use(settings, store, await live_heartbeats(store)):
        findings.append(Finding("warn", "channels", tr(missing.ADVICE[missing.CHANNEL])))
    return findings


async def examine_official(settings: Settings) -> list[Finding]:
    official, subject = settings.qq_official, translatable("official QQ bot")
    if not official.app_id:
        text = tr("OWL_QQ_OFFICIAL__APP_ID is not set, so the secret is not used.")
        return [Finding("warn", subject, text)] if official.secret else []
    if not official.secret:
        return [Finding("fail", subject, tr("Set OWL_QQ_OFFICIAL__SECRET."))]
    if trouble := await probe_official(official):
        return [Finding("fail", subject, tr(_TROUBLES[trouble]))]
    return [Finding("ok", subject, tr("the platform takes its credentials"))]
