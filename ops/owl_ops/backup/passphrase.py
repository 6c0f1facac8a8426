"""The key that backups are encrypted with: the one in the settings, or else one that OWL has made."""

import fcntl
import hashlib
import os
import secrets
from pathlib import Path

from owl_core.files.textfile import replacing
from owl_ops.config.settings import SECRETS_DIR, Settings
from owl_ops.storage.private_redis import make_data_dir

VARIABLE = "OWL_BACKUP__KEY"
KEY_FILE, SHOWN_FILE = "backup-key", "backup-key-shown"


def generate() -> str:
    """128 bits, in groups that can be copied by hand."""
    return secrets.token_bytes(16).hex("-", 2)


def current(settings: Settings) -> str:
    """If there is none, one is made once and kept in the data folder."""
    if not known(settings):
        make_data_dir(settings.data_dir)
        with (settings.data_dir / f".{KEY_FILE}.lock").open("a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not known(settings):  # Of two processes, the first wins.
                with replacing(settings.data_dir / KEY_FILE) as draft, draft.open("w") as file:
                    print(generate(), file=file, flush=True)
                    os.fsync(file.fileno())
    return known(settings)[0]


def known(settings: Settings) -> list[str]:
    """The current key first. One that OWL made before a key was set still opens the backups of that time."""
    given = [settings.backup.key.get_secret_value().strip()] if settings.backup.key else []
    return list(dict.fromkeys(given + _made(settings)))


def is_unseen(settings: Settings) -> bool:
    """Whether the key in use is one that OWL made, and that nobody has been shown."""
    keys, shown = known(settings), settings.data_dir / SHOWN_FILE
    return bool(keys) and keys[0] in _made(settings) and _read(shown) != _digest(keys[0])


def show(settings: Settings) -> str:
    key = current(settings)
    make_data_dir(settings.data_dir)
    (settings.data_dir / SHOWN_FILE).write_text(_digest(key))
    return key


def _made(settings: Settings) -> list[str]:
    folder = os.environ.get(SECRETS_DIR)
    paths = [*(Path(folder).rglob(VARIABLE) if folder else ()), settings.data_dir / KEY_FILE]
    return list(filter(None, map(_read, paths)))


def _read(path: Path) -> str:
    return path.read_text().strip() if path.is_file() else ""


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:8]
