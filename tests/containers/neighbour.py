"""Runs in a container beside Caddy, as a visitor with another address. Prints one request's status."""

import asyncio
import re
import ssl
import sys
import uuid

import aiohttp

SITE = "127.0.0.1"


async def visit(what):
    options = {"ssl": ssl.create_default_context(cadata=sys.stdin.read()), "server_hostname": SITE}
    headers = {"Host": SITE, "X-Client-ID": str(uuid.uuid4())}
    jar = aiohttp.CookieJar(unsafe=True)
    async with aiohttp.ClientSession("https://caddy", headers=headers, cookie_jar=jar) as http:
        if what == "chat":
            return (await http.post("/api/chat", json={"text": "你好"}, **options)).status
        page = await (await http.get("/console/login", **options)).text()
        form = {"csrf": re.search(r'name="csrf" value="(\w+)"', page)[1], "name": "nobody", "password": "x"}
        return (await http.post("/console/login", data=form, **options)).status


if __name__ == "__main__":
    print(asyncio.run(visit(sys.argv[1])))
