"""Repricing, backup and restore. Each blocks, and each is safe while the service runs."""

from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from owl_billing.ledger.database import LEDGER_FILE, LedgerError, explained, open_backup, open_ledger
from owl_billing.money import from_units
from owl_billing.pricing.prices import Prices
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


def backup_ledger(data_dir: Path, target: Path) -> None:
    if target.resolve() == (data_dir / LEDGER_FILE).resolve():
        raise LedgerError(f"{target} is the ledger itself. Back it up to another file.")
    with open_ledger(data_dir) as ledger, explained(target), replacing(target) as draft:
        ledger.copy_to(draft)


def restore_ledger(data_dir: Path, source: Path) -> int:
    """Adds the backup's calls that the ledger lacks or has as unknown, and returns how many."""
    with open_backup(source) as backup, open_ledger(data_dir, create=True) as ledger:
        return sum(ledger.merge(page) for page in backup.pages())
