"""The core's own keys."""

from owl_core.contracts.backlog import backlog_key
from owl_core.contracts.payloads import unscreened_key
from owl_core.contracts.records import index_key, stream_key, tombstone_key
from owl_core.contracts.spend import spend_key
from owl_core.runtime.heartbeat import HEARTBEATS
from owl_core.store.clock_sync import LAST_JUMP, LATEST
from owl_core.store.identity import kept_id_key
from owl_core.store.keys import KeySet, anyones
from owl_core.store.overrides import OVERRIDES
from owl_core.store.timers import TIMERS
from owl_core.store.trace import TRACE
from owl_core.store.transaction import RECENT_COMMITS

_QUEUES = (stream_key("*"), f"{TIMERS}*")
_PAYLOADS = anyones(
    "said:*", "turn:*", "draft:*", "answer:*", "listing:*", "job:*", "result:*", "letter:*", "erasing"
)
_LIVE = (
    unscreened_key("*"),
    backlog_key("*").name,
    HEARTBEATS,
    RECENT_COMMITS,
    TRACE,
    LATEST.name,
    LAST_JUMP.name,
)
KEYS = KeySet(
    in_flight=(*_QUEUES, *_PAYLOADS, *_LIVE, "owl:letter:*", index_key("*")),  # A restore rebuilds the index.
    survivors={
        "unsent": ("owl:letter:*",),
        "limits": (OVERRIDES,),
        "counters": (spend_key("*").name,),
        "tombstone": (tombstone_key("*"),),
        "ids": (*_QUEUES, kept_id_key("*").name),
    },
)
