"""Plugs safety into a process."""

from functools import partial

from owl_core.bus.consumer import Subscription
from owl_core.clock import MINUTE
from owl_core.contracts import events
from owl_core.contracts.events import Origin, Stream
from owl_core.personas import Personas
from owl_core.runtime import Runtime
from owl_core.runtime.erasure import finish_erasures
from owl_core.store import Store
from owl_safety import witness
from owl_safety.cases import hotline, phones, ringing, upkeep, week
from owl_safety.handlers import Handlers, recall, release_listing, wait_for_typing
from owl_safety.inbound import requeueing
from owl_safety.inbound.backlog import BacklogReader
from owl_safety.limits.live import LiveLimits
from owl_safety.outbound.gate import find_fault
from owl_safety.pagers import webhooks
from owl_safety.risk.detector import Detector
from owl_safety.runner import PolicyRunner
from owl_safety.settings import Limits, Merging, SafetySettings
from owl_safety.staff import notices
from owl_safety.text import intents

GROUP = "safety"
SWEEP_SECONDS = 5


async def install(
    runtime: Runtime, settings: SafetySettings, limits: Limits, merging: Merging, personas: Personas
) -> None:
    store = runtime.store
    detector = Detector(settings.rules_file)
    # Rules compile on first use, which takes longer than a student should wait.
    find_fault("…")
    intents.asks_secrecy("…")
    runner = PolicyRunner(store, settings, LiveLimits(store, limits), merging, personas)
    backlog = BacklogReader(store, detector)
    handlers = Handlers(runner, detector, runtime.identities, backlog)
    sender = webhooks.Sender()
    runtime.resources.push_async_callback(sender.close)
    subscriptions = [
        Subscription(
            Stream.INBOUND,
            GROUP,
            {
                events.Received: handlers.screen,
                events.Recalled: recall,
                events.Typing: partial(wait_for_typing, merging),
            },
            pressing=backlog.in_danger,
        ),
        # One at a time, and in nobody's lane: each takes a core for up to half a second.
        Subscription(Stream.INBOUND_LONG, GROUP, {events.Received: handlers.screen}, 1, lane=None),
        Subscription(
            Stream.DRAFTS, GROUP, {events.Drafted: handlers.release_draft, events.Listed: release_listing}
        ),
        Subscription(
            Stream.TO_SAFETY,
            GROUP,
            {
                events.Delivered: handlers.follow_receipt,
                events.JobDone: handlers.hear_opinion,
                events.DoubtDue: handlers.settle_doubt,
                events.HotlineDue: hotline.check_overdue,
                events.PageDue: partial(upkeep.follow_timer, settings),
                events.HolderDue: partial(upkeep.follow_timer, settings),
                events.WatchDue: partial(upkeep.follow_timer, settings),
                events.LookInDue: handlers.look_in,
                events.OpinionDue: partial(upkeep.follow_timer, settings),
                events.RelayDue: handlers.check_teacher,
                events.CaseTaken: upkeep.measure_taking,
                events.StaffLeft: partial(upkeep.release_cases, settings),
                events.FollowUpDue: partial(notices.remind, settings),
                events.DigestDue: partial(notices.send_digest, settings),
                events.LimitsChanged: partial(requeueing.empty_the_queues, runner),
                events.Requeued: partial(requeueing.take_a_place, runner),
                events.Alarm: partial(notices.sound_alarm, settings),
            },
        ),
        Subscription(
            Stream.WEBHOOKS,
            GROUP,
            {
                events.WebhookDue: partial(webhooks.deliver, settings, sender),
                events.RingDue: partial(ringing.deliver, settings, sender),
            },
            webhooks.CONCURRENCY,
            lane=None,
        ),
    ]
    finish_erasures(runtime)
    for subscription in subscriptions:
        runtime.bus.subscribe(subscription)
    if not runtime.trial:  # A terminal's settings may name no staff, and must not release their cases.
        runtime.background("requeueing", partial(requeueing.after_a_start, store))
        watcher = witness.Witness(store, runtime.data_dir)
        runtime.every(witness.CHECK_SECONDS, "witness", watcher.watch)
        runtime.every(SWEEP_SECONDS, "open cases", partial(upkeep.sweep, store, settings))
        runtime.every(MINUTE, "the week's figures", partial(week.measure, store))
        runtime.background("shared phones", partial(_announce_phones, store, settings, watcher))


async def _announce_phones(store: Store, settings: SafetySettings, watcher: witness.Witness) -> None:
    """In the background, like all that needs Redis, so that a process starts while Redis is down."""
    await watcher.check()  # After a loss it puts the teachers' phones back, but only where there are none.
    await store.transact(Origin(), partial(phones.announce_shared, settings))
