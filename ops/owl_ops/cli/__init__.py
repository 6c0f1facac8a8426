"""The `owl` command."""

from owl_ops.cli.root import main

__all__ = ["main"]
