import pytest

from owl_core.store import Store
from owl_ops.backup.taking import take_backup
from owl_ops.config.settings import load_settings
from tests.ops.privacy.machines import KEY, Machine
from tests.ops.privacy.traces import uncompressed
from tests.support.redis_server import LocalRedis


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def persistent(start, own_redis, monkeypatch):
    """Like `start`, on a Redis whose files lie in the data folder and can be searched as plain bytes."""
    monkeypatch.setattr("owl_core.store.scrubbing.PAUSE_SECONDS", 0.1)
    uncompressed(own_redis.url)
    return lambda **changes: start(redis_url=own_redis.url, **changes)


@pytest.fixture
def backup_key(monkeypatch):
    monkeypatch.setenv("OWL_BACKUP__KEY", KEY)


@pytest.fixture
async def empty(tmp_path):
    with LocalRedis(tmp_path / "new" / "redis", "--appendonly", "yes") as server:
        uncompressed(server.url)
        async with Store(server.url) as store:
            yield Machine(store, tmp_path / "new")


@pytest.fixture
def back_up(tmp_path, backup_key):
    async def back_up(store, name="backup.zip", **options):
        return (await take_backup(load_settings(), store, tmp_path / name, "teacher", **options)).path

    return back_up
