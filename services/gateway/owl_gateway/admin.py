"""What ops may use of the gateway."""

from owl_core.store.keys import KeySet, anyones, join_fields
from owl_gateway.channels.official.api import probe_official
from owl_gateway.channels.web.addresses import address_of
from owl_gateway.channels.web.inbox import Inbox, inbox_key
from owl_gateway.channels.web.limits import COUNTS
from owl_gateway.channels.web.presets import watch_presets
from owl_gateway.channels.web.transcript import Transcript, transcript_key
from owl_gateway.pipeline.held_files import HeldFiles
from owl_gateway.storage import onebot_has_connected, unanswered_key

_INBOXES, _TRANSCRIPTS = inbox_key("*").name, transcript_key("*", 0).name
KEYS = KeySet(
    # All of them: with an old "heard until", catch-up would answer messages again.
    in_flight=("owl:gateway:*", *anyones("numbering:*")),
    records={_INBOXES: Inbox, _TRANSCRIPTS: Transcript},
    joins={
        _INBOXES: join_fields("letters", by=lambda letter: letter.id),
        _TRANSCRIPTS: join_fields("entries", by=lambda entry: entry.id),
    },
    survivors={"ids": (unanswered_key("*").name,), "counters": (f"{COUNTS}*",)},
)
