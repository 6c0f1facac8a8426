"""The output gate: what a model's draft must not say to a student."""

from owl_safety.outbound.gate.check import find_fault
from owl_safety.outbound.gate.fault import Fault

__all__ = ["Fault", "find_fault"]
