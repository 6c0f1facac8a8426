"""The gateway service: channels on one side, the streams on the other."""

import math
from collections.abc import Callable, Mapping

from owl_core.clock import MINUTE
from owl_core.contracts.channels import OFFICIAL, QQ
from owl_core.errors import StartupError
from owl_core.personas import Personas
from owl_core.runtime import Runtime
from owl_gateway.channels.onebot.catch_up import CatchUp
from owl_gateway.channels.onebot.flow import Flow
from owl_gateway.channels.onebot.lookups import Lookups
from owl_gateway.channels.onebot.mutes import Mutes
from owl_gateway.channels.onebot.presence import Presence
from owl_gateway.channels.onebot.receiver import Receiver
from owl_gateway.channels.onebot.sender import QQChannel
from owl_gateway.channels.onebot.sockets import keep_dialling, reverse_app
from owl_gateway.metrics import QQ_ONLINE
from owl_gateway.pipeline.backlog import report_backlog
from owl_gateway.pipeline.pacing import Pacer
from owl_gateway.settings import OfficialSettings, OneBotSettings, WebChatSettings
from owl_gateway.wiring import attach

POLL_SECONDS = 0.25
IN_USE_SECONDS = 10


async def install(
    runtime: Runtime,
    onebot: OneBotSettings,
    web_chat: WebChatSettings,
    personas: Personas,
    history_hours: float = 24,
    official: OfficialSettings | None = None,
) -> int:
    """Every channel that is turned on. Returns the port at which NapCat can dial in, if it may."""
    port = await install_qq(runtime, onebot) if onebot.enabled else 0
    if official and official.app_id:
        from owl_gateway.channels.official.service import install as install_official

        install_official(runtime, official)
    if web_chat.enabled:
        from owl_gateway.channels.web.service import install as install_web_chat

        await install_web_chat(runtime, web_chat, personas, history_hours)
    QQ_ONLINE.set_function(lambda: _qq_online(runtime.flags))
    return port


def _qq_online(flags: Mapping[str, Callable[[], bool]]) -> float:
    """NaN while no QQ channel is in use. It is neither 0 nor 1, so no alert takes it for an outage."""
    in_use = [name for name in (QQ, OFFICIAL) if (flag := flags.get(f"{name}_in_use")) and flag()]
    return all(flags[f"{name}_online"]() for name in in_use) if in_use else math.nan


async def install_qq(runtime: Runtime, onebot: OneBotSettings) -> int:
    token, gap = _token(onebot), onebot.send_gap_seconds
    presence = Presence(runtime.store, Flow(gap))
    pacer, lookups = Pacer(gap, presence.permits), Lookups(presence)
    channel = QQChannel(presence, pacer, gap)
    intake = attach(runtime, channel, pacer)
    catch_up = CatchUp(runtime, presence, intake, lookups, onebot.catch_up_minutes * MINUTE)
    mutes = Mutes(runtime.store)
    receiver = Receiver(onebot, presence, channel, intake, lookups, catch_up, mutes)

    def resume() -> None:
        runtime.bus.wake()
        catch_up.begin()

    presence.on_return = resume
    runtime.flags["qq_in_use"] = lambda: presence.in_use or bool(onebot.forward_url)
    runtime.flags["qq_online"] = lambda: presence.online
    runtime.checks["qq"] = lambda: not (presence.logged_out or presence.stalled)
    runtime.background("pacing", pacer.run)
    runtime.background("catch-up", catch_up.run)
    runtime.every(POLL_SECONDS, "catch-up after Redis", catch_up.follow_redis)
    runtime.every(POLL_SECONDS, "mutes", mutes.keep)
    runtime.every(POLL_SECONDS, "qq probe", presence.probe)
    runtime.every(IN_USE_SECONDS, "qq in use", presence.check_in_use)
    runtime.every(POLL_SECONDS, "qq alarm", presence.alarm_if_away)
    if gap:
        report_backlog(runtime, channel, pacer, lambda: presence.flow.seconds_per_send)

    app = reverse_app(token, receiver.serve)
    port = await runtime.listen(app, onebot.host, onebot.port, "OWL_ONEBOT__PORT")
    runtime.resources.push_async_callback(receiver.close)
    if url := onebot.forward_url:
        runtime.background("dialling NapCat", lambda: keep_dialling(url, token, receiver.serve))
    return port


def _token(onebot: OneBotSettings) -> str:
    token = onebot.access_token.get_secret_value().strip() if onebot.access_token else ""
    if not token:
        raise StartupError(
            "QQ cannot connect without a token. Run `owl init`, or set OWL_ONEBOT__ACCESS_TOKEN."
        )
    return token
