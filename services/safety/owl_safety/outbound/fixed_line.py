"""The line that takes the place of a draft which was stopped twice. It answers the student, not the draft."""

from owl_core.contracts.levels import Kind
from owl_safety.outbound.gate import Fault
from owl_safety.outbound.gate.rules import cue, rulebook
from owl_safety.text.folding import fold

_CONSOLING = (Fault.SHAMING, Fault.DISMISSIVE)


def fitting_line(fault: Fault, words: str, kind: Kind) -> str:
    """A fault's own line refuses something, so it fits only a student who asked for that."""
    said, asks = fold(words), rulebook().cues.get(f"asks_{fault}")
    if cue("bereavement").search(said):
        return "gate_low"
    if (asks and asks.search(said)) or (fault in _CONSOLING and kind is Kind.STRESS):
        return f"gate_{fault}"
    return "gate_low" if kind is Kind.STRESS else "gate_plain"
