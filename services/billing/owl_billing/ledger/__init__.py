"""The record of every call, in SQLite."""
