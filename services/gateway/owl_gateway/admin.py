"""What ops may use of the gateway."""

from owl_core.store.keys import KeySet, anyones
from owl_gateway.channels.official.api import probe_official
from owl_gateway.channels.web.addresses import address_of
from owl_gateway.channels.web.limits import COUNTS
from owl_gateway.channels.web.presets import watch_presets
from owl_gateway.pipeline.held_files import HeldFiles
from owl_gateway.storage import onebot_has_connected, unanswered_key

KEYS = KeySet(
    # All of them: with an old "heard until", catch-up would answer messages again.
    in_flight=("owl:gateway:*", *anyones("numbering:*", "official-held", "web-inbox", "web-transcript")),
    survivors={"ids": (unanswered_key("*").name,), "counters": (f"{COUNTS}*",)},
)
