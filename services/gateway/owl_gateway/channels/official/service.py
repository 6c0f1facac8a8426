"""Plugs the official channel into a process."""

from owl_core.contracts.channels import OFFICIAL
from owl_core.runtime import Runtime
from owl_gateway.channels.official.api import Api
from owl_gateway.channels.official.health import Health
from owl_gateway.channels.official.ladder import Ladder
from owl_gateway.channels.official.receiver import Receiver
from owl_gateway.channels.official.sender import OfficialChannel
from owl_gateway.channels.official.session import Session
from owl_gateway.channels.official.slots import Slots
from owl_gateway.pipeline.backlog import report_backlog
from owl_gateway.pipeline.pacing import Pacer
from owl_gateway.settings import OfficialSettings
from owl_gateway.wiring import attach

SEND_GAP_SECONDS = 0.1
"""The platform takes ten unprompted messages a second, and states no rate for replies."""
POLL_SECONDS = 0.25


def install(runtime: Runtime, settings: OfficialSettings) -> None:
    """Wrong credentials stop neither the other channels nor the process. They raise an alarm."""
    store, api = runtime.store, Api(settings)
    runtime.resources.push_async_callback(api.aclose)
    health, slots = Health(store), Slots(store)
    pacer = Pacer(SEND_GAP_SECONDS, lambda _: health.may_send)
    channel = OfficialChannel(store, Ladder(api, slots, health), slots, health, pacer)
    session = Session(
        runtime, api, health, Receiver(runtime, attach(runtime, channel, pacer), slots, channel.has_said)
    )
    runtime.flags[f"{OFFICIAL}_in_use"] = lambda: True
    runtime.flags[f"{OFFICIAL}_online"] = lambda: channel.online
    runtime.checks[OFFICIAL] = lambda: not (health.trouble and health.trouble.needs_a_person)
    runtime.background("official pacing", pacer.run)
    runtime.background("official session", session.run)
    runtime.every(POLL_SECONDS, "official session record", session.save)
    runtime.every(POLL_SECONDS, "official alarm", health.alarm_if_away)
    report_backlog(runtime, channel, pacer, lambda: SEND_GAP_SECONDS)
