"""Repricing, backup and restore. Each blocks, and each is safe while the service runs."""

import contextlib
import fcntl
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from owl_billing.ledger.database import (
    LEDGER_FILE,
    LedgerDamaged,
    LedgerError,
    explained,
    open_backup,
    open_ledger,
    readable_calls,
)
from owl_billing.money import from_units
from owl_billing.pricing.prices import Prices
from owl_core import clock
from owl_core.errors import StartupError
from owl_core.files.textfile import replacing


@dataclass(frozen=True)
class Repriced:
    calls: int
    changed: int
    before_cny: Decimal
    after_cny: Decimal


def reprice(data_dir: Path, prices: Prices, month: str | None = None, *, dry_run: bool = False) -> Repriced:
    """Prices every call, or a month's, again at the price in force when it was made."""
    calls = changed = before = after = 0
    with open_ledger(data_dir) as ledger:
        for page in ledger.pages(month):
            priced = [call.priced_by(prices) for call in page]
            different = [new for old, new in zip(page, priced, strict=True) if new != old]
            if different and not dry_run:
                ledger.set_prices(different)
            calls += len(page)
            changed += len(different)
            before += sum(call.cost for call in page)
            after += sum(call.cost for call in priced)
    return Repriced(calls, changed, from_units(before), from_units(after))


def is_whole_ledger(path: Path) -> bool:
    with contextlib.suppress(StartupError), open_backup(path):
        return True
    return False


def backup_ledger(data_dir: Path, target: Path) -> bool:
    """False if the ledger is damaged. The copy is then a sound ledger of the calls that can be read."""
    if target.resolve() == (data_dir / LEDGER_FILE).resolve():
        raise LedgerError(f"{target} is the ledger itself. Back it up to another file.")
    with (
        contextlib.suppress(LedgerDamaged),
        open_ledger(data_dir) as ledger,
        explained(target),
        replacing(target) as draft,
    ):
        ledger.copy_to(draft)
        with open_backup(draft):
            return True
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        salvage_ledger(Path(folder), data_dir / LEDGER_FILE)
        backup_ledger(Path(folder), target)
    return False


def restore_ledger(data_dir: Path, source: Path) -> int:
    """Adds the backup's calls that the ledger lacks or has as unknown, and returns how many."""
    with open_backup(source) as backup:
        mend_ledger(data_dir)
        with open_ledger(data_dir, create=True) as ledger:
            return sum(ledger.merge(page) for page in backup.pages())


def salvage_ledger(data_dir: Path, damaged: Path) -> int:
    """As `restore_ledger`, with whatever can be read."""
    with open_ledger(data_dir, create=True) as ledger:
        return sum(ledger.merge(page) for page in readable_calls(damaged))


def mend_ledger(data_dir: Path) -> bool:
    """Moves a damaged ledger aside, and starts a new one with what it can read. False if it is sound."""
    if not (path := data_dir / LEDGER_FILE).exists():
        return False
    with explained(path), (data_dir / ".ledger.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with contextlib.suppress(LedgerDamaged), open_ledger(data_dir) as ledger:
            if ledger.is_sound():
                return False
        aside = f"{LEDGER_FILE}.damaged-{clock.now():.0f}"
        for suffix in ("-wal", "-shm", ""):
            with contextlib.suppress(FileNotFoundError):
                path.with_name(LEDGER_FILE + suffix).rename(data_dir / (aside + suffix))
        salvage_ledger(data_dir, data_dir / aside)
    return True
