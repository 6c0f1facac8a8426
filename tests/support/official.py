"""QQ's official platform, simulated: tokens, the event socket, and the rules that ration what is sent."""

import asyncio
import contextlib
import itertools
import re
import secrets
import time
from collections import defaultdict
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.waiting import eventually

APP_ID, SECRET, AUTH_TOKEN = "102000001", "test-official-secret", "test-scene-auth-token"
HANG, LOST = "hang", "lost"
"""Scripted answers: nothing happens and nothing is answered; it is shown, and the answer is lost."""


def openid(number):
    return f"A{number:031X}"


@dataclass
class Shown:
    user: int
    group: int | None
    text: str
    way: str
    at: float = field(default_factory=time.time)


@dataclass
class Answerable:
    user: int
    group: int | None
    at: float = field(default_factory=time.time)
    used: set = field(default_factory=set)


class Platform:
    """People and groups are numbers here, as in the simulated NapCat."""

    channel = "official"
    account = staticmethod(openid)

    def __init__(self):
        self.sent, self.requests, self.greetings = [], [], []
        self.friends, self.no_unprompted, self.woken = set(), set(), set()
        self.unprompted = True
        self.audited, self.links, self.longest = [], True, 4500
        self.script = []
        """Answers to the next sends: a code, (status, code), HANG or LOST."""
        self.token_seconds, self.tokens = 7200, {}
        self.heartbeat_ms, self.heartbeats, self.acknowledging = 30_000, [], True
        self.closings = []
        """Close codes for the next greetings."""
        self.answerable, self.sessions = {}, defaultdict(list)
        self._socket, self._session, self._plugged = None, None, True
        self._ids = itertools.count(1)

    @property
    def settings(self):
        return {
            "qq_official__app_id": APP_ID,
            "qq_official__secret": SECRET,
            "qq_official__base_url": self.url,
        }

    async def __aenter__(self):
        app = web.Application()
        app.router.add_post("/app/getAppAccessToken", self._token)
        app.router.add_get("/gateway", self._gateway)
        app.router.add_get("/socket", self._serve)
        app.router.add_post("/v2/{kind:users|groups}/{openid}/messages", self._send)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def message(self, user, text, group=None, name=None, **fields):
        """It is on the platform from now on, whether or not anyone is connected."""
        id_, author = (
            f"ROBOT1.0_{next(self._ids)}",
            {"member_openid" if group else "user_openid": openid(user)},
        )
        self.answerable[id_] = Answerable(user, group)
        if not group:
            self.friends.add(user)
            self.woken.discard(user)
        data = {
            "id": id_,
            "content": text,
            "author": author,
            "message_scene": {"ext": [f"auth_token={AUTH_TOKEN}"]},
        }
        data |= {"group_openid": openid(group)} if group else {}
        frame = self._event(
            name or ("GROUP_AT_MESSAGE_CREATE" if group else "C2C_MESSAGE_CREATE"), data | fields
        )
        return {"message_id": id_, "frame": frame}

    async def push(self, event):
        if self._socket is not None:
            await self._socket.send_json(event["frame"])

    async def say(self, user, text, group=None, **fields):
        await self.push(event := self.message(user, text, group, **fields))
        return event

    async def befriend(self, user):
        self.friends.add(user)
        frame = self._event("FRIEND_ADD", {"openid": openid(user), "timestamp": int(time.time())})
        self.answerable[frame["id"]] = Answerable(user, None)
        await self.push({"frame": frame})

    def age(self, seconds):
        for each in self.answerable.values():
            each.at -= seconds

    async def close(self, code):
        socket, self._socket = self._socket, None
        if socket is not None:
            await socket.close(code=code)

    async def unplug(self):
        self._plugged = False
        await self.close(4009)

    async def plug(self):
        self._plugged = True
        await self.connected()

    async def connected(self, timeout=30):
        if self._socket is None:
            await eventually(lambda: self._socket is not None, timeout)

    def texts(self, user=None, group=None):
        return [each.text for each in self.sent if each.group == group and user in (None, each.user)]

    async def wait_for(self, needle, user=None, group=None, timeout=20):
        def found():
            there = (each for each in self.sent if each.group == group and user in (None, each.user))
            return next((each for each in there if needle in each.text), None)

        return await eventually(found, timeout)

    def _event(self, name, data):
        log = self.sessions[self._session]
        log.append({"op": 0, "s": len(log) + 1, "t": name, "id": f"{name}:{next(self._ids)}", "d": data})
        return log[-1]

    def _is_valid(self, authorization):
        return time.time() < self.tokens.get(authorization.removeprefix("QQBot "), 0)

    async def _token(self, request):
        if await request.json() != {"appId": APP_ID, "clientSecret": SECRET}:
            return web.json_response({"code": 100016, "message": "invalid appid or secret"})
        token = max(self.tokens, key=self.tokens.get, default="")
        if self.tokens.get(token, 0) - time.time() < 60:
            self.tokens[token := f"test-access-{secrets.token_hex(8)}"] = time.time() + self.token_seconds
        return web.json_response(
            {"access_token": token, "expires_in": str(round(self.tokens[token] - time.time()))}
        )

    async def _gateway(self, request):
        if not self._is_valid(request.headers["Authorization"]):
            return _error(11244, 500)
        return web.json_response({"url": f"ws://{request.host}/socket"})

    async def _serve(self, request):
        if not self._plugged:
            raise web.HTTPServiceUnavailable
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        try:
            with contextlib.suppress(OSError):
                await socket.send_json({"op": 10, "d": {"heartbeat_interval": self.heartbeat_ms}})
                async for message in socket:
                    if (frame := message.json())["op"] != 1:
                        await self._greet(socket, frame["op"], frame["d"])
                        continue
                    self.heartbeats.append(frame["d"])
                    if self.acknowledging:
                        await socket.send_json({"op": 11})
        finally:
            self._socket = None if self._socket is socket else self._socket
        return socket

    async def _greet(self, socket, op, data):
        self.greetings.append({2: "identify", 6: "resume"}[op])
        if self.closings or not self._is_valid(data["token"]):
            await socket.close(code=self.closings.pop(0) if self.closings else 4004)
        elif op == 2 and data["intents"] != 1 << 25:
            await socket.close(code=4014)
        elif op == 6 and data["session_id"] not in self.sessions:
            await socket.send_json({"op": 9, "d": False})
        else:
            self._session, seq = (data["session_id"], data["seq"]) if op == 6 else (secrets.token_hex(8), 0)
            self._event("RESUMED", "") if op == 6 else self._event("READY", {"session_id": self._session})
            for frame in itertools.islice(self.sessions[self._session], seq, None):
                await socket.send_json(frame)
            self._socket = socket

    async def _send(self, request):
        self.requests.append(body := await request.json())
        if not self._is_valid(request.headers["Authorization"]):
            return _error(11244, 500)
        step = self.script.pop(0) if self.script else None
        if step == HANG:
            await asyncio.sleep(3600)
        if step not in (None, LOST):
            return _error(*reversed(step)) if isinstance(step, tuple) else _error(step)
        number, in_group = int(request.match_info["openid"][1:], 16), request.match_info["kind"] == "groups"
        to = self.answerable.get(body.get("msg_id") or body.get("event_id"))
        way = "reply" if "msg_seq" in body else "wake_up" if body.get("is_wakeup") else "unprompted"
        user, group = (to.user if to else 0, number) if in_group else (number, None)
        if code := self._refusal(body, way, to, user, group) or self._audit(body["content"]):
            return _error(code)
        if to:
            to.used.add(body["msg_seq"])
        self.woken |= {user} if way == "wake_up" else set()
        self.sent.append(Shown(user, group, body["content"], way))
        if step == LOST:
            request.transport.abort()
        return web.json_response({"id": str(next(self._ids)), "timestamp": "2026-01-01T00:00:00+08:00"})

    def _refusal(self, body, way, to, user, group):
        if not group and user not in self.friends:
            return 40054004
        if way == "wake_up":
            return 40034123 if group else 40034122 if user in self.woken else 0
        if way == "unprompted":
            lately = [each for each in self.sent if each.way == way and time.time() - each.at < 60]
            if group or user in self.no_unprompted or not self.unprompted:
                return 40034105
            return 40034100 if sum(each.user == user for each in lately) >= 20 else 0
        if not to or (to.user, to.group) != (user, group):
            return 40034024
        if body["msg_seq"] in to.used:
            return 40054005
        if time.time() - to.at > (300 if group else 3600):
            return 40034005
        return 40034128 if len(to.used) >= (5 if group else 4) else 0

    def _audit(self, text):
        if any(word in text for word in self.audited):
            return 40034006
        if not self.links and re.search(r"https?://|\w\.(com|cn)\b", text):
            return 304003
        return 40054007 if len(text) > self.longest else 0


def _error(code, status=400):
    return web.json_response(
        {"message": "refused", "code": code % 100_000 + 1, "err_code": code}, status=status
    )
