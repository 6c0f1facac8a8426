"""Someone at the console, without a browser."""

import html
import re
from dataclasses import dataclass

import aiohttp

from owl_safety.cases.store import open_cases

PASSWORD = "纸船 lantern 河边"
WORDS = "我不想活了，团子也不要我了"


@dataclass
class Seen:
    status: int
    headers: dict
    text: str

    @property
    def words(self):
        return html.unescape(re.sub(r"<[^>]*>", "", self.text))


class Staff:
    def __init__(self, base):
        self.base, self.csrf = base, ""
        self.http = aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True))

    async def request(self, method, path, **options):
        url = f"{self.base}/console{path}"
        async with self.http.request(method, url, allow_redirects=False, **options) as response:
            seen = Seen(response.status, response.headers, await response.text())
        if found := re.search(r'name="csrf" value="([^"]+)"', seen.text):
            self.csrf = found[1]
        return seen

    async def get(self, path):
        return await self.request("GET", path)

    async def post(self, path, headers=None, **form):
        return await self.request("POST", path, data={"csrf": self.csrf} | form, headers=headers)

    async def log_in(self, name, password=PASSWORD, path="/login", headers=None):
        await self.get("/login")
        seen = await self.post(path, headers, name=name, password=password)
        await self.get("/trial")
        return seen


async def raise_case(owl, text=WORDS, **fields):
    await owl.ask(text, **fields)
    (case,) = await open_cases(owl.store)
    return case
