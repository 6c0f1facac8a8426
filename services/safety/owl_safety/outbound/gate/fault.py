"""What local code makes of a draft."""

from typing import NamedTuple

from owl_core.contracts.faults import Fault

__all__ = ["Fault", "Verdict"]


class Verdict(NamedTuple):
    fault: Fault | None
    doubt: Fault | None = None
    """What is suspected, where no rule is broken. It is the `fault` too if the classifier is sure enough."""
