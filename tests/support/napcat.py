"""A simulated NapCat on real sockets, with the habits of the real one that can hurt a bot."""

import asyncio
import contextlib
import inspect
import itertools
import json
import random
import time
from dataclasses import dataclass

import aiohttp
from aiohttp import web

from tests.support.waiting import eventually

BOT = 20260001
TEMPORARY_CHAT_GROUP = 284840486


def segment(kind, **data):
    return {"type": kind, "data": data}


def text(words):
    return segment("text", text=words)


def mention(account=BOT):
    return segment("at", qq=str(account))


def quote(event):
    return segment("reply", id=str(event["message_id"]))


def ok(data=None):
    return {"status": "ok", "retcode": 0, "data": data}


def failed(message="EventChecker Failed", retcode=1200):
    return {"status": "failed", "retcode": retcode, "data": None, "message": message, "wording": message}


TIMED_OUT = failed("Timeout: NTEvent serviceAndMethod:NodeIKernelMsgService/sendMsg")
"""The message is delivered all the same."""
NO_ANSWER = {}
"""The action is carried out, and never confirmed."""
LOST = failed(TIMED_OUT["message"])
"""The same answer as TIMED_OUT, but nothing is delivered."""
NETWORK_DOWN = failed('EventChecker Failed: {"result": 1006514, "errMsg": "网络连接异常!"}')
SENDS = ("send_private_msg", "send_group_msg")


def after(seconds, result=None):
    """For `script`: an action that is stuck for a while."""

    async def stuck(_):
        await asyncio.sleep(seconds)
        return result

    return stuck


@dataclass(frozen=True)
class Sent:
    """A message that reached QQ. In a group, `user` is whoever it mentions."""

    user: int | None
    group: int | None
    text: str
    at: float
    """By time.time()."""
    params: dict


class NapCat:
    """Dials `url` and redials when dropped. With no `url` it is a forward server, found at `self.url`."""

    channel = "qq"
    account = str

    def __init__(self, url=None, token="", *, heartbeat=5.0, wait=True):
        self.url, self.token, self.heartbeat = url, token, heartbeat
        self.sent = []
        self.actions = []
        """Every (action, params) asked for, whatever came of it."""
        self.history = []
        self.transcripts = {}
        """Message id to what a voice note says."""
        self.forwards = {}
        """A merged forward's id to its messages."""
        self.logged_in = True
        self.friends, self.temporary_chats, self.members = set(), set(), set()
        """Whoever has only written in a group is a stranger. Staff, never seen, count as friends."""
        self.no_temporary_chats = set()
        """Groups that forbid them."""
        self.lookups_fail = False
        self.seconds_per_action = 0
        """Actions then queue behind each other."""
        self.swallowing = False
        """Heartbeats go on, while actions are neither carried out nor answered."""
        self.most_in_flight = self._in_flight = 0
        self._working = asyncio.Lock()
        self._muted_until = {}
        self.connections = self.refusals = 0
        self._wait = wait and url is not None
        self._ids = itertools.count(random.randrange(1, 2**30))
        self._scripts = {}
        self._socket = None
        self._plugged = asyncio.Event()
        self._plugged.set()
        self._tasks = set()
        self._closing = contextlib.AsyncExitStack()

    async def __aenter__(self):
        if self.url:
            self._start(self._dial())
        else:
            await self._listen()
        if self._wait:
            try:
                await self.connected()
            except BaseException:
                await self.__aexit__()
                raise
        return self

    async def __aexit__(self, *_):
        await self.unplug()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._closing.aclose()

    def message(self, user, content, group=None, at=True, nickname="同学", **fields):
        """An event that is in QQ's history but has not been reported."""
        segments = [text(content)] if isinstance(content, str) else list(content)
        event = {
            "post_type": "message",
            "message_type": "group" if group else "private",
            "sub_type": "normal" if group else "friend",
            "message_id": next(self._ids),
            "user_id": int(user),
            "time": int(time.time()),
            "self_id": BOT,
            "sender": {"user_id": int(user), "nickname": nickname, "card": ""},
            "message": [mention(), text(" "), *segments] if group and at else segments,
            **({"group_id": int(group)} if group else {}),
            **fields,
        }
        self.history.append(event)
        if group:
            self.members.add((int(group), int(user)))
        else:
            (self.friends if event["sub_type"] == "friend" else self.temporary_chats).add(int(user))
        return event

    async def say(self, user, content, group=None, at=True, nickname="同学", **fields):
        """While unplugged, the message goes only into history, as with the real one."""
        event = self.message(user, content, group, at, nickname, **fields)
        if self._plugged.is_set():
            await self.push(event)
        return event

    async def recall(self, event):
        kind = "group_recall" if event["message_type"] == "group" else "friend_recall"
        ids = {name: event[name] for name in ("user_id", "group_id", "message_id") if name in event}
        event["message"] = []
        if self._plugged.is_set():
            await self.push({"post_type": "notice", "notice_type": kind, "self_id": BOT, **ids})

    async def mute(self, group, seconds, user=BOT):
        """`user` 0 is everyone, and 0 seconds lifts it."""
        if user in (0, BOT):
            self._muted_until[int(group)] = time.time() + seconds
        ban = {"sub_type": "ban" if seconds else "lift_ban", "user_id": user, "duration": seconds}
        await self.push(
            {"post_type": "notice", "notice_type": "group_ban", "self_id": BOT, "group_id": int(group), **ban}
        )

    def forward(self, *said):
        """A segment for a merged forward of (account, content) pairs."""
        self.forwards[key := str(next(self._ids))] = [
            {
                "user_id": user,
                "sender": {"user_id": user, "nickname": f"昵称{user}"},
                "message": [text(content)] if isinstance(content, str) else content,
            }
            for user, content in said
        ]
        return segment("forward", id=key)

    async def typing(self, user):
        notice = {"post_type": "notice", "notice_type": "notify", "sub_type": "input_status", "self_id": BOT}
        await self.push(notice | {"user_id": user, "event_type": 1, "status_text": "对方正在输入..."})

    async def push(self, frame):
        """An event, or a raw frame as str or bytes."""
        socket = await self.connected()
        if isinstance(frame, bytes):
            await socket.send_bytes(frame)
        else:
            await socket.send_str(frame if isinstance(frame, str) else json.dumps(frame))

    def script(self, action, *results, always=None):
        """The next results of an action, then `always` or else the usual one.

        Each is a result, or a function of the params (async or not) that gives one, or None for the usual.
        """
        self._scripts[action] = itertools.chain(results, itertools.repeat(always))

    def texts(self, user=None, group=None):
        return [sent.text for sent in self._sent_to(user, group)]

    def asked(self, action):
        return [params for name, params in self.actions if name == action]

    async def wait_for(self, needle="", user=None, group=None, timeout=20):
        """The first message that holds `needle`. `user` alone means their private chat."""
        try:
            return await eventually(
                lambda: next((sent for sent in self._sent_to(user, group) if needle in sent.text), None),
                timeout,
            )
        except AssertionError:
            raise AssertionError(f"{needle!r} is not in {self.texts(user, group)}") from None

    async def connected(self, timeout=20):
        await eventually(lambda: self._socket is not None and not self._socket.closed, timeout)
        return self._socket

    async def drop(self):
        """Closes the socket; a new one follows at once."""
        if self._socket is not None:
            socket, self._socket = self._socket, None
            await socket.close()

    async def unplug(self):
        """Closes the socket, and stays away until `plug`."""
        self._plugged.clear()
        await self.drop()

    async def plug(self):
        self._plugged.set()
        await self.connected()

    async def offline(self):
        """QQ has logged the account out, while the socket stays up."""
        self.logged_in = False
        await self.push(self._heartbeat())

    async def online(self):
        self.logged_in = True
        await self.push(self._heartbeat())

    def _sent_to(self, user, group):
        if group:
            return [s for s in self.sent if s.group == int(group) and (not user or s.user == int(user))]
        return [s for s in self.sent if not user or (s.user == int(user) and not s.group)]

    def _start(self, work):
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _dial(self):
        headers = {
            "Authorization": f"Bearer {self.token}",
            "X-Self-ID": str(BOT),
            "X-Client-Role": "Universal",
        }
        async with aiohttp.ClientSession(headers=headers) as session:
            while await self._plugged.wait():
                with contextlib.suppress(aiohttp.ClientError, OSError):
                    async with session.ws_connect(self.url) as socket:
                        await self._serve(socket)
                await asyncio.sleep(0.05)

    async def _listen(self):
        async def accept(request):
            if not self._plugged.is_set():
                raise web.HTTPServiceUnavailable
            socket = web.WebSocketResponse()
            await socket.prepare(request)
            if request.headers.get("Authorization") == f"Bearer {self.token}":
                await self._serve(socket)
            else:
                await socket.send_json(failed("token验证失败", 1403) | {"echo": None})
                await asyncio.sleep(0.05)
                self.refusals += 1
            await socket.close()
            return socket

        app = web.Application()
        app.router.add_get("/", accept)
        runner = web.AppRunner(app, shutdown_timeout=0.1)
        await runner.setup()
        self._closing.push_async_callback(runner.cleanup)
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.url = f"ws://127.0.0.1:{runner.addresses[0][1]}/"

    async def _serve(self, socket):
        await socket.send_json(self._meta("lifecycle", sub_type="connect"))
        self._socket = socket
        self.connections += 1
        beating = self._start(self._beat(socket))
        try:
            async for frame in socket:
                if frame.type is aiohttp.WSMsgType.TEXT:
                    self._start(self._answer(socket, json.loads(frame.data)))
        finally:
            beating.cancel()

    async def _beat(self, socket):
        with contextlib.suppress(OSError):
            while self.heartbeat:
                await asyncio.sleep(self.heartbeat)
                await socket.send_json(self._heartbeat())

    def _heartbeat(self):
        status = {"online": self.logged_in, "good": True}
        return self._meta("heartbeat", interval=int(self.heartbeat * 1000), status=status)

    def _meta(self, kind, **fields):
        return {"post_type": "meta_event", "meta_event_type": kind, "self_id": BOT, **fields}

    async def _answer(self, socket, request):
        self.actions.append((request["action"], request["params"]))
        if self.swallowing:
            return
        self._in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self._in_flight)
        try:
            result = await self._result(request["action"], request["params"])
        finally:
            self._in_flight -= 1
        if result is not NO_ANSWER:
            with contextlib.suppress(OSError):
                await socket.send_json(result | {"echo": request.get("echo")})

    async def _result(self, action, params):
        if self.seconds_per_action:
            async with self._working:
                await asyncio.sleep(self.seconds_per_action)
        result = next(self._scripts.get(action, iter(())), None)
        result = result(params) if callable(result) else result
        result = await result if inspect.isawaitable(result) else result
        if result is None or result is TIMED_OUT or result is NO_ANSWER:
            usual = self._carry_out(action, params)
            result = usual if result is None else result
        return result

    def _carry_out(self, action, params):
        match action:
            case "send_private_msg" | "send_group_msg":
                return self._send(action, params) if self.logged_in else failed()
            case "get_login_info":
                return ok({"user_id": BOT, "nickname": "OWL"})
            case "get_group_member_info" if int(params["user_id"]) == BOT:
                return ok({"user_id": BOT, "nickname": "OWL", "card": "树洞小鸮"})
            case "get_forward_msg":
                found = self.forwards.get(params["message_id"])
                return ok({"messages": found}) if found else failed("消息已过期或者为内层消息")
            case "get_group_member_info":
                member = int(params["group_id"]), int(params["user_id"])
                found = member in self.members and not self.lookups_fail
                return ok({"group_id": member[0], "user_id": member[1]}) if found else failed("成员不存在")
            case "get_msg":
                found = [event for event in self.history if event["message_id"] == int(params["message_id"])]
                return ok(found[0]) if found else failed("消息不存在")
            case "fetch_ptt_text":
                heard = self.transcripts.get(int(params["message_id"]))
                return ok({"text": heard}) if heard else failed("获取语音转文字结果失败")
            case "get_recent_contact":
                return ok(self._contacts()[: int(params["count"])])
            case "get_friend_msg_history":
                chat = [event for event in self.history if _peer(event) == (1, int(params["user_id"]))]
                return ok({"messages": chat[-int(params["count"]) :]})
            case "get_status":
                return ok({"online": self.logged_in, "good": True})
            case "set_input_status" | "set_friend_add_request":
                return ok()
        return failed("不支持的Api", 1404)

    def _send(self, action, params):
        user, group = int(params.get("user_id", 0)), int(params.get("group_id", 0))
        if action == "send_private_msg" and not group:
            stranger = any(member == user for _, member in self.members) and user not in self.friends
            return failed() if stranger and user not in self.temporary_chats else self._deliver(params, None)
        if action == "send_private_msg" and (group, user) in self.members and not self.lookups_fail:
            if group in self.no_temporary_chats and user not in self.friends:
                return failed()
            self.temporary_chats.add(user)
            return self._deliver(params, None)
        # A private send whose person cannot be found lands in the group that it names.
        return failed() if time.time() < self._muted_until.get(group, 0) else self._deliver(params, group)

    def _deliver(self, params, group):
        segments = params["message"]
        mentioned = next((part["data"]["qq"] for part in segments if part["type"] == "at"), None)
        user = params.get("user_id", mentioned)
        words = "".join(part["data"]["text"] for part in segments if part["type"] == "text")
        words = words.removeprefix(" ") if mentioned else words
        self.sent.append(Sent(user and int(user), group and int(group), words, time.time(), params))
        event = self.message(BOT, segments, group, at=False, post_type="message_sent", target_id=user)
        return ok({"message_id": event["message_id"]})

    def _contacts(self):
        latest = {_peer(event): event["time"] for event in self.history}
        newest_first = sorted(latest.items(), key=lambda item: -item[1])
        return [
            {"chatType": kind, "peerUin": str(peer), "msgTime": str(at)} for (kind, peer), at in newest_first
        ]


def _peer(event):
    if event["message_type"] == "group":
        return 2, event["group_id"]
    return 1, int(event.get("target_id") or event["user_id"])
