"""Redis fails over, fills its memory or its disk, or is killed."""

import asyncio
import contextlib
import os
import resource
import shutil
import signal
import subprocess

import psutil
import pytest
import redis

from owl_core.runtime.heartbeat import live_heartbeats
from owl_core.store import Store
from owl_core.store.connection import connect
from owl_ops.storage.private_redis import PrivateRedis
from tests.faults.cluster import CRISIS, HOTLINE, OUTAGE, PATIENCE, Cluster, stored_bytes
from tests.support import lanes
from tests.support.owl import OTHER, STUDENT
from tests.support.redis_server import LocalRedis, free_port
from tests.support.waiting import eventually

pytestmark = [pytest.mark.faults, lanes.DEADLINES, pytest.mark.timeout(300)]

THIRD = 310003
FORGOTTEN = "都删掉了"


def held_until(released):
    async def answer(_):
        await released.wait()
        return "这是那条迟到的回答。"

    return answer


async def chat_works(cluster, model, user, words):
    model.chat = f"听到了：{words}"
    await cluster.qq.say(user, words)
    await cluster.qq.wait_for(model.chat, user, timeout=PATIENCE)


def copies(cluster, needle, user):
    return sum(needle in text for text in cluster.qq.texts(user))


@contextlib.contextmanager
def sentinel(folder, master, password):
    folder.mkdir()
    port, config = free_port(), folder / "sentinel.conf"
    config.write_text(
        f"bind 127.0.0.1\nport {port}\ndir {folder}\nsentinel monitor owl 127.0.0.1 {master.port} 1\n"
        f"sentinel auth-pass owl {password}\nsentinel down-after-milliseconds owl 2000\n"
        "sentinel failover-timeout owl 5000\n"
    )
    process = subprocess.Popen([master.program, config, "--sentinel"], stdout=subprocess.DEVNULL)
    try:
        with redis.Redis("127.0.0.1", port, decode_responses=True) as client:
            yield port, client
    finally:
        process.kill()
        process.wait()


async def test_a_sentinel_failover_only_delays_answers(model, tmp_path):
    released, password = asyncio.Event(), "p@ss/word"
    with (
        LocalRedis(tmp_path / "first", "--repl-diskless-sync-delay", "0") as first,
        LocalRedis(tmp_path / "second", "--replicaof", "127.0.0.1", str(first.port)) as second,
    ):
        for server in (first, second):
            with redis.Redis.from_url(server.url) as client:
                client.config_set("masterauth", password, "requirepass", password)
        with sentinel(tmp_path / "sentinel", first, password) as (port, watcher):
            url = f"redis+sentinel://:p%40ss%2Fword@127.0.0.1:{port}/owl"
            async with Cluster(url, model, tmp_path) as cluster:
                await chat_works(cluster, model, STUDENT, "今天学了导数")
                model.chat = held_until(released)
                await cluster.qq.say(OTHER, "这道题怎么做")
                await eventually(lambda: len(model.calls()) == 2)
                await eventually(
                    lambda: [
                        each for each in watcher.sentinel_slaves("owl") if each["master-link-status"] == "ok"
                    ],
                    PATIENCE,
                )
                await eventually(lambda: cluster.redis.wait(1, 1000))

                first.kill()
                released.set()
                await cluster.qq.say(THIRD, CRISIS)
                await cluster.qq.wait_for("12356", THIRD)
                await cluster.qq.wait_for("迟到的回答", OTHER, timeout=PATIENCE)
                await cluster.healthy()
                await chat_works(cluster, model, STUDENT, "今天学了积分")
                await cluster.report_cut_off_calls()

                assert watcher.sentinel_get_master_addr_by_name("owl")[1] == second.port
                [latest] = [call for call in model.calls() if "积分" in str(call)]
                assert "导数" in str(latest), "history came through"
                assert copies(cluster, "迟到的回答", OTHER) == 1
                assert cluster.ledger("SELECT sum(known) FROM calls") == [(model.answered,)]


async def test_past_its_reserve_redis_refuses_and_the_crisis_follows_later(own_redis, model, tmp_path):
    released = asyncio.Event()
    async with Cluster(own_redis.url, model, tmp_path, ["up"]) as cluster:
        await chat_works(cluster, model, STUDENT, "今天学了导数")
        model.chat = held_until(released)
        await cluster.qq.say(OTHER, "这道题怎么做")
        await eventually(lambda: len(model.calls()) == 2)
        used = (await cluster.redis.info("memory"))["used_memory"]
        await cluster.redis.set("ballast", "x" * 12 * 2**20)
        await cluster.redis.config_set("maxmemory", used + 2**20)

        await cluster.qq.say(STUDENT, CRISIS)
        assert "12356" in (await cluster.qq.wait_for(OUTAGE, STUDENT)).text
        # A process that starts now must be able to finish what was accepted: nothing else frees memory.
        await cluster["up"].stop(9)
        released.set()
        await cluster["up"].start(wait=False)
        await cluster.qq.wait_for("迟到的回答", OTHER, timeout=60)
        async with Store(own_redis.url) as store:
            await eventually(lambda: live_heartbeats(store))

        await cluster.redis.delete("ballast")
        await cluster.qq.wait_for(HOTLINE, STUDENT, timeout=PATIENCE)
        await cluster.settled()
        await chat_works(cluster, model, STUDENT, "今天学了积分")
        assert (await cluster.redis.info("stats"))["evicted_keys"] == 0
        assert copies(cluster, "迟到的回答", OTHER) == 1


@contextlib.contextmanager
def small_disk(folder):
    """Yields `full`, a context in which writes under the folder fail for the given processes."""

    @contextlib.contextmanager
    def filled(_pids):
        # More than there is room for, since Redis and the logs are writing too.
        with pytest.raises(OSError, match="No space left"):
            (folder / "ballast").write_bytes(bytes(shutil.disk_usage(folder).total))
        yield
        (folder / "ballast").unlink()

    @contextlib.contextmanager
    def limited(pids):
        processes = [psutil.Process(pid) for pid in pids]
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        for process in processes:
            process.rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
        yield
        for process in processes:
            process.rlimit(resource.RLIMIT_FSIZE, usual)

    folder.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        yield limited
        return
    try:
        yield filled
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


class RedisOnASmallDisk(LocalRedis):
    def __init__(self, folder):
        super().__init__(folder, "--appendonly", "yes")
        # Unless it ignores SIGXFSZ, a size limit kills it, which a full disk would not.
        wrapper = folder / "start"
        wrapper.write_text(f'#!/bin/sh\ntrap "" XFSZ\nexec "{self.program}" "$@"\n')
        wrapper.chmod(0o700)
        self.program = str(wrapper)


async def test_a_full_disk_is_told_and_loses_nothing(model, tmp_path):
    released, disk = asyncio.Event(), tmp_path / "data"
    with small_disk(disk) as full, RedisOnASmallDisk(disk / "redis") as server:
        async with Cluster(server.url, model, disk, ["up"]) as cluster:
            await chat_works(cluster, model, STUDENT, "今天学了导数")
            model.chat = held_until(released)
            await cluster.qq.say(OTHER, "这道题怎么做")
            await eventually(lambda: len(model.calls()) == 2)

            async def unhealthy():
                return not await cluster["up"].healthy()

            with full([server.process.pid, cluster["up"].process.pid]):
                await eventually(unhealthy, PATIENCE)
                released.set()
                await cluster.qq.say(THIRD, CRISIS)
                assert "12356" in (await cluster.qq.wait_for(OUTAGE, THIRD)).text
                await cluster.qq.wait_for(OUTAGE, OTHER)

            await cluster.qq.wait_for("迟到的回答", OTHER, timeout=PATIENCE)
            await cluster.healthy()
            await chat_works(cluster, model, STUDENT, "今天学了积分")
            await cluster.settled()
            assert copies(cluster, "迟到的回答", OTHER) == 1
            assert cluster.ledger("SELECT count(*), sum(known) FROM calls") == [(model.answered,) * 2]


async def test_owl_up_restarts_its_own_redis_and_clears_what_a_rewrite_left(model, tmp_path):
    released, private = asyncio.Event(), PrivateRedis(tmp_path / "data")
    # Held here too, so that the last Redis is stopped however `owl up` ends.
    with private.in_use():
        async with Cluster(None, model, tmp_path, ["up"]) as cluster:
            cluster.redis = connect(private.url)
            await chat_works(cluster, model, STUDENT, "今天学了 zqsecret")
            for user in (OTHER, THIRD):
                released.clear()
                model.chat, calls = held_until(released), len(model.calls())
                await cluster.qq.say(user, "这道题怎么做")
                await eventually(lambda calls=calls: len(model.calls()) > calls)
                await asyncio.sleep(2.5)  # The longest that Redis keeps a write from its file.
                (private.folder / "temp-rewriteaof-bg-1.aof").write_text("zqsecret")
                os.kill((await cluster.redis.info("server"))["process_id"], signal.SIGKILL)
                released.set()
                await cluster.qq.wait_for("迟到的回答", user, timeout=PATIENCE)
                await cluster.healthy()
            await chat_works(cluster, model, STUDENT, "今天学了积分")
            assert "zqsecret" in str(model.calls()[-1])

            await cluster.qq.say(STUDENT, "/忘记")
            await cluster.qq.wait_for(FORGOTTEN, STUDENT)
            await eventually(lambda: b"zqsecret" not in stored_bytes(tmp_path), 60)
            await cluster.qq.say(STUDENT, CRISIS)
            await cluster.qq.wait_for(HOTLINE, STUDENT)
            assert copies(cluster, "迟到的回答", OTHER) == copies(cluster, "迟到的回答", THIRD) == 1
