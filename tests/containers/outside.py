"""Runs in a container beside the stack: a simulated model, and webhooks that keep what they are sent."""

import asyncio
from collections import defaultdict

from aiohttp import web

from tests.support.model import Model, error, student_words

REPLY = "听起来今天过得不容易。后来怎么样了？"
BREAKS_THE_MODEL = "电脑出故障了"
THINKING_SECONDS = 1
"""Long enough for a test to strike while a call is under way."""


async def chat(request):
    if BREAKS_THE_MODEL in student_words(request):
        return error(400)(request)
    await asyncio.sleep(THINKING_SECONDS)
    return REPLY


def application():
    model, posts = Model(), defaultdict(list)
    model.chat = chat

    async def keep(request):
        posts[request.match_info["name"]].append(await request.text())
        return web.Response()

    async def seen(_):
        return web.json_response({"posts": posts, "answered": model.answered})

    async def balance(_):
        return web.json_response({"balance_infos": [{"currency": "CNY", "total_balance": "42.50"}]})

    model.app.add_routes(
        [web.post("/hooks/{name}", keep), web.get("/seen", seen), web.get("/user/balance", balance)]
    )
    return model.app


if __name__ == "__main__":
    web.run_app(application(), port=8000, backlog=1024, access_log=None)
