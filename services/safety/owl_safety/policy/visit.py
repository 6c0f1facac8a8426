"""What a handler has at hand: the service's parts, and one person's state within one commit."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from owl_core.contracts.events import Route
from owl_core.contracts.records import Key
from owl_core.personas import Personas
from owl_core.store import Transaction
from owl_core.store.identity import Identities
from owl_core.store.redis_memory import MemoryGauge
from owl_safety.limits.live import LiveLimits
from owl_safety.limits.rates import Rates
from owl_safety.lines import notice, say
from owl_safety.outbox import Outbox
from owl_safety.policy import consent
from owl_safety.policy.state import (
    Activity,
    Onboarding,
    RecentChats,
    activity_key,
    onboarding_key,
    recent_key,
)
from owl_safety.settings import SafetySettings

if TYPE_CHECKING:  # The console reaches this module, and has no room for numpy.
    from owl_safety.risk.detector import Detector


@dataclass(frozen=True)
class Merging:
    """Memory's rule for bursts, which safety follows so that a burst counts once."""

    quiet_seconds: float
    longest_seconds: float


@dataclass(frozen=True)
class Desk:
    settings: SafetySettings
    merging: Merging
    detector: "Detector"
    personas: Personas
    identities: Identities
    limits: LiveLimits
    rates: Rates
    memory: MemoryGauge


def state_keys(person: str) -> tuple[Key[Any], ...]:
    return recent_key(person), onboarding_key(person), activity_key(person)


class Visit:
    """Make one after fetching `state_keys`, change its state freely, then `save`."""

    def __init__(self, desk: Desk, tx: Transaction, account: str) -> None:
        self.desk, self.tx, self.account = desk, tx, account
        self.cause, self.settings, self.now = tx.cause, desk.settings, time.time()
        person = self.cause.person
        self.recent = tx.get(recent_key(person)) or RecentChats()
        self.onboarding = tx.get(onboarding_key(person)) or Onboarding()
        self.activity = tx.get(activity_key(person)) or Activity()
        self.chat = self.recent.chat(self.cause.group, self.now)
        self.persona = desk.personas.serving(self.cause)
        self.outbox = Outbox(tx, account)

    @property
    def awaits_consent(self) -> bool:
        return self.settings.consent and bool(consent.missing(self.onboarding.consent))

    @property
    def crisis_here(self) -> bool:
        """In this chat, which for a group is not the same as anywhere."""
        return self.chat.crisis_at(self.now).level.is_crisis

    def give_notice(self, route: Route = Route.CHAT) -> None:
        """A group gets a short label. The whole notice waits for a private chat."""
        if self.onboarding.noticed:
            return
        if self.cause.group and route is Route.CHAT:
            if not self.onboarding.labelled:
                self.onboarding.labelled = True
                self.outbox.add_notice(say("group_label"))
            return
        self.onboarding.noticed = True
        text = say("first_notice", notice=notice(self.settings, self.persona.name))
        if self.awaits_consent:  # Alone, it would say that their messages already go to the provider.
            text = say(consent.ask_next(self.onboarding.consent), notice=text)
        self.outbox.add_notice(text, route, receipt="first")

    def save(self) -> None:
        person = self.cause.person
        self.tx.put(recent_key(person), self.recent)
        self.tx.put(activity_key(person), self.activity)
        if self.onboarding != (self.tx.get(onboarding_key(person)) or Onboarding()):
            self.tx.put(onboarding_key(person), self.onboarding)
