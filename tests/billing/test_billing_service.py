import asyncio
import contextlib
import random
import resource
import sqlite3
import time
from decimal import Decimal

import pytest
from prometheus_client import REGISTRY

from owl_billing import gauges, service
from owl_billing.budgets import with_call
from owl_billing.ledger import bookkeeper
from owl_billing.ledger.database import LEDGER_FILE
from owl_billing.ledger.upkeep import reprice
from owl_billing.pricing.prices import load_prices
from owl_billing.report import build_report
from owl_billing.settings import BillingSettings
from owl_core.bus import consumer
from owl_core.bus.dead_letters import DEAD_LETTERS
from owl_core.clock import beijing_date
from owl_core.contracts.events import Alarm, Origin, Stream, Tokens
from owl_core.contracts.records import stream_key
from owl_core.contracts.spend import Spend, spend_key
from owl_core.files import reloading
from owl_core.runtime import Runtime
from owl_core.store import Transaction, overrides
from owl_core.store.overrides import EVERYONE, OVERRIDES, field, group_scope, person_scope
from tests.billing.books import RATES, query, record, usage
from tests.support.waiting import eventually

USAGE = stream_key(Stream.USAGE)
FEN_A_TOKEN = "models: {test: [{miss: 10000, output: 0}]}"


@pytest.fixture(autouse=True)
def _brisk(monkeypatch):
    for module, name in [
        (service, "PUBLISH_SECONDS"),
        (service, "GAUGE_SECONDS"),
        (bookkeeper, "GATHER_SECONDS"),
        (bookkeeper, "LOCK_WAIT_SECONDS"),
        (bookkeeper, "RETRY_PAUSE_SECONDS"),
        (overrides, "REFRESH_SECONDS"),
        (reloading, "CHECK_SECONDS"),
    ]:
        monkeypatch.setattr(module, name, 0.03)


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def prices_file(tmp_path):
    (tmp_path / "prices.yaml").write_text(FEN_A_TOKEN)
    return tmp_path / "prices.yaml"


@pytest.fixture
async def start(redis_url, data, prices_file):
    """Starts one more replica."""
    running = []

    async def start(**settings):
        running.append(runtime := Runtime(redis_url, data))
        await service.install(runtime, BillingSettings(prices_file=prices_file, **settings), RATES)
        await runtime.start()
        return runtime

    yield start
    await asyncio.gather(*(runtime.stop(drain_seconds=0) for runtime in running))


def costing(cny, **rest):
    return usage(tokens=Tokens(miss=int(Decimal(cny) * 100)), model="test", **rest)


async def publish(store, *events):
    tx = Transaction(store, Origin())
    for event in events:
        tx.publish(event)
    await tx.commit()


async def drained(store, timeout=20):
    async def empty():
        return not await store.redis.xlen(USAGE)

    await eventually(empty, timeout)
    assert not await store.redis.xlen(DEAD_LETTERS)


async def month_reaches(store, cny, scope=EVERYONE):
    async def reached():
        spend = await store.read(spend_key(scope))
        return spend and spend.month == Decimal(cny)

    await eventually(reached)


async def alarms(store):
    entries = await store.redis.xrange(stream_key(Stream.TO_SAFETY))
    found = [Alarm.model_validate_json(fields["event"]) for _, fields in entries]
    return [(alarm.name, *alarm.facts.values()) for alarm in found if alarm.name.startswith("budget")]


@contextlib.contextmanager
def locked(data):
    with contextlib.closing(sqlite3.connect(data / LEDGER_FILE, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


@contextlib.contextmanager
def full(_):
    """No file of this process may grow. Python ignores SIGXFSZ, so writes fail as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (32 * 1024, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


async def test_a_call_counts_once_for_everyone_its_person_and_its_group(start, store, data):
    call = costing("0.5", person="p", group="g")
    late = costing("0.25", person="p")
    cut_off = late.model_copy(update={"tokens": None})
    await publish(store, call, call, cut_off, late, cut_off, late, costing("1"))
    await start()
    await drained(store)
    await month_reaches(store, "1.75")
    assert (await store.read(spend_key(person_scope("p")))).day == Decimal("0.75")
    assert (await store.read(spend_key(group_scope("g")))).day == Decimal("0.5")
    assert query(data, "SELECT count(*), sum(known) FROM calls") == [(3, 3)]


async def test_a_crash_between_the_ledger_and_the_acknowledgement_counts_once(
    start, store, data, prices_file, redis_url, monkeypatch
):
    call = costing("0.5", person="p")
    await publish(store, call)
    await store.redis.xgroup_create(USAGE, service.SERVICE, "0")
    [(_, [(entry, _)])] = await store.redis.xreadgroup(service.SERVICE, "doomed", {USAGE: ">"})
    doomed = Runtime(redis_url, data)
    billing = service.Billing(doomed, BillingSettings(prices_file=prices_file), RATES)
    doomed.background("ledger", billing.books.run)
    await billing.on_usage(call, Transaction(store, call.cause, (USAGE, service.SERVICE, entry)))
    await doomed.stop()
    await billing.books.close()
    assert query(data, "SELECT count(*) FROM calls") == [(1,)]

    monkeypatch.setattr(consumer, "ABANDONED_MS", 0)
    await start()
    await drained(store)
    await month_reaches(store, "0.5")
    await month_reaches(store, "0.5", person_scope("p"))


async def test_spend_follows_the_ledger_at_start_after_redis_loses_it_and_after_a_reprice(
    start, store, data, prices_file
):
    record(data, usage(tokens=Tokens(miss=10**6), model="qwen"))
    await start()
    await month_reaches(store, "9")
    await store.redis.flushall()
    await month_reaches(store, "9")
    prices_file.write_text("models: {qwen: [{miss: 0.2, output: 1}]}")
    reprice(data, load_prices(prices_file))
    await month_reaches(store, "0.2")


async def test_each_alarm_is_raised_once_across_replicas_and_again_for_a_new_budget(start, store, data):
    first = await start(monthly_budget_cny=0)
    await start(monthly_budget_cny=0)
    expected = []
    for cny, total, alarm in [
        ("7.99", "7.99", []),
        ("0.01", "8", [("budget_warning", "day", "8.00", "10")]),
        ("1", "9", []),
        ("1", "10", [("budget_spent", "day", "10.00", "10")]),
    ]:
        await publish(store, costing(cny))
        await month_reaches(store, total)
        expected += alarm
        assert await alarms(store) == expected

    await first.stop(drain_seconds=0)
    await start(monthly_budget_cny=0)
    await store.redis.hset(
        OVERRIDES,
        mapping={field(EVERYONE, "daily_budget_cny"): "12", field(EVERYONE, "monthly_budget_cny"): "5"},
    )
    expected += [("budget_warning", "day", "10.00", "12"), ("budget_spent", "month", "10.00", "5")]

    async def raised():
        return await alarms(store) == expected

    await eventually(raised)
    await eventually(lambda: build_report(data, BillingSettings(), RATES).limits.daily_budget_cny == 12)


@pytest.mark.parametrize("trouble", [locked, full])
async def test_a_troubled_disk_keeps_entries_pending_and_fails_the_health_check(start, store, data, trouble):
    runtime = await start()
    await month_reaches(store, "0")
    with trouble(data):
        await publish(store, *(costing("0.1", person=f"p{number}") for number in range(5)))
        await eventually(lambda: "ledger" in runtime.faults())
        assert await store.redis.xlen(USAGE) == 5
    await drained(store)
    await month_reaches(store, "0.5")
    await eventually(lambda: not runtime.faults())


async def test_stopping_does_not_wait_for_a_locked_ledger(start, store, data):
    runtime = await start()
    with locked(data):
        await publish(store, costing("0.1", person="p"), costing("0.1", person="p"))
        await eventually(lambda: "ledger" in runtime.faults())
        await asyncio.wait_for(runtime.stop(drain_seconds=600), 30)
    await start()
    await drained(store)
    await month_reaches(store, "0.2", person_scope("p"))


async def test_a_busy_group_does_not_wait_for_a_batch_once_per_call(start, store, monkeypatch):
    monkeypatch.setattr(bookkeeper, "GATHER_SECONDS", 0.4)
    await publish(store, *(costing("0.01", person=f"p{number}", group="g") for number in range(100)))
    await start()
    await drained(store, timeout=20)
    await month_reaches(store, "1", group_scope("g"))


async def test_a_file_that_is_no_ledger_is_set_aside_and_staff_are_told(start, store, data):
    data.mkdir()
    (data / LEDGER_FILE).write_text(junk := "something else entirely " * 20)
    await start()
    await publish(store, costing("1"))
    await month_reaches(store, "1")
    assert [path.read_text() for path in data.glob(f"{LEDGER_FILE}.damaged-*[0-9]")] == [junk]
    assert "ledger_damaged" in str(await store.redis.xrange(stream_key(Stream.TO_SAFETY)))


async def test_an_edited_price_applies_and_a_broken_edit_keeps_the_last_good_one(start, store, prices_file):
    await start()
    prices_file.write_text("models: {test: [{per_request: 2}]}")
    await asyncio.sleep(2 * reloading.CHECK_SECONDS)
    await publish(store, costing("0.1"))
    await month_reaches(store, "2")
    prices_file.write_text("models: {test: [{per_request: two}]}")
    await eventually(lambda: any(str(prices_file) in fault for fault in reloading.broken_files()))
    await publish(store, costing("0.1"))
    await month_reaches(store, "4")
    prices_file.write_text(FEN_A_TOKEN)
    await eventually(lambda: not any(str(prices_file) in fault for fault in reloading.broken_files()))


async def test_gauges_come_from_the_ledger_and_name_few_models(start, data):
    strays = [usage(tokens=Tokens(miss=1), model=f"stray-{number}") for number in range(40)]
    record(data, usage(tokens=Tokens(miss=10**6), model="qwen"), usage(tokens=None), *strays)
    await start()
    value = REGISTRY.get_sample_value
    await eventually(lambda: value("owl_month_turns") == 42)
    qwen = {"model": "qwen", "purpose": "chat", "tariff": "flat"}
    assert value("owl_month_cost_cny", qwen) == 9
    assert value("owl_month_tokens", qwen | {"kind": "miss"}) == 10**6
    assert (value("owl_month_unknown_calls"), value("owl_month_unpriced_calls")) == (1, 41)
    assert value("owl_spend_cny", {"period": "day"}) == value("owl_spend_cny", {"period": "month"}) > 9
    assert value("owl_budget_cny", {"period": "month"}) == 150
    calls = gauges.CALLS.collect()[0].samples
    assert (len(calls), sum(sample.value for sample in calls)) == (gauges.MAX_MODELS + 1, 42)


async def test_the_service_catches_up_on_reports_when_it_starts(start, data):
    at = time.time() - 40 * 86400
    record(data, usage(at))
    await start()
    await eventually((data / "reports" / f"{beijing_date(at)[:7]}.html").exists)


def test_a_late_call_counts_towards_its_own_day_and_month():
    spend = Spend(date="2026-12-02", day=1, month=5)
    dates = ("2026-11-30", "2026-12-01", "2026-12-02", "2026-12-03", "2027-01-01")
    after = [with_call(spend, date, Decimal(2)) for date in dates]
    assert [(each.day, each.month) for each in after] == [(1, 5), (1, 7), (3, 7), (2, 7), (2, 2)]


@pytest.mark.faults
@pytest.mark.timeout(600)
async def test_ten_thousand_calls_with_redeliveries_and_twins_reconcile_to_the_token(
    start, store, data, prices_file, monkeypatch
):
    monkeypatch.setattr(bookkeeper, "LOCK_WAIT_SECONDS", 1)
    prices_file.write_text("models: {test: [{hit: 0.02, miss: 1, output: 4}]}")
    chance, now = random.Random(5), time.time()
    calls, events = [], []
    for number in range(10_000):
        output = chance.randrange(800)
        tokens = Tokens(
            hit=chance.randrange(5000), miss=chance.randrange(900), output=output, reasoning=output // 3
        )
        call = usage(now, tokens, "test", person=f"p{number % 50}", group="g" if number % 7 == 0 else "")
        calls.append(call)
        events += [call] * (2 if chance.random() < 0.1 else 1)
        events += [call.model_copy(update={"tokens": None})] * (chance.random() < 0.1)
    chance.shuffle(events)

    reclaimed = REGISTRY.get_sample_value("owl_reclaimed_total", {"stream": "usage"}) or 0
    await start()
    for part in range(5):
        doomed = await start()
        await doomed.bus.ready.wait()
        await publish(store, *events[part::5])

        async def under_way():
            return await store.redis.xlen(USAGE) < len(events) / 6

        await eventually(under_way, 120)
        await doomed.stop(drain_seconds=0)
    await drained(store, 300)

    def cny(some):
        tokens = sum((call.tokens for call in some), Tokens())
        return (tokens.hit * Decimal("0.02") + tokens.miss + tokens.output * 4) / 10**6

    assert REGISTRY.get_sample_value("owl_reclaimed_total", {"stream": "usage"}) > reclaimed
    month = build_report(data, BillingSettings(), RATES, now=now).month
    total, sent = month.total, sum((call.tokens for call in calls), Tokens())
    assert Tokens(hit=total.in_hit, miss=total.in_miss, output=total.out, reasoning=total.out_think) == sent
    assert (total.calls, month.turns, total.unknown_calls, total.cost_cny) == (10_000, 10_000, 0, cny(calls))
    await month_reaches(store, cny(calls))
    await month_reaches(store, cny(calls[::7]), group_scope("g"))
    for number in range(50):
        await month_reaches(store, cny(calls[number::50]), person_scope(f"p{number}"))
