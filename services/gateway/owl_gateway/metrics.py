"""What the gateway counts."""

import math
from itertools import product

from prometheus_client import Counter, Gauge, Histogram

from owl_core.contracts.events import MessageKind, Outcome

MESSAGES = Counter("owl_gateway_messages", "Messages, by what became of them", ["type"])
BAD_FRAMES = Counter("owl_gateway_bad_frames", "Frames that were set aside", ["reason"])
SENDS = Counter("owl_gateway_sends", "Messages settled", ["kind", "outcome"])
OUTAGE_LINES = Counter("owl_gateway_outage_lines", "Times she said that she cannot answer", ["reason"])
ANSWER_SECONDS = Histogram(
    "owl_gateway_answer_seconds",
    "Time from a message's arrival to its answer's sending",
    ["kind"],
    buckets=(0.025, 0.1, 0.25, 0.5, 1, 2, 3, 5, 6, 10, 20, 45, 90, 180),
)
QQ_ONLINE = Gauge(
    "owl_qq_online", "1 while each QQ channel in use is connected and taking sends; NaN if none is in use"
)
QQ_ONLINE.set(math.nan)  # The console imports this too, and a 0 from it would say that QQ is offline.
SEND_BACKLOG = Gauge("owl_qq_send_backlog_seconds", "How long an ordinary reply would wait for its send")

_KINDS = [kind for kind in MessageKind if kind is not MessageKind.SILENCE]

for _type in ("private", "group", "caught_up", "recall", "duplicate", "unaddressed", "refused", "handed_in"):
    MESSAGES.labels(_type)
for _reason in ("malformed", "unknown", "oversize"):
    BAD_FRAMES.labels(_reason)
for _reason in ("refused", "unscreened", "redis_down", "unanswered"):
    OUTAGE_LINES.labels(_reason)
for _kind, _outcome in product(_KINDS, (*Outcome, "erased", "dropped")):
    SENDS.labels(_kind, _outcome)
    ANSWER_SECONDS.labels(_kind)
