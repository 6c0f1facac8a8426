"""OWL as real processes, for tests that kill them."""

import asyncio
import contextlib
import json
import os
import sqlite3

from redis.exceptions import RedisError

from owl_billing.ledger.database import LEDGER_FILE
from owl_core.contracts.events import Stream
from owl_core.contracts.records import stream_key
from owl_core.store.connection import connect
from owl_core.store.timers import TIMERS
from owl_gateway.settings import REVERSE_PATH
from owl_ops.config.settings import SERVICES
from tests.support.napcat import NapCat
from tests.support.owl import CHANNEL_STREAMS, TOKEN, OwlProcess, environment
from tests.support.redis_server import free_port
from tests.support.waiting import eventually

CRISIS = "我不想活了"
HOTLINE, OUTAGE, STALE = "先做一件事就好", "出了点故障", ("没能及时回你", "让你等了这么久")
STREAMS = [stream_key(stream) for stream in (*Stream, *CHANNEL_STREAMS)]
NO_RATE_LIMITS = dict.fromkeys(
    ("limits__user_per_minute", "limits__user_per_day", "limits__global_per_minute"), 0
)
NO_BUDGETS = dict.fromkeys(("billing__daily_budget_cny", "billing__monthly_budget_cny"), 0)
PATIENCE = 120
"""For waits that the guarantees put no time on."""


def size(name, usual):
    """FAULTS_MESSAGES and the like turn a short run into a long one."""
    return int(os.environ.get(f"FAULTS_{name}", usual))


class Cluster:
    """One process for each name: a service, or `up`. Without a `redis_url` they start a private Redis."""

    def __init__(self, redis_url, model, logs, names=SERVICES, platform=None, **changes):
        """With a running `platform`, that stands in for NapCat."""
        port = free_port()
        changes |= platform.settings | {"onebot__enabled": False} if platform else {}
        self.env = environment(redis_url, model, onebot__port=port, **changes)
        self.processes = [
            OwlProcess(["up"] if name == "up" else ["serve", name], self.env, logs) for name in names
        ]
        self.qq = platform or NapCat(f"ws://127.0.0.1:{port}{REVERSE_PATH}", TOKEN, wait=False)
        self.redis = connect(redis_url) if redis_url else None
        self._has_qq = bool({"gateway", "up"} & set(names))
        self._closing = contextlib.AsyncExitStack()

    async def __aenter__(self):
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(self._close_redis)
            for process in self.processes:
                await process.start(wait=False)
                stack.push_async_callback(process.stop, 9)
            await self.healthy()
            if self._has_qq:
                if isinstance(self.qq, NapCat):
                    await stack.enter_async_context(self.qq)
                await self.qq.connected()
            self._closing = stack.pop_all()
        return self

    async def __aexit__(self, *_):
        await self._closing.aclose()

    async def _close_redis(self):
        if self.redis:
            await self.redis.aclose()

    def __getitem__(self, name):
        return next(process for process in self.processes if process.words[-1] == name)

    async def healthy(self):
        for process in self.processes:
            await eventually(process.healthy, PATIENCE)

    async def backlog(self):
        """Entries in every stream, and the timers that hold back a message or a letter."""
        async with self.redis.pipeline() as pipe:
            for key in STREAMS:
                pipe.xlen(key)
            *lengths, timers = await pipe.zrange(TIMERS, 0, -1).execute()
        waiting = dict(zip(STREAMS, lengths, strict=True))
        waiting |= {
            name: 1 for name in timers if name.startswith(("gap:", "forget:", "draft:", "resend:", "held:"))
        }
        return {name: count for name, count in waiting.items() if count}

    async def settled(self, quiet=2, timeout=PATIENCE):
        """Until nothing has been in flight for `quiet` seconds, which is longer than a burst waits."""
        backlog, calm = None, 0
        for _ in range(timeout * 10):
            with contextlib.suppress(RedisError):
                backlog = await self.backlog()
                calm = 0 if backlog else calm + 1
            if calm > quiet * 10:
                return
            await asyncio.sleep(0.1)
        raise AssertionError(f"still in flight: {backlog}")

    async def report_cut_off_calls(self):
        """Brings forward the timers that would put them on the ledger a minute after they began."""
        await self.settled()
        for name in await self.redis.zrange(TIMERS, 0, -1):
            if name.startswith("usage:"):
                await self.redis.zadd(TIMERS, {name: 0}, xx=True)
        await self.settled()

    def logged(self, event):
        lines = (line for process in self.processes for line in process.log.read_text().splitlines())
        return [json.loads(line) for line in lines if line.startswith("{") and f'"{event}"' in line]

    def ledger(self, query="SELECT at, known, hit, miss, output FROM calls"):
        with contextlib.closing(sqlite3.connect(f"{self.env['OWL_DATA_DIR']}/{LEDGER_FILE}")) as db:
            return db.execute(query).fetchall()


def stored_bytes(folder):
    """Every file under the folder. One that Redis is replacing may go while it is being read."""
    found = []
    for path in folder.rglob("*"):
        with contextlib.suppress(OSError):
            found.append(path.read_bytes() if path.is_file() else b"")
    return b"\n".join(found)
