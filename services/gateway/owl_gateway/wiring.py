"""Joins a channel to the pipeline."""

from owl_core.runtime import Runtime
from owl_gateway.channel import Channel
from owl_gateway.pipeline.delivery import Delivery
from owl_gateway.pipeline.intake import Intake
from owl_gateway.pipeline.outage import OutageWatch
from owl_gateway.pipeline.pacing import Pacer


def attach(runtime: Runtime, channel: Channel, pacer: Pacer | None = None) -> Intake:
    """Delivers the channel's messages and watches its messages. Returns where to hand those in.

    With a pacer, sends are scarce: it decides their order, and what is ready for one person goes as one.
    """
    watch = OutageWatch(runtime, channel)
    Delivery(runtime, channel, watch, pacer)
    return Intake(runtime, channel.name, watch)
