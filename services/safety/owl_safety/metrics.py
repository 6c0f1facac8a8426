"""Safety's metrics."""

from prometheus_client import Counter, Gauge, Histogram

from owl_core.contracts.levels import Level

REASONS = (
    *("user_per_minute", "user_per_day", "global_per_minute", "daily_minutes", "too_long", "address_limit"),
    *("blocked", "loop", "muted", "commands", "crisis_cap", "redis_full"),
)
"""For which a student is turned away."""

SCREENED = Counter("owl_screened", "Messages by the local detector's level", ["level"])
TURNED_AWAY = Counter("owl_turned_away", "Messages that met a limit", ["reason"])
TURN_WAIT = Histogram(
    "owl_turn_wait_seconds", "The waits of turns that had to queue", buckets=(1, 5, 15, 30, 60, 120, 180)
)
OVER_BUDGET = Counter("owl_over_budget_turns", "Turns given local lines because a budget is spent")
OPINIONS = Counter("owl_second_opinions", "Second opinions by what came of them", ["result"])
HOTLINES = Counter("owl_hotlines", "Hotlines by stage", ["stage"])
HOTLINE_SECONDS = Histogram(
    "owl_hotline_seconds",
    "From a message to its hotline's delivery",
    buckets=(0.5, 1, 2, 3, 5, 6, 10, 30, 120),
)
OLDEST_HOTLINE = Gauge(
    "owl_hotline_oldest_owed_seconds", "How long the oldest undelivered hotline has waited"
)
GATE = Counter("owl_gate_actions", "What the gate did with drafts", ["action", "fault", "persona", "version"])
CASES = Gauge("owl_cases", "Cases not yet closed", ["state"])
_TO_A_PERSON = (15, 30, 60, 120, 300, 600, 900, 1800, 3600, 4 * 3600)
ACKNOWLEDGE_SECONDS = Histogram(
    "owl_case_acknowledge_seconds", "From a case's first page until someone takes it", buckets=_TO_A_PERSON
)
FIRST_WORD_SECONDS = Histogram(
    "owl_case_first_word_seconds",
    "From a case's first page until a teacher's message reaches the student",
    buckets=_TO_A_PERSON,
)
PAGES = Counter("owl_pages", "Pages, digests and alarms by way and outcome", ["way", "outcome"])
RINGS = Counter("owl_rings", "Rings of one phone by provider and outcome", ["provider", "outcome"])
WEEK = Gauge("owl_week", "Rings, pages and false alarms of the cases opened in the last 7 days", ["figure"])

# An alert on increase() misses the first count of a series that did not exist before it.
for _counter, _values in (
    (SCREENED, list(Level)),
    (HOTLINES, ["owed", "delivered", "resent", "abandoned"]),
    (OPINIONS, ["agreed", "raised", "lowered", "failed"]),
    (TURNED_AWAY, REASONS),
):
    for _value in _values:
        _counter.labels(_value)
for _way, _outcome in (
    ("qq", "sent"),
    ("qq", "unknown"),
    ("qq", "failed"),
    ("webhook", "sent"),
    ("webhook", "failed"),
):
    PAGES.labels(_way, _outcome)
for _provider in ("bark", "ntfy", "pushplus", "telephone", "other"):
    for _outcome in ("sent", "held", "failed"):
        RINGS.labels(_provider, _outcome)
RINGS.labels("nobody", "failed")
