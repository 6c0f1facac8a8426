"""What ops may use of billing. None of it needs Redis."""

from owl_billing.budgets import WARNING_SHARE
from owl_billing.ledger.calls import MAX_TOKENS, call_of
from owl_billing.ledger.database import LEDGER_FILE, open_backup, open_ledger
from owl_billing.ledger.upkeep import (
    backup_ledger,
    is_whole_ledger,
    mend_ledger,
    reprice,
    restore_ledger,
    salvage_ledger,
)
from owl_billing.money import exact, from_units, rounded
from owl_billing.pricing.prices import load_prices, watch_prices
from owl_billing.report.months import month_before
from owl_billing.report.table import holidays_warning, unpriced_warning
from owl_billing.report.words import words
