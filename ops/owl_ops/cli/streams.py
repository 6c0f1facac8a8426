"""A file named - is standard input or output, which is how a file reaches or leaves a container."""

import os
import stat
import sys
from pathlib import Path
from typing import BinaryIO

import click

DASH = Path("-")


def piped_input() -> BinaryIO:
    if sys.stdin.isatty():
        raise click.UsageError("- reads the file from standard input. Add `< FILE`, and under compose -T.")
    return sys.stdin.buffer


def private_output() -> BinaryIO:
    """A file that the shell made for `>` is usually readable by everyone, so this narrows it."""
    if sys.stdout.isatty():
        raise click.UsageError("- writes the file to standard output. Add `> FILE`, and under compose -T.")
    if stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
        os.fchmod(sys.stdout.fileno(), 0o600)
    return sys.stdout.buffer
