import contextlib
import os

import pytest
import redis

from owl_core.clock import CLOCK
from owl_core.files import reloading
from owl_core.logs import configure_logs
from owl_core.runtime import Runtime
from owl_core.store import Store
from owl_ops import language
from owl_ops.config.settings import SERVICES
from tests.support import lanes
from tests.support.clock import moving_clock
from tests.support.model import Model
from tests.support.owl import environment, running
from tests.support.phones import Phones
from tests.support.redis_server import LocalRedis, any_redis

configure_logs("info")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("faults") and not item.get_closest_marker("xdist_group"):
            item.add_marker(lanes.WORK)


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch, tmp_path):
    """Keeps a developer's own settings, and so their data and their key, out of every test."""
    for name in [name for name in os.environ if name.startswith("OWL_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OWL_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    language.choose("")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def no_files_of_earlier_tests():
    """Until a collection, a broken file that another test loaded would raise its alarm in this one."""
    reloading._watched.clear()


@pytest.fixture(autouse=True)
def no_lead_from_earlier_tests():
    """A test that moved the host's clock on has moved it back, and OWL's clock did not follow."""
    CLOCK.reset()


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with any_redis(tmp_path_factory.mktemp("redis")) as url:
        yield url


@pytest.fixture
def redis_url(shared_redis):
    with redis.Redis.from_url(shared_redis) as client:
        client.flushall()
    return shared_redis


@pytest.fixture
def own_redis(tmp_path):
    """A persistent server under the data folder, for tests that restart it or read its files."""
    with LocalRedis(tmp_path / "data" / "redis", "--appendonly", "yes", "--appendfsync", "always") as server:
        yield server


@pytest.fixture
async def store(redis_url):
    async with Store(redis_url) as store:
        yield store


@pytest.fixture
async def runtime(redis_url, tmp_path):
    """Not yet started: plug a service in, then `await runtime.start()`."""
    runtime = Runtime(redis_url, tmp_path / "data")
    yield runtime
    await runtime.stop(drain_seconds=0)


@pytest.fixture
async def clock(redis_url):
    """Name it before `start` or `owl`, so that the services stop before the time is put back."""
    async with moving_clock(redis_url) as clock:
        yield clock


@pytest.fixture
async def by_day(clock):
    """For a test of pages that are not repeated at night."""
    await clock.jump_to(10)


@pytest.fixture
async def model():
    async with Model() as model:
        yield model


@pytest.fixture
async def providers():
    """The outside services that ring phones."""
    async with Phones() as providers:
        yield providers


@pytest.fixture
async def start(redis_url, model):
    """`await start(limits__user_per_minute=2)` runs the whole product, at the defaults but for those."""
    async with contextlib.AsyncExitStack() as stack:

        async def start(services=SERVICES, **changes):
            env = environment(changes.pop("redis_url", redis_url), model, **changes)
            return await stack.enter_async_context(running(env, services))

        yield start


@pytest.fixture
async def owl(start):
    return await start()
