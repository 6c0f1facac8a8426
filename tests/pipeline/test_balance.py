from decimal import Decimal

from aiohttp import web

from owl_llm.provider import balance
from owl_llm.provider.client import Provider
from owl_llm.provider.routes import chat_route
from owl_llm.settings import LlmSettings
from tests.support.model import Model
from tests.support.owl import metric


async def test_the_balance_is_exported_and_a_low_one_raises_one_alarm(store):
    async def answer(_):
        return web.json_response({"balance_infos": [{"currency": "CNY", "total_balance": "7.50"}]})

    server = Model()
    server.app.router.add_get("/user/balance", answer)
    async with server:
        provider = Provider(chat_route(LlmSettings(base_url=server.url, api_key="k", profile="deepseek")))
        for _ in range(2):
            await balance.watch(provider, store, low=Decimal(10))
        await provider.close()
    assert (metric("owl_provider_balance", currency="CNY"), metric("owl_provider_balance_low")) == (7.5, 1)
    assert await store.redis.xlen("owl:stream:to-safety") == 1
