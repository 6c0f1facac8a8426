"""Backup and restore, on a running system. docs/backup.md has the rules."""
