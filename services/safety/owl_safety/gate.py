"""The output gate, for other packages."""

from owl_safety.outbound.gate import Fault, find_fault

__all__ = ["Fault", "find_fault"]
