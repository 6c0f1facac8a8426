"""Plugs safety into a process."""

from functools import partial

from owl_core.bus.consumer import Subscription
from owl_core.contracts import events
from owl_core.contracts.events import Alarm, Delivered, MessageKind, Origin, Outcome, Stream
from owl_core.personas import Personas
from owl_core.runtime import Runtime
from owl_core.store import Store, Transaction
from owl_core.store.redis_memory import MemoryGauge
from owl_safety.cases import paging, records, webhooks
from owl_safety.inbound import screening
from owl_safety.limits.live import LiveLimits
from owl_safety.limits.rates import Rates
from owl_safety.metrics import CASES, OLDEST_HOTLINE, PAGES
from owl_safety.outbound import hotline, release
from owl_safety.outbound.gate import find_fault
from owl_safety.policy import intents
from owl_safety.policy.state import onboarding_key
from owl_safety.policy.visit import Desk, Merging
from owl_safety.risk import opinion
from owl_safety.risk.detector import Detector
from owl_safety.settings import Limits, SafetySettings

GROUP = "safety"
MEASURE_SECONDS = 5


async def install(
    runtime: Runtime, settings: SafetySettings, limits: Limits, merging: Merging, personas: Personas
) -> None:
    store = runtime.store
    detector = Detector(settings.rules_file)
    # Rules compile on first use, which takes longer than a student should wait.
    find_fault("…")
    intents.asks_secrecy("…")
    live, memory = LiveLimits(store, limits), MemoryGauge(store.redis)
    desk = Desk(settings, merging, detector, personas, runtime.identities, live, Rates(store), memory)
    subscriptions = [
        Subscription(
            Stream.INBOUND,
            GROUP,
            {events.Received: partial(screening.screen, desk), events.Recalled: screening.recall},
            pressing=partial(screening.in_danger, desk, store),
        ),
        # One at a time, and in nobody's lane: each takes a core for up to half a second.
        Subscription(
            Stream.INBOUND_LONG, GROUP, {events.Received: partial(screening.screen, desk)}, 1, lane=None
        ),
        Subscription(
            Stream.DRAFTS,
            GROUP,
            {events.Drafted: partial(release.release, desk), events.Listed: release.release_listing},
        ),
        Subscription(
            Stream.TO_SAFETY,
            GROUP,
            {
                events.Delivered: partial(_follow_receipt, desk),
                events.JobDone: partial(opinion.hear, desk),
                events.HotlineDue: hotline.check_overdue,
                events.PageDue: partial(paging.page_backup, settings),
                events.DigestDue: partial(paging.send_digest, settings),
                events.Alarm: partial(paging.sound_alarm, settings),
            },
        ),
    ]
    webhooks.install(runtime, settings, GROUP)
    for subscription in subscriptions:
        runtime.bus.subscribe(subscription)
    runtime.every(MEASURE_SECONDS, "safety gauges", partial(_measure, store))


async def _follow_receipt(desk: Desk, event: Delivered, tx: Transaction) -> None:
    if event.kind is MessageKind.HOTLINE:
        await hotline.follow_receipt(desk, event, tx)
    elif event.kind is MessageKind.PAGE:
        tx.after(PAGES.labels("qq", event.outcome).inc)
        if event.outcome is Outcome.FAILED:
            tx.hasten(paging.backup_timer(event.receipt))
    elif event.kind is MessageKind.NOTICE:
        if event.outcome is Outcome.FAILED and (
            onboarding := await tx.load(onboarding_key(event.cause.person))
        ):
            onboarding.noticed = False  # It then rides with her next reply.
            tx.put(onboarding_key(event.cause.person), onboarding)
    elif event.outcome is not Outcome.SENT:
        tx.publish(Alarm(cause=Origin(), name="message_undelivered", facts={"number": event.receipt}))


async def _measure(store: Store) -> None:
    OLDEST_HOTLINE.set(await hotline.oldest_owed_seconds(store))
    cases = await records.sweep(store)
    for state in ("open", "acknowledged"):
        CASES.labels(state).set(sum(case.state == state for case in cases))
