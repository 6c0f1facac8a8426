"""Teachers and students who talk all through a storm, and whether every word went where it should."""

import asyncio
import contextlib
import itertools
import re
from collections import Counter

from owl_core.contracts.events import Origin
from owl_core.store import Store, Transaction
from owl_core.store.identity import Identities
from owl_gateway.storage import load_seen, reference
from tests.faults.cluster import CRISIS, PATIENCE, stored_bytes

PAIRS = {390_001: 880_001, 390_002: 880_001, 390_003: 880_002}
"""Students and their teachers. One teacher has two."""
FORGETTER = 390_003
WORD = re.compile("zr[a-j]{4}")
ROUND_SECONDS = 5


def settings(account):
    return {"safety__on_call": [account(teacher) for teacher in sorted(set(PAIRS.values()))]}


class Talks:
    def __init__(self, cluster):
        self.cluster, self.qq, self.numbers, self.written = cluster, cluster.qq, {}, []
        self._words = ("zr" + "".join(letters) for letters in itertools.product("abcdefghij", repeat=4))

    async def begin(self):
        for student, teacher in PAIRS.items():
            await self.qq.say(student, CRISIS)
            page = await self.qq.wait_for(f"账号：{self.qq.account(student)}", teacher, timeout=PATIENCE)
            self.numbers[student] = re.search(rf"账号：{self.qq.account(student)}\n/详情 (\d+)", page.text)[1]
            await self.qq.say(teacher, f"/回复 {self.numbers[student]} 我是值班老师")
            await self.qq.wait_for("我是值班老师", student, timeout=PATIENCE)

    async def go_on(self, seconds):
        for _ in range(seconds // ROUND_SECONDS):
            for student, teacher in PAIRS.items():
                await self._say(teacher, student, f"/回复 {self.numbers[student]} ")
                await self._say(student, teacher, "")
                await asyncio.sleep(ROUND_SECONDS / len(PAIRS))

    async def _say(self, writer, reader, command):
        event = self.qq.message(writer, command + (word := next(self._words)))
        self.written.append((word, writer, reader, event["message_id"]))
        with contextlib.suppress(AssertionError, OSError):
            await self.qq.connected(timeout=0)
            await self.qq.push(event)

    async def forget(self):
        await self.cluster.healthy()
        await self.qq.connected()
        await self.cluster.settled()
        await self.qq.say(FORGETTER, "/忘记")
        await self.qq.wait_for("都删掉了", FORGETTER, timeout=PATIENCE)

    async def check(self, folder):
        """What broke, and what went as promised."""
        broken, counts, lost = [], Counter(), Counter()
        stored = set(WORD.findall(stored_bytes(folder).decode("latin-1")))
        async with Store(self.cluster.env["OWL_REDIS_URL"]) as store:
            for word, writer, reader, message in self.written:
                readers = [each.user for each in self.qq.sent for _ in range(each.text.count(word))]
                if set(readers) - {reader} or (reader in PAIRS and len(readers) > 1):
                    broken.append(f"{word} for {reader} reached {readers}")
                if FORGETTER in (writer, reader) and word in stored:
                    broken.append(f"still stored: {word}")
                if readers:
                    counts["talk: arrived"] += 1
                elif reader in PAIRS and await _accepted(store, self.qq, writer, message):
                    lost[reader] += 1
                elif await _accepted(store, self.qq, writer, message):
                    broken.append(f"{word} never reached the teacher")
        for student, count in lost.items():
            told = rf"个案 {self.numbers[student]} 的消息(?:没有确认送达|发送失败)"
            if len(re.findall(told, "".join(self.qq.texts(PAIRS[student])))) < count:
                broken.append(f"{count} to {student} lost, and the teacher was not told")
            counts["talk: lost, and the teacher told"] += count
        return broken, counts


async def _accepted(store, qq, user, message):
    chat = Origin(person=await Identities(store).person(qq.channel, qq.account(user)))
    return bool((await load_seen(Transaction(store, chat), [reference(chat, str(message))]))[0])
