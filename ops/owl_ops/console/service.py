from aiohttp import web

from owl_core.personas import Personas
from owl_core.runtime import Runtime
from owl_ops.settings import Settings


async def install(runtime: Runtime, settings: Settings, personas: Personas) -> None:
    runtime.web.add_subapp("/console/", web.Application())
