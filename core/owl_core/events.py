"""The released path of `contracts.events`, with the names that it had."""

from owl_core.contracts.events import *  # noqa: F403
from owl_core.contracts.events import MessageKind, Origin

Cause, LetterKind = Origin, MessageKind
