"""The checks that need a service's secrets, and so are made in a process that holds them.

Each imports late, so that a service loads no other service's checks.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from owl_core.store import Store
from owl_ops.config.settings import Settings
from owl_ops.health.finding import Finding

if TYPE_CHECKING:
    from owl_llm.admin import Writer

HOLD_SECRETS = ("gateway", "safety", "llm")


@dataclass(frozen=True)
class OwnChecks:
    settings: Settings
    store: Store | None
    """None while Redis cannot be used."""
    writer: "Writer | None" = None

    async def run(self, service: str, *, test_page: bool) -> list[Finding]:
        if service == "gateway":
            return await self._gateway()
        return await self._safety(test_page) if service == "safety" else await self._llm()

    async def _gateway(self) -> list[Finding]:
        from owl_ops.health.channels import examine_channels

        return await examine_channels(self.settings, self.store)

    async def _safety(self, test_page: bool) -> list[Finding]:
        from owl_ops.config.staff import with_bound_staff
        from owl_ops.health.people import examine_people, send_test_page
        from owl_ops.health.phones import examine_phones

        settings = await with_bound_staff(self.settings, self.store) if self.store else self.settings
        findings = [finding async for finding in examine_people(settings, self.store)]
        findings += [finding async for finding in examine_phones(settings.safety, self.store)]
        return findings + await send_test_page(settings, self.store) if test_page else findings

    async def _llm(self) -> list[Finding]:
        from owl_ops.health.models import examine_models, examine_tools

        models = [finding async for finding in examine_models(self.settings, self.store, self.writer)]
        return [examine_tools(self.settings), *models]
