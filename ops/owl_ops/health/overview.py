"""How the whole system is doing, for `owl status` and the console."""

import contextlib
from dataclasses import dataclass
from decimal import Decimal

from redis.exceptions import ResponseError

from owl_core import clock
from owl_core.bus.consumer import entry_age
from owl_core.bus.dead_letters import DEAD_LETTERS
from owl_core.clock import beijing_date
from owl_core.contracts.events import Stream, channel_streams
from owl_core.contracts.records import stream_key
from owl_core.contracts.spend import Spend, spend_key
from owl_core.runtime.heartbeat import live_heartbeats
from owl_core.store import Store
from owl_core.store.clock_sync import LAST_JUMP
from owl_core.store.overrides import EVERYONE
from owl_ops.config.settings import SERVICES, Settings
from owl_ops.config.staff import with_bound_staff
from owl_ops.health import missing
from owl_ops.health.channels import qq_channels_in_use
from owl_ops.health.storage import StorageHealth, storage_health
from owl_ops.language import translatable
from owl_safety.admin import Case, Desk, LiveLimits, oldest_owed_seconds

CLOCK_JUMPED = translatable(
    "The host's clock jumped by {seconds} s within the last day. Check that it is right now."
)


@dataclass(frozen=True)
class ServiceState:
    replicas: int
    faults: list[str]


@dataclass(frozen=True)
class StreamState:
    waiting: int
    lag_seconds: float


@dataclass(frozen=True)
class Overview:
    services: dict[str, ServiceState]
    qq_online: bool
    """Every QQ channel that is in use. False if none is."""
    channels: dict[str, bool]
    """The QQ channels in use, and whether each is online."""
    missing: list[str]
    """What has yet to be set up, by its name in `missing.ADVICE`."""
    streams: dict[str, StreamState]
    dead_letters: int
    broken_files: list[str]
    waiting_cases: int
    oldest_hotline_seconds: float
    spent_today_cny: Decimal
    daily_budget_cny: Decimal
    spent_this_month_cny: Decimal
    monthly_budget_cny: Decimal
    storage: StorageHealth
    clock_jump_seconds: int
    """How far the host's clock last jumped, if it did within a day. Negative for a step back."""

    @property
    def healthy(self) -> bool:
        running = all(state.replicas and not state.faults for state in self.services.values())
        return running and not self.storage.failing


async def overview(settings: Settings, store: Store, cases: list[Case] | None = None) -> Overview:
    storage = await storage_health(store, settings.data_dir)
    # These two tidy up as they read, which a Redis that cannot write its file refuses.
    refusals = [ResponseError] if storage.redis_writes_failing else []
    heartbeats, oldest_hotline = [], 0.0
    with contextlib.suppress(*refusals):
        heartbeats = await live_heartbeats(store)
        oldest_hotline = await oldest_owed_seconds(store)
    services = {}
    for name in SERVICES:
        own = [heartbeat for heartbeat in heartbeats if name in heartbeat.services]
        services[name] = ServiceState(
            len(own), sorted({fault for heartbeat in own for fault in heartbeat.faults})
        )
    streams = {}
    channels = await qq_channels_in_use(settings, store, heartbeats)
    lacking = {name for heartbeat in heartbeats for name in missing.ADVICE if heartbeat.flags.get(name)}
    if channels:
        lacking.discard(missing.CHANNEL)
    if missing.ON_CALL in lacking and (await with_bound_staff(settings, store)).safety.someone_on_call:
        lacking.remove(missing.ON_CALL)
    for stream in (
        *Stream,
        *(each for name in channels for each in channel_streams(name)),
    ):
        oldest = await store.redis.xrange(stream_key(stream), count=1)
        lag = round(entry_age(str(oldest[0][0])), 1) if oldest else 0
        streams[str(stream)] = StreamState(await store.redis.xlen(stream_key(stream)), lag)
    limits = await LiveLimits(store, settings.default_limits).for_everyone()
    spend = (await store.read(spend_key(EVERYONE)) or Spend()).on(beijing_date(clock.now()))
    return Overview(
        services=services,
        qq_online=bool(channels) and all(channels.values()),
        channels=channels,
        missing=sorted(lacking),
        streams=streams,
        dead_letters=await store.redis.xlen(DEAD_LETTERS),
        broken_files=sorted({fault for heartbeat in heartbeats for fault in heartbeat.broken_files}),
        waiting_cases=sum(
            case.state == "open" for case in cases or await Desk(store, settings.safety).open_cases()
        ),
        oldest_hotline_seconds=round(oldest_hotline, 1),
        spent_today_cny=spend.day,
        daily_budget_cny=limits.daily_budget_cny,
        spent_this_month_cny=spend.month,
        monthly_budget_cny=limits.monthly_budget_cny,
        storage=storage,
        clock_jump_seconds=round(jump.seconds) if (jump := await store.read(LAST_JUMP)) else 0,
    )
