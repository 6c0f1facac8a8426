import contextlib
import json
import resource
import sys
import types

import pytest
from redis.exceptions import ResponseError

from owl_core.runtime.heartbeat import Heartbeat, send_heartbeat
from owl_core.store import Store
from owl_core.store.redis_memory import memory_use
from owl_memory.storage import alarm_key
from owl_ops.health.storage import MB, storage_health
from tests.support.owl import owl_command
from tests.support.redis_server import LocalRedis
from tests.support.waiting import eventually


@pytest.mark.commands
async def test_status_and_doctor_fail_on_a_full_redis(start, own_redis):
    owl = await start(redis_url=own_redis.url)
    await owl.store.redis.config_set("maxmemory", 1)
    env = {"OWL_REDIS_URL": own_redis.url}
    status, doctor = await owl_command("status", env=env), await owl_command("doctor", env=env)
    assert (status.code, doctor.code) == (1, 1)
    assert "FULL: ordinary chat is paused" in status.out
    assert "DOWN" not in status.out
    assert "fail  Redis memory" in doctor.out
    assert "MB free" in status.out
    assert "MB free" in doctor.out


async def test_a_filling_redis_is_a_warning_even_after_history_has_made_room(own_redis, tmp_path):
    async with Store(own_redis.url) as store:
        await store.redis.set("filler", "x" * 16 * MB)
        assert (await storage_health(store, tmp_path)).redis_status == "ok"
        await store.redis.config_set("maxmemory", int((await memory_use(store.redis)).used / 0.9))
        filling = await storage_health(store, tmp_path)
        assert (filling.redis_status, filling.failing) == ("warn", False)
        await store.redis.delete("filler")
        await store.redis.set(alarm_key("redis_filling").name, "{}")
        assert (await storage_health(store, tmp_path)).redis_status == "warn"


@pytest.mark.parametrize(("free", "status"), [(5000, "ok"), (300, "warn"), (10, "fail")])
async def test_the_disk_is_judged_by_its_free_space(store, tmp_path, monkeypatch, free, status):
    monkeypatch.setattr("shutil.disk_usage", lambda _: types.SimpleNamespace(free=free * MB, total=9000 * MB))
    health = await storage_health(store, tmp_path / "not" / "made")
    assert (health.disk_status, health.failing) == (status, status == "fail")


@pytest.mark.commands
@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
async def test_status_and_doctor_say_when_redis_cannot_write_its_file(tmp_path):
    server = LocalRedis(tmp_path / "redis", "--appendonly", "yes")
    # Ignoring the signal makes a write past the size limit fail, as it does on a full disk.
    (launcher := tmp_path / "launch").write_text(f'#!/bin/sh\ntrap "" XFSZ\nexec {server.program} "$@"\n')
    launcher.chmod(0o700)
    server.program = launcher
    with server:
        async with Store(server.url) as store:
            await send_heartbeat(
                store, "old", Heartbeat(at=0, services=[], faults=[], flags={}, broken_files=[])
            )
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1, 1))

            async def failing():
                with contextlib.suppress(ResponseError):
                    await store.redis.set("key", "value")
                return (await storage_health(store, tmp_path)).redis_writes_failing

            await eventually(failing)
        env = {"OWL_REDIS_URL": server.url}
        status = await owl_command("status", "--format", "json", env=env)
        doctor = await owl_command("doctor", env=env)
    assert status.out, status.err
    assert json.loads(status.out)["storage"]["redis_writes_failing"]
    assert (status.code, doctor.code) == (1, 1)
    assert "fail  Redis files" in doctor.out
