"""Usage events and ledgers for the billing tests."""

import contextlib
import sqlite3
import time
from datetime import datetime

from owl_billing.ledger.calls import call_of
from owl_billing.ledger.database import LEDGER_FILE, open_ledger
from owl_billing.pricing.prices import load_prices
from owl_billing.settings import RateLimits
from owl_core.clock import BEIJING
from owl_core.contracts.events import Origin, Purpose, Tokens, Usage, new_id

RATES = RateLimits(user_per_minute=6, user_per_day=200, global_per_minute=60)
TOKENS = Tokens(hit=1000, miss=100, output=50, reasoning=20)


def beijing(text):
    return datetime.fromisoformat(text).replace(tzinfo=BEIJING).timestamp()


def usage(at=None, tokens=TOKENS, model="deepseek-flash", purpose=Purpose.CHAT, attempt=None, **cause):
    return Usage(
        cause=Origin(**cause),
        attempt=attempt or new_id(),
        at=beijing(at) if isinstance(at, str) else at or time.time(),
        model=model,
        purpose=purpose,
        tokens=tokens,
    )


def record(data_dir, *events):
    prices = load_prices()
    with open_ledger(data_dir, create=True) as ledger:
        ledger.record([(call_of(event, prices), new_id()) for event in events])


def query(data_dir, sql):
    with contextlib.closing(sqlite3.connect(data_dir / LEDGER_FILE)) as db:
        return db.execute(sql).fetchall()
