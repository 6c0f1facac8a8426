import pytest

from tests.ops.privacy.traces import uncompressed


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def persistent(start, own_redis, monkeypatch):
    """Like `start`, on a Redis whose files lie in the data folder and can be searched as plain bytes."""
    monkeypatch.setattr("owl_core.store.scrubbing.PAUSE_SECONDS", 0.1)
    uncompressed(own_redis.url)
    return lambda **changes: start(redis_url=own_redis.url, **changes)
