"""The gateway service: QQ on one side, the streams on the other."""

from owl_core.records import MINUTE
from owl_core.runtime import Runtime, StartupError
from owl_gateway.metrics import QQ_ONLINE
from owl_gateway.onebot.catch_up import CatchUp
from owl_gateway.onebot.lookups import Lookups
from owl_gateway.onebot.pacing import Pacer
from owl_gateway.onebot.presence import Presence
from owl_gateway.onebot.receiver import Receiver
from owl_gateway.onebot.sender import QQChannel
from owl_gateway.onebot.sockets import keep_dialling, reverse_app
from owl_gateway.settings import OneBotSettings
from owl_gateway.wiring import attach

ALARM_POLL_SECONDS = 0.25


async def install(runtime: Runtime, onebot: OneBotSettings) -> int:
    """Returns the port at which NapCat can dial in."""
    token = _token(onebot)
    presence = Presence(runtime.store)
    pacer, lookups = Pacer(presence, onebot.send_gap_seconds), Lookups(presence)
    intake = attach(runtime, QQChannel(presence, pacer))
    catch_up = CatchUp(runtime, presence, intake, lookups, onebot.catch_up_minutes * MINUTE)
    presence.on_return = catch_up.begin
    receiver = Receiver(onebot, presence, intake, lookups, catch_up)

    runtime.flags["qq_online"] = lambda: presence.online
    runtime.checks["qq"] = lambda: not presence.logged_out
    QQ_ONLINE.set_function(lambda: presence.online)
    runtime.background("pacing", pacer.run)
    runtime.background("catch-up", catch_up.run)
    runtime.every(ALARM_POLL_SECONDS, "qq alarm", presence.alarm_if_away)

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
    if not (token.isascii() and token.isprintable()):
        raise StartupError(
            "OWL_ONEBOT__ACCESS_TOKEN travels in an HTTP header, so use only ASCII characters."
        )
    return token
