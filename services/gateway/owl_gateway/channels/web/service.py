"""The routes of web chat."""

import contextlib
import dataclasses
import hashlib
import html
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import Counter
from redis.exceptions import RedisError

from owl_core.clock import HOUR
from owl_core.contracts.channels import WEB
from owl_core.contracts.events import MessageKind, Origin
from owl_core.contracts.payloads import Hindrance
from owl_core.files.wording import fill
from owl_core.guide import privacy_guide
from owl_core.personas import Personas
from owl_core.runtime import Runtime
from owl_gateway.channels.web import stream
from owl_gateway.channels.web.addresses import address_of
from owl_gateway.channels.web.asking import REFUSALS, Refused, account_of, origin_allowed, read_question
from owl_gateway.channels.web.channel import REDIS_SECONDS, Ask, WebChannel
from owl_gateway.channels.web.history import History
from owl_gateway.channels.web.limits import AddressLimits
from owl_gateway.channels.web.long_messages import LongMessages
from owl_gateway.channels.web.presets import lines, watch_presets
from owl_gateway.channels.web.transcript import STUDENT, Entry, is_talking
from owl_gateway.pipeline.deadline import within
from owl_gateway.pipeline.intake import Arrival
from owl_gateway.settings import WebChatSettings

HERE = Path(__file__).parent
API = "/api/chat"
WAIT_SECONDS = 25
READS_HISTORY = "X-Reads-History"
PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
PREFLIGHT = {
    "Access-Control-Allow-Methods": "POST, GET",
    "Access-Control-Allow-Headers": f"Content-Type, X-Client-ID, {READS_HISTORY}",
    "Access-Control-Max-Age": "7200",
}

REQUESTS = Counter("owl_web_chat_requests", "Web chat messages, by what became of them", ["outcome"])
for _outcome in ("accepted", "preset_reply", *REFUSALS):
    REQUESTS.labels(_outcome)


async def install(
    runtime: Runtime, settings: WebChatSettings, personas: Personas, history_hours: float
) -> None:
    chat, router = WebChat(runtime, settings, personas, history_hours), runtime.web.router
    routes = (
        ("POST", "", chat.ask),
        ("POST", "/inbox", chat.inbox),
        ("GET", "/history", chat.history),
        ("GET", "/presets", chat.presets),
    )
    for method, path, handler in routes:
        resource = router.add_resource(API + path)
        resource.add_route(method, chat.guarded(handler))
        resource.add_route("OPTIONS", chat.guarded(_preflight))
    router.add_get("/chat", _to_page)
    router.add_get("/chat/", chat.page)
    router.add_get("/chat/privacy", _privacy_guide)
    router.add_static("/chat/static", HERE / "static")
    runtime.web.on_response_prepare.append(chat.add_headers)


class WebChat:
    def __init__(
        self, runtime: Runtime, settings: WebChatSettings, personas: Personas, history_hours: float
    ) -> None:
        self._settings, self._personas, self._identities = settings, personas, runtime.identities
        self._history = History(runtime.store, history_hours * HOUR)
        self._channel, self._limits = (
            WebChannel(runtime, self._history),
            AddressLimits(runtime.store, settings),
        )
        self._long_messages = LongMessages()
        self._presets = watch_presets(settings.presets_file)
        self._page = fill((HERE / "page.html").read_text("utf-8"), banner=html.escape(runtime.banner))

    def guarded(self, handler: Handler) -> Handler:
        async def handle(request: web.Request) -> web.StreamResponse:
            try:
                if not origin_allowed(request, self._settings.origins):
                    raise Refused("origin_not_allowed")
                return await handler(request)
            except Refused as refused:
                # Its frames hold the message, and refer back to it, so they would wait for a collection.
                refused.__traceback__ = None
                return _refusal(refused)

        return handle

    async def add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        if request.path.startswith(API):
            response.headers["Vary"] = "Origin"
            if (origin := request.headers.get("Origin")) in self._settings.origins:
                response.headers["Access-Control-Allow-Origin"] = origin
        elif request.path.startswith("/chat/"):
            response.headers.setdefault(
                "Content-Security-Policy", " ".join((PAGE_POLICY, *self._settings.origins))
            )
            response.headers.update({"X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"})

    async def ask(self, request: web.Request) -> web.StreamResponse:
        account, events = account_of(request), stream.EventStream(request)
        with contextlib.ExitStack() as answered:
            if (taken := await self._take_in(request, events, answered)) is None:
                return events.response
            ask, is_new, refusal = taken
            if not is_new:
                await self._channel.repeat_answers(ask)
            elif not await self._channel.stream_answers(ask):
                await events.write(stream.error("unavailable", "OWL cannot answer at the moment."))
                return events.response
        if refusal and not events.response.prepared:
            raise refusal
        REQUESTS.labels("accepted").inc()
        if not events.results:
            await events.write(stream.error("no_reply", "Over a limit, or answered with another message."))
        # So that a page which never polls still gets a person's message in the end.
        if events.open and request.headers.get(READS_HISTORY) is None:
            await events.write(*await self._waiting(account, polling=False))
        return events.response

    async def inbox(self, request: web.Request) -> web.Response:
        messages = await self._waiting(account_of(request), polling=True)
        return web.Response(body=stream.encode(*messages), headers=stream.HEADERS)

    async def history(self, request: web.Request) -> web.Response:
        """Asking for what follows a message says that the page has shown it, and all before it."""
        after, seconds = request.query.get("after", ""), WAIT_SECONDS if "wait" in request.query else 0
        headers = {"Cache-Control": "no-store"}
        try:
            entries = await self._channel.read(
                account_of(request), after, seconds, lambda: stream.is_open(request)
            )
        except RedisError:
            return web.json_response({"error": "unavailable"}, status=503, headers=headers)
        ids = [each.id for each in entries]
        start = ids.index(after) + 1 if after in ids else 0
        answer = {
            "messages": list(map(_shown, entries[start:])),
            "whole": not start,
            "talking": is_talking(entries),
            "in_episode": any(each.in_episode for each in entries),
            "choices": entries[-1].choices if entries else (),
        }
        return web.json_response(answer, headers=headers)

    async def presets(self, _: web.Request) -> web.Response:
        return web.json_response(
            [
                {"id": name, "question": each.question, "fields": each.fields, "needs_model": not each.reply}
                for name, each in self._presets.get().items()
            ]
        )

    async def page(self, _: web.Request) -> web.Response:
        name = self._personas.serving(Origin(channel=WEB)).name
        return web.Response(text=fill(self._page, botName=html.escape(name)), content_type="text/html")

    async def _waiting(self, account: str, *, polling: bool) -> list[stream.Data]:
        try:
            return await self._channel.fetch(account, polling=polling)
        except RedisError:
            return []

    async def _take_in(
        self, request: web.Request, events: stream.EventStream, answered: contextlib.ExitStack
    ) -> tuple[Ask, bool, Refused | None] | None:
        """None if a preset has answered. The text is let go on return, long before the answer comes."""
        async with self._long_messages.body_in_turn(request) as body:
            question = read_question(body, self._presets.get())
            if question.local_reply:
                REQUESTS.labels("preset_reply").inc()
                await events.write(stream.result(MessageKind.FIXED, question.local_reply))
                return None
            arrival = Arrival(
                account_of(request), question.text, native_id=question.id, asides=question.asides, whole=True
            )
            arrival, refusal = await self._admit(request, arrival)
            ask = self._channel.open(arrival, events, until=answered)
            return ask, await self._channel.hand_in(ask, arrival), refusal

    async def _admit(self, request: web.Request, arrival: Arrival) -> tuple[Arrival, Refused | None]:
        """A message past a limit is screened within an allowance, and refused only if nothing answers."""
        account, text = arrival.account, arrival.text
        message = hashlib.sha256(f"{account}:{arrival.native_id or arrival.id}".encode()).hexdigest()[:20]
        origin = await address_of(request, self._settings.trusted_proxies, self._settings.proxy_host)
        busy = None if self._channel.has_room(account) else Refused("busy")

        async def count() -> tuple[Arrival, Refused | None]:
            address = await self._identities.person("address", origin)
            transcript = await self._history.transcript(person := await self._identities.person(WEB, account))
            known = any(not each.in_episode and each.kind != STUDENT for each in transcript.entries)
            seconds = await self._limits.wait(address, message, text, "" if known else person)
            refusal = Refused("rate_limited", seconds) if seconds else busy
            if refusal and not await self._limits.may_screen(address, message, text):
                raise refusal
            hindrance: Hindrance = "address_limit" if refusal else ""
            return dataclasses.replace(arrival, source=address, hindrance=hindrance), refusal

        with contextlib.suppress(RedisError, TimeoutError):  # Intake will find the same, and say so.
            return await within(REDIS_SECONDS, count)
        if busy:
            raise busy
        return arrival, None


def _shown(entry: Entry) -> dict[str, str]:
    kind = "message" if entry.kind == STUDENT else entry.kind
    return {"id": entry.id, "from": entry.author, "kind": kind, "text": entry.text}


def _refusal(refused: Refused) -> web.Response:
    code = refused.code
    status, message = REFUSALS[code]
    REQUESTS.labels(code).inc()
    told = [stream.result("refused", f"{lines(code)}\n{lines('hotline')}")] if code in lines else []
    retry = {"Retry-After": str(refused.retry_seconds)} if refused.retry_seconds else {}
    body = stream.encode(*told, stream.error(code, message))
    return web.Response(status=status, body=body, headers=stream.HEADERS | retry)


async def _preflight(_: web.Request) -> web.Response:
    return web.Response(status=204, headers=PREFLIGHT)


async def _privacy_guide(_: web.Request) -> web.Response:
    return privacy_guide()


async def _to_page(_: web.Request) -> web.Response:
    raise web.HTTPFound("chat/")
