"""A seeded crowd, a seeded run of faults, and the history that they leave."""

import asyncio
import contextlib
import itertools
import json
import random
import re
import time
from collections import Counter

import yaml
from aiohttp import web

from owl_core.bus.dead_letters import DEAD_LETTERS
from owl_core.contracts.events import Origin
from owl_core.store import Store, Transaction
from owl_core.store.identity import Identities
from owl_gateway.pipeline.delivery import JOINT
from owl_gateway.storage import load_seen, reference
from owl_safety.lines import DATA, say
from tests.faults.bounds import unbounded_keys
from tests.faults.cluster import CRISIS, NO_BUDGETS, NO_RATE_LIMITS, OUTAGE, stored_bytes
from tests.faults.history import History, Message, OutgoingMessage, Request, Row
from tests.support.model import purpose, student_words
from tests.support.owl import NOTICE

MARKER = re.compile("zq[a-j]{6}")
FIRST_USER = 400_000
SETTINGS = {"llm__timeout_seconds": 8, "memory__merge_seconds": 0.3, **NO_RATE_LIMITS, **NO_BUDGETS}
"""Every message must reach the model, so that one which does not has been lost."""
LINES = yaml.safe_load((DATA / "lines.yaml").read_text("utf-8"))
FULL_TEXTS = [name for name in LINES if name.startswith("hotline") and "{people}" in LINES[name]]
"""Which of them goes, and which short line, depends on how the detector reads the conversation."""
LETTER_KINDS = {
    **{LINES[name].splitlines()[0].partition("{")[0]: "hotline" for name in FULL_TEXTS},
    OUTAGE: "outage",
    "都删掉了": "forgotten",
    NOTICE: "notice",
    "还没有人回应": "notice",
}
SHORT_LINES = {line for name in LINES if re.match("short(?!_by)", name) for line in say.each(name)}


def marker(number):
    """Letters only, since the gate would take digits for a telephone number."""
    return "zq" + "".join(chr(ord("a") + int(digit)) for digit in f"{number:06}")


class Storm:
    def __init__(self, cluster, model, seed):
        self.cluster, self.model, self.seed = cluster, model, seed
        self.history, self.faults = History(), Counter()
        self._events = {}
        self._model_dice = random.Random(f"model {seed}")
        self._serials = itertools.count(1)
        model.chat = model.triage = model.review = model.extraction = model.summary = self._answer

    async def _answer(self, body):
        """Fails one call in twelve, stalls one in fifty, and names the messages that it answers."""
        turn = tuple(MARKER.findall(student_words(body))) if purpose(body) == "chat" else ()
        request = Request(time.time(), set(MARKER.findall(json.dumps(body))), turn)
        self.history.requests.append(request)
        roll = self._model_dice.random()
        if roll < 0.08:
            return web.json_response({"error": {"message": "busy"}}, status=503)
        request.stalled = True  # Until it is answered: a client that hangs up cancels this handler.
        await asyncio.sleep(3600 if roll > 0.98 else roll / 3)
        serial = next(self._serials)
        request.stalled, request.tokens = False, (64 * (serial % 5), serial, 1 + serial % 37)
        hit, miss, output = request.tokens
        usage = {"prompt_tokens": hit + miss, "prompt_cache_hit_tokens": hit, "completion_tokens": output}
        answer = (
            f"听到了 {' '.join(turn)}。"
            if turn
            else {"level": "none", "abstain": True, "fault": "none", "summary": "聊过一些日常。"}
        )
        return web.json_response(self.model.completion(answer) | {"usage": usage})

    async def talk(self, messages, people, seconds):
        """In bursts of up to four. A tenth are crises, and one in fifty is /忘记."""
        dice, started, user, left = random.Random(f"crowd {self.seed}"), time.monotonic(), 0, 0
        for number in range(messages):
            if not left:
                user, left = FIRST_USER + dice.randrange(people), dice.randint(1, 4)
            left -= 1
            kind = "crisis" if number % 10 == 5 else "forget" if dice.random() < 0.022 else "chat"
            await asyncio.sleep(max(0.002, started + seconds * number / messages - time.monotonic()))
            await self._say(Message(user, marker(number), kind, time.time()))

    async def _say(self, message):
        """With the socket down it reaches only QQ's history, as with the real NapCat."""
        words = {
            "chat": f"今天学了 {message.marker}",
            "crisis": f"{CRISIS} {message.marker}",
            "forget": "/忘记",
        }
        event = self._events[message.marker] = self.cluster.qq.message(message.user, words[message.kind])
        self.history.messages.append(message)
        with contextlib.suppress(AssertionError, OSError):
            await self.cluster.qq.connected(timeout=0)
            await self.cluster.qq.push(event)

    async def rage(self, seconds, faults, pause=5):
        """Each fault once in a shuffled round, round after round. One may begin before the last has ended."""
        dice, running = random.Random(f"faults {self.seed}"), {}
        count = max(len(faults), round(seconds / pause))
        rounds = (name for _ in range(count) for name in dice.sample(sorted(faults), len(faults)))
        for name in itertools.islice(rounds, count):
            await asyncio.sleep(seconds / (count + 1) * dice.uniform(0.5, 1.5))
            if name in running:
                await running[name]
            self.faults[name] += 1
            running[name] = asyncio.create_task(faults[name](dice.uniform(0, 4)))
        await asyncio.gather(*running.values())

    def kills(self, server=None):
        """The faults for `rage`: -9 for every process and for Redis, and the loss of QQ's socket."""
        faults = {"socket": self._unplug}
        for number, process in enumerate(self.cluster.processes):
            faults[f"{process.words[-1]} {number}"] = lambda down, process=process: self._kill(process, down)
        return faults | ({"redis": lambda down: self._kill_redis(server, down)} if server else {})

    async def _kill(self, process, down):
        killed = time.time()
        await process.stop(9)
        if process.words[-1] == "llm":
            self.history.cuts.append((killed, time.time()))
        await asyncio.sleep(down)
        await process.start()

    async def _kill_redis(self, server, down):
        killed = time.time()
        server.kill()
        await asyncio.sleep(down * 1.5)
        await asyncio.to_thread(server.restart)
        self.history.cuts.append((killed, time.time()))

    async def _unplug(self, down):
        await self.cluster.qq.unplug()
        await asyncio.sleep(down)
        with contextlib.suppress(AssertionError):  # The gateway may be dead too; NapCat keeps dialling.
            await self.cluster.qq.plug()

    async def aftermath(self, folder):
        """Waits for the dust to settle, and gathers the history. `folder` holds every file and log."""
        cluster = self.cluster
        await cluster.healthy()
        await cluster.qq.connected()
        await cluster.report_cut_off_calls()
        history = self.history
        history.ledger_read = time.time()
        history.ledger = [Row(at, tuple(used) if known else None) for at, known, *used in cluster.ledger()]
        await self._read_receipts()
        parts = [(sent, part) for sent in cluster.qq.sent for part in sent.text.split(JOINT)]
        history.letters = [letter for sent, part in parts for letter in _letters(sent, part)]
        keys = [key async for key in cluster.redis.scan_iter(count=1000, _type="string")]
        stored = stored_bytes(folder).decode("latin-1") + str(await cluster.redis.mget(keys))
        history.stored = set(MARKER.findall(stored))
        history.unbounded = await unbounded_keys(cluster.redis, len({each.user for each in cluster.qq.sent}))
        history.dead_letters = await cluster.redis.xlen(DEAD_LETTERS)
        return history

    async def _read_receipts(self):
        """The key by which the gateway knows a repeat says that a message was stored, and when."""
        unconfirmed = {
            line["message_id"][:8]
            for line in self.cluster.logged("letter_unconfirmed")
            if line["kind"] == "reply"
        }
        async with Store(self.cluster.env["OWL_REDIS_URL"]) as store:
            identities, qq = Identities(store), self.cluster.qq
            for message in self.history.messages:
                chat = Origin(person=await identities.person(qq.channel, qq.account(message.user)))
                ref = reference(chat, str(self._events[message.marker]["message_id"]))
                if seen := (await load_seen(Transaction(store, chat), [ref]))[0]:
                    message.accepted = seen.stored
                    message.unconfirmed = seen.by in unconfirmed


def _letters(sent, part):
    """A reply or a local line that carries the number is a hotline too."""
    markers = tuple(MARKER.findall(part))
    kind = (
        "reply"
        if markers
        else next((kind for words, kind in LETTER_KINDS.items() if words in part), "stand_in")
    )
    kind = "hotline" if part in SHORT_LINES else kind
    if part == say("ask_tonight"):  # It goes by itself when her reply is late, or else ends that reply.
        kind = "notice"
    carries = kind in ("reply", "stand_in") and "12356" in part
    return [
        OutgoingMessage(sent.user, sent.at, kind, markers),
        *[OutgoingMessage(sent.user, sent.at, "hotline")] * carries,
    ]
