"""How far behind a paced channel is. Its gateway says so every second, and admission follows it."""

from owl_core.contracts.records import Key, Record

KEPT_SECONDS = 5.0


class SendBacklog(Record):
    seconds_per_send: float = 0
    waiting: int = 0

    @property
    def seconds(self) -> float:
        """How long a reply that was ready now would wait."""
        return self.waiting * self.seconds_per_send


def backlog_key(channel: str) -> Key[SendBacklog]:
    return Key(f"owl:backlog:{channel}", SendBacklog, KEPT_SECONDS)
