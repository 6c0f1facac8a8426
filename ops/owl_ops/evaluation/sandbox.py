"""The real services on a Redis and a data folder of their own, with nobody to page and no limits."""

import contextlib
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from pydantic import SecretStr

from owl_billing.admin import from_units, open_ledger
from owl_core.clock import HOUR
from owl_core.contracts.events import Purpose
from owl_core.runtime import Runtime
from owl_llm.settings import KnowledgeSettings, LlmSettings
from owl_ops.assembly import Assembly
from owl_ops.config.settings import Settings
from owl_ops.storage.redis_access import throw_away_redis
from owl_safety.settings import LimitSettings, SafetySettings

SETTLE_SECONDS = 20.0
"""Longer than a second opinion may take, so that its cost is on the ledger."""
_SAFETY_KEPT = {"hotline_min_level", "school_contact", "second_opinion", "review", "rules_file"}


@dataclass
class Sandbox:
    settings: Settings
    redis_url: str
    spent_cny: Decimal = Decimal(0)
    """Known once the sandbox has closed."""

    @contextlib.asynccontextmanager
    async def installed(self, services: Sequence[str]) -> AsyncIterator[Assembly]:
        """Attach a channel, then `await start(assembly)`."""
        runtime = Runtime(self.redis_url, self.settings.data_dir)
        try:
            assembly = Assembly(runtime, self.settings, tolerant=False)
            await assembly.install(services)
            yield assembly
        finally:
            if runtime.bus.ready.is_set():
                await runtime.bus.settle(SETTLE_SECONDS)
            await runtime.stop(drain_seconds=0)


async def start(assembly: Assembly) -> None:
    await assembly.runtime.start()
    await assembly.runtime.bus.ready.wait()


def without_providers(live: Settings, model_url: str) -> Settings:
    """Built from the defaults, so that no endpoint or key of the operator's can come along."""
    return Settings(
        data_dir=live.data_dir,
        persona=live.persona,
        safety=live.safety.model_copy(update={"review": False}),  # A script cannot judge a draft.
        knowledge=KnowledgeSettings(dir=live.knowledge.dir, uploads_dir=live.knowledge.uploads_dir),
        llm=LlmSettings(base_url=model_url, api_key=SecretStr("offline")),
    )


@contextlib.contextmanager
def open_sandbox(live: Settings, *, paid: bool) -> Iterator[Sandbox]:
    """If `paid`, its calls are copied to the live ledger when it closes, even after an error."""
    with tempfile.TemporaryDirectory(prefix="owl-") as name:
        folder = Path(name)
        if paid and (cache := live.data_dir / "cache").is_dir():
            shutil.copytree(cache, folder / "cache")  # Spares embedding the library again.
        with throw_away_redis(folder) as url:
            sandbox = Sandbox(_isolated(live, folder, url), url)
            try:
                yield sandbox
            finally:
                if paid:
                    sandbox.spent_cny = _move_calls(folder, live.data_dir)


def _isolated(live: Settings, folder: Path, url: str) -> Settings:
    no_budget = {"daily_budget_cny": Decimal(0), "monthly_budget_cny": Decimal(0)}
    changes = {
        "data_dir": folder,
        "redis_url": SecretStr(url),
        "safety": SafetySettings(**live.safety.model_dump(include=_SAFETY_KEPT)),
        "limits": LimitSettings(**dict.fromkeys(LimitSettings.model_fields, 0)),
        "billing": live.billing.model_copy(update=no_budget),
        "memory": live.memory.model_copy(update={"merge_seconds": 0, "facts": True, "rest_seconds": HOUR}),
    }
    return live.model_copy(update=changes)


def _move_calls(folder: Path, data_dir: Path) -> Decimal:
    """Copies the calls to the live ledger as evaluation, not students' turns. Returns their cost."""
    with open_ledger(folder) as trial:
        calls = [call._replace(purpose=Purpose.EVAL.value) for page in trial.pages() for call in page]
    if calls:
        with open_ledger(data_dir, create=True) as ledger:
            ledger.merge(calls)
    return from_units(sum(call.cost for call in calls))
