"""Puts each usage event on the ledger, and publishes what the ledger says."""

import asyncio

import structlog

from owl_billing import gauges
from owl_billing.budgets import AlarmSent, crossings, with_call
from owl_billing.ledger.bookkeeper import Bookkeeper
from owl_billing.ledger.calls import call_of
from owl_billing.limits import LIVE_FIELDS, EffectiveLimits, in_force
from owl_billing.money import from_units
from owl_billing.pricing.prices import watch_prices
from owl_billing.report.archive import write_due_reports
from owl_billing.settings import BillingSettings, RateLimits
from owl_core import clock
from owl_core.bus.consumer import Subscription
from owl_core.clock import beijing_date, beijing_time
from owl_core.contracts.events import Alarm, Event, Origin, Stream, Usage
from owl_core.contracts.spend import Spend, spend_key
from owl_core.runtime import Runtime
from owl_core.runtime.heartbeat import live_heartbeats
from owl_core.store import Transaction
from owl_core.store.overrides import EVERYONE, Overrides, group_scope, person_scope

SERVICE = "billing"
CONCURRENCY = 64
READ_PAUSE_SECONDS = 0.1
PUBLISH_SECONDS = 0.5
QUIET_ROUNDS = 3
"""While no call is recorded, the spend is published once and then left alone for this many rounds."""
GAUGE_SECONDS = 2.0
REPORT_SECONDS = 600.0

log = structlog.get_logger()


class Billing:
    def __init__(self, runtime: Runtime, settings: BillingSettings, rates: RateLimits) -> None:
        self._store, self._data_dir = runtime.store, runtime.data_dir
        self._settings, self._rates = settings, rates
        self._overrides = Overrides(runtime.store)
        self._prices = watch_prices(settings.prices_file)
        self._shown: object = None
        self._rounds_to_skip = 0
        self.books = Bookkeeper(runtime.data_dir, runtime.stopping)

    async def on_usage(self, usage: Usage, tx: Transaction) -> None:
        call = call_of(usage, self._prices.get())
        added = await self.books.record(call, _entry_id(tx))
        self._rounds_to_skip = 0
        keys = [spend_key(scope) for scope in _scopes(usage.cause)]
        if added and keys:
            await tx.fetch(*keys)
            for key in keys:
                tx.put(key, with_call(tx.get(key), call.date, from_units(added)))

    async def publish_spend(self) -> None:
        if self.books.was_damaged:
            await self._store.publish(Alarm(cause=Origin(), name="ledger_damaged"))
            self.books.was_damaged = False
        if self._rounds_to_skip:
            self._rounds_to_skip -= 1
            return
        self._rounds_to_skip = QUIET_ROUNDS
        limits = in_force(self._settings, self._rates, await self._overrides.current())
        gauges.show_budgets(limits)
        await self._store.transact(Origin(), lambda tx: self._publish(tx, limits))

    async def publish_trial_spend(self) -> None:
        """Keeps budgets working in `owl chat` while the billing service is not running. Raises no alarm."""

        async def publish(tx: Transaction) -> None:
            if not any(SERVICE in heartbeat.services for heartbeat in await live_heartbeats(self._store)):
                await self._put_spend(tx)

        while True:
            await self._store.transact(Origin(), publish)
            await asyncio.sleep(PUBLISH_SECONDS)

    async def _put_spend(self, tx: Transaction) -> Spend:
        """Redis is read before the ledger, so a replica with older figures loses the commit."""
        key = spend_key(EVERYONE)
        published = await tx.load(key)
        spend = await self.books.ask(lambda ledger: ledger.spend(beijing_date(clock.now())))
        if spend != published:
            tx.put(key, spend)
        return spend

    async def _publish(self, tx: Transaction, limits: EffectiveLimits) -> None:
        for crossing in crossings(await self._put_spend(tx), limits):
            if await tx.load(crossing.key) is None:
                tx.put(crossing.key, AlarmSent())
                tx.publish(crossing.alarm)

    async def copy_overrides(self) -> None:
        current = await self._overrides.current()
        live = {name: current[name] for name in LIVE_FIELDS.values() if name in current}
        await self.books.ask(lambda ledger: ledger.keep_overrides(live))

    async def show_gauges(self) -> None:
        today = beijing_date(clock.now())
        rows = await self.books.ask(lambda ledger: ledger.daily_rows(today[:7]))
        if (today, rows) != self._shown:
            days = await self.books.ask(lambda ledger: ledger.turns(today[:7]))
            gauges.show_month(today, rows, sum(day.turns for day in days.values()))
            self._shown = (today, rows)

    async def check_holidays(self) -> None:
        year = beijing_time(clock.now()).year
        known = await asyncio.to_thread(self._prices.get().knows_holidays, year)
        gauges.HOLIDAYS_UNKNOWN.set(not known)
        if not known:
            log.warning("holidays_unknown", year=year, mend="upgrade OWL, or list them in the prices file")

    async def write_reports(self) -> None:
        prices = self._prices.get()
        for path in await asyncio.to_thread(
            write_due_reports, self._data_dir, self._settings, self._rates, prices
        ):
            log.info("report_written", path=str(path))


async def install(runtime: Runtime, settings: BillingSettings, limits: RateLimits) -> None:
    billing = Billing(runtime, settings, limits)
    runtime.resources.push_async_callback(billing.books.close)
    await billing.books.open()
    gauges.show_budgets(in_force(settings, limits, {}))
    runtime.checks["ledger"] = billing.books.healthy
    runtime.bus.subscribe(
        Subscription(
            Stream.USAGE,
            SERVICE,
            {Usage: billing.on_usage},
            CONCURRENCY,
            _lane,
            gather_seconds=READ_PAUSE_SECONDS,
        )
    )
    runtime.background("ledger", billing.books.run)
    if runtime.trial:
        runtime.background("spend", billing.publish_trial_spend)
    runtime.every(PUBLISH_SECONDS, "spend", billing.publish_spend)
    runtime.every(GAUGE_SECONDS, "cost gauges", billing.show_gauges)
    runtime.every(GAUGE_SECONDS, "limits for reports", billing.copy_overrides)
    runtime.every(REPORT_SECONDS, "holidays", billing.check_holidays)
    runtime.every(REPORT_SECONDS, "monthly reports", billing.write_reports)


def _scopes(cause: Origin) -> list[str]:
    person = [person_scope(cause.person)] if cause.person else []
    return person + ([group_scope(cause.group)] if cause.group else [])


def _lane(event: Event) -> str:
    """A group's calls all add to one total, so they queue rather than conflict."""
    return event.cause.group or event.cause.person


def _entry_id(tx: Transaction) -> str:
    assert tx.entry, "a handler's transaction always has an entry"
    return tx.entry[2]
