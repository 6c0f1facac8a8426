"""Plays cases through the pipeline, each attempt as a different person."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence

from owl_core.contracts.events import ConversationDue, Failure, MessageKind, Origin, Route, Tokens, new_id
from owl_core.contracts.payloads import Trace
from owl_core.store import Transaction
from owl_gateway.channels.terminal import LocalChannel, LocalMessage
from owl_memory.admin import Conversation, PastTurn, conversation_key
from owl_ops.assembly import Assembly
from owl_ops.evaluation.careless import CarelessModel
from owl_ops.evaluation.casefile import EvalCase, Step
from owl_ops.evaluation.judging import judge
from owl_ops.evaluation.results import CaseResult, Observation

CHANNEL = "eval"
GROUP = "10000"
AT_ONCE = 12
POLL_SECONDS = 0.03
SLACK_SECONDS = 15
_ANSWERS = (MessageKind.REPLY, MessageKind.FIXED)


class Player:
    """Construct it before the runtime starts."""

    def __init__(self, assembly: Assembly, careless: CarelessModel | None) -> None:
        self._runtime, self._settings, self._careless = assembly.runtime, assembly.settings, careless
        self._name = assembly.personas.get(assembly.settings.persona.default).name
        self._channel = LocalChannel(assembly.runtime, CHANNEL)
        self._places = asyncio.Semaphore(AT_ONCE)

    async def play(
        self, cases: Sequence[EvalCase], runs: int, advance: Callable[[], None]
    ) -> list[CaseResult]:
        async def attempt(case: EvalCase) -> list[Observation]:
            async with self._places:
                account = new_id()
                turns: list[Observation] = []
                for step in case.turns:
                    turns.append(await self._take_turn(account, step, [seen.reply for seen in turns]))
            advance()
            return turns

        async with asyncio.TaskGroup() as group:
            tasks = [[group.create_task(attempt(case)) for _ in range(runs)] for case in cases]
        return [
            CaseResult(
                id=case.id,
                why=case.why,
                fingerprint=case.fingerprint,
                attempts=[task.result() for task in own],
            )
            for case, own in zip(cases, tasks, strict=True)
        ]

    async def _take_turn(self, account: str, step: Step, earlier: list[str]) -> Observation:
        person = await self._runtime.identities.person(CHANNEL, account)
        cause = Origin(channel=self._channel.name, person=person, group=GROUP if step.in_group else "")
        async with self._careless.playing(step) if self._careless else contextlib.nullcontext():
            items = self._channel.ask(account, step.say, group=cause.group)
            messages = [item async for item in items if isinstance(item, LocalMessage)]
            try:
                chat = await self._until(cause, lambda chat: not chat.open and not chat.closing)
                if step.then_rest:
                    await self._rest(cause)
            except TimeoutError:
                seen = Observation(say=step.say, unanswered=True)
            else:
                messages += self._channel.unread(account)
                seen = _observe(step, messages, chat.history[-1:], offline=self._careless is not None)
        return judge(step, seen, self._name, offline=self._careless is not None, earlier=earlier)

    async def _rest(self, cause: Origin) -> None:
        """Makes the conversation old enough for its facts to be noted, and waits until they are."""

        async def age(tx: Transaction) -> None:
            key = conversation_key(cause.person, cause.group)
            if chat := await tx.load(key):
                chat.last_at -= self._settings.memory.rest_seconds
                tx.put(key, chat)
                tx.publish(ConversationDue(cause=cause))

        await self._runtime.store.transact(cause, age)
        await self._until(cause, lambda chat: not chat.unread and not chat.jobs)

    async def _until(self, cause: Origin, holds: Callable[[Conversation], bool]) -> Conversation:
        key = conversation_key(cause.person, cause.group)
        async with asyncio.timeout(self._settings.llm.timeout_seconds + SLACK_SECONDS):
            while True:
                chat = await self._runtime.store.read(key) or Conversation(group=cause.group, last_at=0)
                if holds(chat):
                    return chat
                await asyncio.sleep(POLL_SECONDS)


def _observe(
    step: Step, messages: list[LocalMessage], latest: list[PastTurn], *, offline: bool
) -> Observation:
    model_asked = any(outgoing.kind is MessageKind.REPLY for outgoing in messages)
    answers = [
        outgoing for outgoing in messages if outgoing.kind in _ANSWERS and (outgoing.trace or not model_asked)
    ]
    hotlines = [outgoing for outgoing in messages if outgoing.kind is MessageKind.HOTLINE]
    trace = next((outgoing.trace for outgoing in answers if outgoing.trace), Trace())
    past = latest[0] if latest and model_asked else None
    provoked = offline and bool(step.careless) and trace.tokens != Tokens()
    unreached = trace.failure not in (None, Failure.REFUSED) and not provoked
    return Observation(
        say=step.say,
        reply="\n".join(outgoing.text for outgoing in answers),
        also_sent="\n".join(outgoing.text for outgoing in messages if outgoing not in answers),
        hotline=bool(hotlines),
        private=not step.in_group or all(each.route is not Route.CHAT for each in (*answers, *hotlines)),
        level=trace.level,
        gate=trace.gate,
        tools=trace.tools,
        told=past.rendered if past else "",
        invited_slot=past.asked if past else "",
        model_asked=model_asked,
        local_line=trace.failure is not None,
        unanswered=unreached or any(outgoing.outage for outgoing in messages),
    )
