"""The released path of `contracts.records`."""

from owl_core.clock import DAY, HOUR, MINUTE
from owl_core.contracts.records import Key, Record, personal_key

__all__ = ["DAY", "HOUR", "MINUTE", "Key", "Record", "personal_key"]
