"""What a channel hands its messages to."""

from owl_gateway.pipeline.intake import Arrival, Intake

__all__ = ["Arrival", "Intake"]
