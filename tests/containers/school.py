"""A stack that is set up as a school's would be, and the people who use it over HTTPS."""

import asyncio
import contextlib
import json
import re
import ssl
import uuid
from dataclasses import dataclass

import aiohttp

from owl_gateway.settings import REVERSE_PATH
from tests.containers.stack import HERE, PATIENCE, slowly
from tests.gateway.web.visitor import Visitor
from tests.ops.console.staff import PASSWORD, Staff
from tests.support.model import SMALL_MODEL
from tests.support.napcat import NapCat
from tests.support.owl import API_KEY

OUTSIDE = {
    "OWL_LLM__BASE_URL": "http://outside:8000/v1",
    "OWL_LLM__API_KEY": API_KEY,
    "OWL_LLM__PROFILE": "deepseek",
    "OWL_LLM__SMALL_MODEL": SMALL_MODEL,
    "OWL_SAFETY__WEBHOOKS": "json://outside:8000/hooks/pages",
    "OWL_SAFETY__RING": "json://outside:8000/hooks/rings",
    "ALERT_WEBHOOK_URL": "http://outside:8000/hooks/alerts",
    "HEARTBEAT_URL": "http://outside:8000/hooks/heartbeats",
}
HOTLINE = "12356"
ROOT_CERTIFICATE = "/data/caddy/pki/authorities/local/root.crt"


@dataclass
class Student(Visitor):
    tls: ssl.SSLContext | None = None

    async def request(self, *words, **options):
        return await super().request(*words, ssl=self.tls or True, **options)

    async def history(self):
        """Empty while the chat cannot be reached. Like the page, it then confirms what it has shown."""
        with contextlib.suppress(aiohttp.ClientError, TimeoutError):
            if messages := await self._read():
                await self._read(after=messages[-1]["id"])
            return messages
        return []

    async def _read(self, **query):
        options = {"headers": {"X-Client-ID": self.client}, "params": query, "ssl": self.tls or True}
        options |= {"raise_for_status": True, "timeout": aiohttp.ClientTimeout(5)}
        async with aiohttp.request("GET", f"{self.base}/api/chat/history", **options) as response:
            return (await response.json())["messages"]

    async def insist(self, text):
        """Sends a message again under the same id until it is answered, as the page lets a student do."""
        body = {"text": text, "id": str(uuid.uuid4())}

        async def answered():
            with contextlib.suppress(aiohttp.ClientError, TimeoutError):
                answer = await self.request(json=body, timeout=aiohttp.ClientTimeout(20))
                return answer.results and answer

        return await slowly(answered)

    async def receives(self, kind):
        async def received():
            return [each["text"] for each in await self.history() if each["kind"] == kind]

        return await slowly(received)


class Teacher(Staff):
    def __init__(self, base, tls):
        super().__init__(base)
        self.tls = tls or True

    async def request(self, method, path, **options):
        return await super().request(method, path, ssl=self.tls, **options)


class School:
    """Without `tls`, its people use the ports on loopback."""

    def __init__(self, stack, tls=None):
        self.stack, self.tls = stack, tls

    def student(self):
        return Student(self.stack.url("https" if self.tls else "chat"), tls=self.tls)

    async def add_teacher(self):
        words = ("console", "user", "add", "teacher", "--role", "counsellor")
        await self.stack.owl(*words, stdin=f"{PASSWORD}\n".encode())

    @contextlib.asynccontextmanager
    async def teacher(self):
        teacher = Teacher(self.stack.url("https" if self.tls else "console"), self.tls)
        async with teacher.http:
            assert (await teacher.log_in("teacher")).status == 303
            yield teacher

    @contextlib.asynccontextmanager
    async def qq(self):
        token = await self.stack.secret("onebot/OWL_ONEBOT__ACCESS_TOKEN")
        async with NapCat(f"ws://127.0.0.1:{self.stack.ports['onebot']}{REVERSE_PATH}", token) as qq:
            yield qq

    async def has_a_nightly_backup(self):
        return b"owl-nightly-" in (await self.stack.inside("console", "ls", "/backups")).out

    async def posts(self, hook):
        """What a webhook has been sent, with its JSON's escapes undone."""
        sent = (await self.stack.get_json("outside", "/seen"))["posts"].get(hook, [])
        return [json.dumps(json.loads(post), ensure_ascii=False) for post in sent]

    async def cases_paged(self):
        """A webhook's page names the case, and not the student."""
        return set(re.findall(r"个案 (\d{6})", "".join(await self.posts("pages"))))

    async def is_sent(self, hook, *words):
        async def sent():
            return [post for post in await self.posts(hook) if all(str(each) in post for each in words)]

        return await slowly(sent, 2 * PATIENCE)


async def open_school(stack, **settings):
    """Caddy signs a loopback address's certificate itself, so no authority is asked."""
    stack.files.append(HERE / "compose.yml")
    stack.write_dotenv(PUBLIC_ADDRESS="127.0.0.1", **OUTSIDE, **settings)
    await stack.up()
    root = (await stack.inside("caddy", "cat", ROOT_CERTIFICATE)).out.decode()
    school = School(stack, ssl.create_default_context(cadata=root))
    await asyncio.gather(school.add_teacher(), school.student().insist("/ping"))
    return school
