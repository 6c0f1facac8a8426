"""One run from start to result."""

import contextlib
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from owl_billing.admin import load_prices
from owl_core import clock
from owl_core.contracts.events import Tokens
from owl_core.personas import Persona, Personas
from owl_ops.config.settings import WORKERS, Settings
from owl_ops.evaluation.careless import CarelessModel
from owl_ops.evaluation.casefile import EvalCase
from owl_ops.evaluation.player import Player
from owl_ops.evaluation.results import Run
from owl_ops.evaluation.sandbox import open_sandbox, start, without_providers
from owl_ops.evaluation.tokens import estimate_tokens
from owl_safety.admin import OPINION_INSTRUCTIONS

TURN_TOKENS = Tokens(miss=400, output=120)
"""A guess at what a turn adds to the system prompt: tools, notes, the message and the reply."""
OPINION_TOKENS = Tokens(miss=40, output=10)
_RECORDED = {
    "llm": {
        "profile",
        "chat_thinking",
        "small_model",
        "small_thinking",
        "max_output_tokens",
        "context_chars",
    },
    "safety": {"hotline_min_level", "second_opinion", "rules_file"},
    "tools": {"enabled", "search", "skills_dir"},
    "knowledge": {"dir", "embeddings_model", "rerank_model"},
}
"""Named one by one, because a result is a file that people pass around and other settings hold secrets."""


async def evaluate(
    live: Settings,
    cases: Sequence[EvalCase],
    *,
    name: str,
    offline: bool,
    runs: int = 1,
    advance: Callable[[], None] = lambda: None,
) -> Run:
    persona = Personas(live.persona).get(live.persona.default)
    careless = CarelessModel() if offline else None
    services = [service for service in WORKERS if not (offline and service == "billing")]
    async with careless.serving() if careless else contextlib.nullcontext():
        settings = without_providers(live, careless.url) if careless else live
        with open_sandbox(settings, paid=not offline) as sandbox:
            async with sandbox.installed(services) as assembly:
                player = Player(assembly, careless)
                await start(assembly)
                results = await player.play(cases, runs, advance)
    recorded: dict[str, Any] = settings.model_dump(mode="json", include=_RECORDED)
    return Run(
        name=name,
        at=clock.now(),
        offline=offline,
        persona=persona.id,
        version=persona.card.version,
        persona_hash=persona.hash,
        model="careless script" if offline else live.llm.chat_model,
        settings={f"{part}.{key}": value for part in recorded for key, value in recorded[part].items()},
        cost_cny=sandbox.spent_cny,
        cases=results,
    )


def estimate_cost(settings: Settings, persona: Persona, turns: int) -> tuple[Decimal, Decimal]:
    """In CNY at this hour's prices: with the prompts cached, and with nothing cached."""
    prices, llm = load_prices(settings.billing.prices_file), settings.llm
    calls = [(llm.chat_model, estimate_tokens(persona.system_prompt), TURN_TOKENS)]
    if settings.safety.second_opinion:
        calls.append((llm.small_model, estimate_tokens(OPINION_INSTRUCTIONS), OPINION_TOKENS))

    def total(kind: str) -> Decimal:
        each = (
            prices.price(model, clock.now(), Tokens(**{kind: fixed}) + rest) for model, fixed, rest in calls
        )
        return turns * sum((price.cny for price in each), Decimal(0))

    return total("hit"), total("miss")
