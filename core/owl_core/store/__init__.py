"""Redis: reads, the conditional commit, timers and rate limits."""

from owl_core.store.transaction import Contention, Store, Transaction, erased_at, through_outages

__all__ = ["Contention", "Store", "Transaction", "erased_at", "through_outages"]
