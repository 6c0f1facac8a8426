"""The ledger, the tariff, budgets and reports."""
