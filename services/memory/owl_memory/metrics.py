"""Memory's metrics."""

from prometheus_client import Counter, Gauge

from owl_core.contracts.events import Purpose

TURNS = Counter("owl_turns", "Turns by what became of them", ["stage"])
GAPS = Counter("owl_order_gaps", "Messages that arrived ahead of an earlier one and waited for it")
OVERFLOW = Counter("owl_fragments_dropped", "Messages pushed out of a conversation's full queue")
PARSE_FAILURES = Counter(
    "owl_json_parse_failures", "Missing, empty or broken answers from the small model", ["purpose"]
)
FACTS_REJECTED = Counter("owl_facts_rejected", "Extracted facts that code would not store")
EVICTED = Counter("owl_history_evicted", "Conversations whose history was dropped to make room in Redis")
REDIS_FULLNESS = Gauge("owl_redis_memory_ratio", "Used memory over maxmemory; 0 if Redis has no limit")

for _stage in ("opened", "answered", "superseded", "timed_out"):
    TURNS.labels(_stage)
for _purpose in (Purpose.EXTRACTION, Purpose.SUMMARY):
    PARSE_FAILURES.labels(_purpose)
