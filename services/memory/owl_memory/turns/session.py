"""One commit's work on one conversation: load it, change it, release what is due, save it."""

import hashlib
from typing import Any

from owl_core import clock
from owl_core.clock import HOUR, MINUTE
from owl_core.contracts.events import ConversationDue, Drafted, Failure, Screened, TurnReady, new_id
from owl_core.contracts.payloads import Draft, Profile, Trace, Turn, draft_key, incoming_key, turn_key
from owl_core.contracts.records import Key
from owl_core.store import Transaction
from owl_memory.facts import jobs
from owl_memory.facts.slots import RULES, Facts
from owl_memory.facts.worries import Worries
from owl_memory.history.conversation import Conversation, OpenTurn, PastTurn, PendingMessage
from owl_memory.metrics import OVERFLOW, TURNS
from owl_memory.settings import MemorySettings
from owl_memory.storage import conversation_key, facts_key, worries_key

MAX_SUPERSESSIONS = 3
"""A stream of crisis messages must not keep cancelling its own answer."""
OPINION_POLL_SECONDS = 0.5
REMINDER_SECONDS = 10
KEEP_PLACE_SECONDS = 15 * MINUTE
"""Longer than the gateway keeps numbering a conversation, or its next message would look like a gap."""


class Session:
    def __init__(self, settings: MemorySettings, tx: Transaction) -> None:
        self.settings, self.tx, self.cause, self.now = settings, tx, tx.cause, clock.now()
        stored = tx.get(conversation_key(self.cause.person, self.cause.group))
        self.exists = stored is not None
        self.chat = stored or Conversation(group=self.cause.group, last_at=self.now)
        # A group's session never even reads the facts: they come from private chats.
        self.facts = Facts() if self.cause.group else tx.get(facts_key(self.cause.person)) or Facts()
        self._facts_before = self.facts.model_dump()
        self.worries = Worries() if self.cause.group else tx.get(worries_key(self.cause.person)) or Worries()
        self._worries_before = list(self.worries.kept)
        self.worries.drop_expired(self.now)
        self._supersessions = 0
        self._was_in_hand = self.chat.in_hand

    @classmethod
    async def begin(cls, settings: MemorySettings, tx: Transaction, *also: Key[Any]) -> "Session":
        person, group = tx.cause.person, tx.cause.group
        private: list[Key[Any]] = [] if group else [facts_key(person), worries_key(person)]
        await tx.fetch(conversation_key(person, group), *private, *also)
        return cls(settings, tx)

    def enqueue(self, *messages: PendingMessage) -> None:
        if dropped := self.chat.enqueue(*messages):
            self.tx.after(lambda: OVERFLOW.inc(dropped))

    def listen_for_worry(self, past: PastTurn, at: float) -> None:
        if self.settings.facts and not self.cause.group:
            earlier = self.chat.history[: self.chat.history.index(past)]
            self.worries.hear(
                past.text, past.kind, at, kind_is_new=not earlier or earlier[-1].kind != past.kind
            )

    def keep_until_answered(self, event: Screened) -> None:
        """Leaves the message in its own key, with a timer that brings its event again.

        An erasure that was asked for before the message can still be carried out after it, and takes the
        whole conversation and its open turn. The message is then queued afresh, unless the gate has
        answered it and deleted its key. `end` clears both once its turn is over.
        """
        due = max(self.now, event.not_before) + REMINDER_SECONDS
        self.tx.schedule(f"waiting:{event.cause.id}", due, event.model_copy(update={"waited": True}))

    async def revoke(self) -> OpenTurn | None:
        """Takes back the open turn, unless the gate has already answered it."""
        if (turn := self.chat.open) is None:
            return None
        key = turn_key(self.cause, turn.id)
        if await self.tx.load(key) is None:
            self.chat.stop_waiting_for_reply()
            return None
        self.tx.delete(key)
        self.chat.open = None
        return turn

    async def supersede(self) -> None:
        if (
            self.chat.open
            and self.chat.open.supersessions < MAX_SUPERSESSIONS
            and (turn := await self.revoke())
        ):
            self.enqueue(*turn.messages)
            self._supersessions = turn.supersessions + 1
            self.tx.after(TURNS.labels("superseded").inc)

    async def end(self) -> None:
        chat, settings = self.chat, self.settings
        if chat.open and self.now >= chat.open.deadline:
            await self._time_out(chat.open)
        if chat.waiting and not chat.open and self.now >= chat.next_turn_at:
            turn = self._open_turn()
            while chat.crisis_waits and chat.waiting[0].care.withheld != turn.care.withheld:
                chat.stop_waiting_for_reply()  # A change of consent cut that turn short of the crisis.
                turn = self._open_turn()
        rested = not chat.open and not chat.waiting and self.now >= chat.last_at + settings.rest_seconds
        if settings.facts:
            await jobs.extract_if_due(self.tx, chat, self.now, rested=rested)
        self._set_timer()
        for cause in self._was_in_hand:
            if not chat.has_in_hand(cause.id):
                self.tx.delete(incoming_key(cause))
                self.tx.cancel(f"waiting:{cause.id}")
        if (left := chat.last_at + settings.history_hours * HOUR - self.now) <= 0:
            chat.forget_history()
        ttl = max(left, KEEP_PLACE_SECONDS)
        self.tx.put(conversation_key(self.cause.person, self.cause.group, ttl), chat)
        self.facts.drop_expired(self.now)
        if self.facts.model_dump() != self._facts_before:
            self.tx.put(facts_key(self.cause.person), self.facts)
        if self.worries.kept != self._worries_before:
            self.tx.put(worries_key(self.cause.person, self.worries.seconds_left(self.now)), self.worries)

    def _open_turn(self) -> OpenTurn:
        chat = self.chat
        turn = chat.open = OpenTurn(
            id=new_id(), messages=chat.take_burst(), supersessions=self._supersessions
        )
        worries = self.worries.for_prompt(self.now, [past.text for past in chat.history])
        profile = Profile(
            nickname=chat.nickname, facts=self.facts.for_prompt(self.now) + worries, summary=chat.summary
        )
        digest = hashlib.sha256(profile.model_dump_json().encode()).hexdigest()[:16]
        if digest != chat.shown_profile:
            turn.profile = digest
        if self.settings.facts and chat.is_light(turn.care):
            turn.slot = self.facts.askable(self.now)
        payload = Turn(
            account=chat.account,
            fragments=tuple(message.fragment for message in turn.messages),
            history=tuple(past.for_model() for past in chat.history),
            profile=profile if turn.profile else None,
            may_ask=RULES[turn.slot].hint if turn.slot else "",
        )
        self.tx.put(turn_key(turn.cause, turn.id), payload)
        self.tx.publish(TurnReady(cause=turn.cause, turn=turn.id, care=turn.care))
        self.tx.after(TURNS.labels("opened").inc)
        return turn

    async def _time_out(self, turn: OpenTurn) -> None:
        """Asks the gate for an apology, so that the student hears something even if llm is gone for good."""
        if await self.tx.load(turn_key(self.cause, turn.id)):
            draft = new_id()
            self.tx.put(draft_key(turn.cause, draft), Draft(trace=Trace(failure=Failure.STALE)))
            self.tx.publish(Drafted(cause=turn.cause, turn=turn.id, draft=draft, care=turn.care))
            self.tx.after(TURNS.labels("timed_out").inc)
        self.chat.stop_waiting_for_reply()

    def _set_timer(self) -> None:
        chat, due = self.chat, 0.0
        if chat.open:
            due = chat.open.deadline
        elif chat.waiting:
            due = chat.next_turn_at
        elif self.settings.facts and jobs.can_extract(chat):
            due = chat.last_at + self.settings.rest_seconds
            if due <= self.now:  # A second opinion is still out. Look again, less and less often.
                due = self.now + max(OPINION_POLL_SECONDS, (self.now - due) / 2)
        if due:
            self.tx.schedule(f"chat:{self.cause.chat}", due, ConversationDue(cause=self.cause))
        else:
            self.tx.cancel(f"chat:{self.cause.chat}")
