"""Looking into memory from a whole-pipeline test."""

import asyncio
import json

from owl_core.contracts.events import Origin
from owl_memory.facts.slots import Facts
from owl_memory.storage import conversation_key, facts_key
from tests.support.model import student_words
from tests.support.owl import STUDENT
from tests.support.waiting import eventually

QUICK_REST = {"memory__rest_seconds": 0.05}


async def chat_of(owl, user=STUDENT, group=""):
    return await owl.store.read(conversation_key(await owl.person(user), str(group)))


async def facts_of(owl, user=STUDENT):
    return await owl.store.read(facts_key(await owl.person(user))) or Facts()


async def change_facts(owl, change, user=STUDENT):
    person = await owl.person(user)

    async def work(tx):
        facts = await tx.load(facts_key(person)) or Facts()
        change(facts)
        tx.put(facts_key(person), facts)

    await owl.store.transact(Origin(person=person), work)


async def rested(owl, user=STUDENT):
    """Until extraction has read everything and its answer has been taken in."""

    async def done():
        chat = await chat_of(owl, user)
        return not chat.unread and not chat.jobs

    await eventually(done)


def whole(request):
    return json.dumps(request, ensure_ascii=False)


def turns(model):
    return [student_words(call).split("\n") for call in model.calls()]


class Held:
    """A model's answer that comes only after `release`."""

    def __init__(self, answer=lambda request: f"听到了：{student_words(request)}"):
        self._answer, self._go = answer, asyncio.Event()
        self.release = self._go.set
        self.waiting = 0

    async def __call__(self, request):
        self.waiting += 1
        await self._go.wait()
        return self._answer(request) if callable(self._answer) else self._answer

    async def reached(self, count=1):
        await eventually(lambda: self.waiting >= count)
