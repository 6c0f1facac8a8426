"""What `owl status` and `owl doctor` say about backups."""

from collections.abc import Iterator

from owl_core import clock
from owl_core.clock import DAY, MINUTE
from owl_ops.backup import passphrase
from owl_ops.backup.shelf import nightlies, stamp_at
from owl_ops.config import restored
from owl_ops.config.settings import Settings
from owl_ops.health.finding import Finding
from owl_ops.language import tr, translatable

WRITE_IT_DOWN = translatable(
    "Write this key down, and keep it away from this host. No backup can be restored without it."
)
UNSEEN_KEY = translatable(
    "Backups are encrypted with a key that OWL made, and are of no use without it. "
    "Run `owl backup --show-key`, and write it down."
)
REDIS_LOST = translatable(
    "LOST: Redis has lost its data, cases included. Run `owl restore`, which keeps what has arrived since."
)


def examine_backups(settings: Settings) -> Iterator[Finding]:
    """Under compose, only the console has the key and the backups."""
    if passphrase.is_unseen(settings):
        yield Finding("warn", "backups", tr(UNSEEN_KEY))
    for last in nightlies(settings.backups_dir)[-1:]:
        name, now = last.path.name, clock.now()
        if last.stamp > stamp_at(now + MINUTE):
            text = tr("The newest, {name}, is dated in the future. Check the host's clock.", name=name)
            yield Finding("warn", "backups", text)
        elif not last.whole or (settings.backup.keep and last.stamp < stamp_at(now - 2 * DAY)):
            text = tr("The newest, {name}, is old or incomplete. `owl backup` says why.", name=name)
            yield Finding("warn", "backups", text)
        else:
            yield Finding("ok", "backups", tr("the newest is {name}", name=name))
    if restored.changed_at(settings.data_dir):
        text = tr(
            "Those that nothing else sets are read from {path}.", path=settings.data_dir / restored.FILE
        )
        yield Finding("ok", "settings", text)
