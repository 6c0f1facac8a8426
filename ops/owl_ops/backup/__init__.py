"""Backup and restore of Redis and the ledger, on a running system. docs/backup.md has the rules."""
