"""The output gate: what a model's draft must not say to a student."""

from owl_safety.gate.check import find_fault
from owl_safety.gate.fault import Fault

__all__ = ["Fault", "find_fault"]
