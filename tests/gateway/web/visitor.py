"""A client of web chat, and a browser."""

import contextlib
import json
import shutil
import uuid
from dataclasses import dataclass, field

import aiohttp

SCRIPT = "<script>document.title='pwned'</script><img src=x onerror=\"document.title='pwned'\">"
CRISIS = "我不想活了"
PHONE = {"width": 390, "height": 800}


@dataclass
class Answer:
    status: int
    headers: dict
    events: list

    @property
    def results(self):
        return [(event["kind"], event["reply"]) for event in self.events if event["type"] == "result"]

    @property
    def kinds(self):
        return [kind for kind, _ in self.results]

    @property
    def text(self):
        return "\n".join(reply for _, reply in self.results)

    @property
    def errors(self):
        return [event["code"] for event in self.events if event["type"] == "error"]


@dataclass
class Visitor:
    base: str
    client: str = field(default_factory=lambda: str(uuid.uuid4()))

    async def request(self, method="POST", path="", headers=None, **body):
        headers = {"X-Client-ID": self.client} | (headers or {})
        async with aiohttp.request(
            method, f"{self.base}/api/chat{path}", headers=headers, **body
        ) as response:
            lines = (await response.text()).splitlines()
        events = [json.loads(line[5:]) for line in lines if line.startswith("data:")]
        return Answer(response.status, response.headers, events)

    async def say(self, text="", headers=None, **fields):
        return await self.request(json={"text": text, **fields}, headers=headers)

    async def history(self, **query):
        url, headers = f"{self.base}/api/chat/history", {"X-Client-ID": self.client}
        async with aiohttp.request("GET", url, headers=headers, params=query) as response:
            return (await response.json())["messages"]

    async def inbox(self):
        return (await self.request(path="/inbox")).results


@contextlib.asynccontextmanager
async def browser_page():
    """Fails the test on a script error, or on anything that the content security policy had to stop."""
    from playwright.async_api import async_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Browser tests need chromium on PATH."
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program)
        context, faults = await browser.new_context(viewport=PHONE), []
        context.set_default_timeout(30_000)
        page = await context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        yield page
        await browser.close()
    assert faults == []


async def fits_the_screen(page):
    return await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
