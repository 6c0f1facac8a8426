"""Joins a channel to the pipeline."""

from owl_core.runtime import Runtime
from owl_gateway.channel import Channel
from owl_gateway.delivery import Delivery
from owl_gateway.intake import Intake
from owl_gateway.outage import OutageWatch


def attach(runtime: Runtime, channel: Channel) -> Intake:
    """Delivers the channel's letters and watches its messages. Returns where to hand those in."""
    watch = OutageWatch(runtime, channel)
    Delivery(runtime, channel, watch)
    return Intake(runtime, channel.name, watch)
