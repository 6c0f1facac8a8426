"""The released path of `contracts.payloads`, with the names that it had."""

from owl_core.contracts.payloads import *  # noqa: F403
from owl_core.contracts.payloads import OutgoingMessage

Letter = OutgoingMessage
