"""The provider's own balance, where it has an endpoint for it."""

import asyncio
from decimal import Decimal
from typing import Any

import structlog
from prometheus_client import Gauge

from owl_core.clock import DAY
from owl_core.contracts.events import Alarm, Origin
from owl_core.contracts.records import Key, Record
from owl_core.store import Store
from owl_llm.provider.client import Provider

CHECK_SECONDS = 600
TIMEOUT_SECONDS = 10
_WARNED = Key("owl:llm:balance-warned", Record, DAY)

BALANCE = Gauge("owl_provider_balance", "What is left on the provider's account", ["currency"])
BALANCE_LOW = Gauge("owl_provider_balance_low", "1 while the balance is under the setting")

log = structlog.get_logger()


async def read_balance(provider: Provider) -> dict[str, Decimal]:
    """By currency; empty if the provider does not answer."""
    import openai

    url = provider.route.base_url.removesuffix("/v1") + provider.route.profile.balance
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            body: Any = await provider.client.get(url, cast_to=object)
        found = {info["currency"]: Decimal(info["total_balance"]) for info in body["balance_infos"]}
    except (openai.OpenAIError, TimeoutError, LookupError, TypeError, ValueError, ArithmeticError) as error:
        log.warning("balance_unknown", error=type(error).__name__)
        return {}
    return {currency: found[currency] for currency in ("CNY", "USD") if currency in found}


async def watch(provider: Provider, store: Store, low: Decimal) -> None:
    balance = await read_balance(provider)
    for currency, amount in balance.items():
        BALANCE.labels(currency).set(float(amount))
    if "CNY" not in balance:
        return
    BALANCE_LOW.set(balance["CNY"] < low)
    if balance["CNY"] < low:
        alarm = Alarm(cause=Origin(), name="balance_low", facts={"balance": str(balance["CNY"])})
        await store.publish_once(alarm, _WARNED)
