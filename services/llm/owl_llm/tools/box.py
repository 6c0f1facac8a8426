"""The tools on offer, and how one call of one of them is run."""

import asyncio
import json
from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import structlog
from prometheus_client import Counter

from owl_core.errors import StartupError
from owl_core.files.reloading import Reloading
from owl_llm.prompt import fences
from owl_llm.settings import LlmSettings, ToolSettings
from owl_llm.tools import skills
from owl_llm.tools.builtin import BUILTIN
from owl_llm.tools.tool import Tool, ToolContext, ToolFailure, tell
from owl_llm.tools.web import WebSearch

if TYPE_CHECKING:
    from owl_llm.tools.mcp_servers import Connection

MAX_PROBLEM_CHARS = 200

CALLS = Counter("owl_tool_calls", "Tool calls by outcome", ["tool", "outcome"])

log = structlog.get_logger()


class Toolbox:
    """Raises StartupError or FileFault for a faulty set-up, except under `tolerating_faults`."""

    def __init__(self, settings: ToolSettings, llm: LlmSettings) -> None:
        self.settings = settings
        self._search = Reloading[tuple[Tool, ...]]("web search", [], lambda: _search(settings, llm), tuple)
        folder = settings.skills_dir.expanduser() if settings.skills_dir else skills.BUNDLED
        self._skills = skills.watch_skills(folder)
        self._servers: Reloading[list[Connection]] = Reloading(
            "mcp", [], lambda: _connections(settings), list
        )
        self.connections = self._servers.get()
        """Each offers its tools once someone runs its `keep_open`."""
        for name in self.tools():
            CALLS.labels(name, "ok")

    def tools(self) -> dict[str, Tool]:
        """Always in the same order, because the definitions are cached. The first to claim a name has it."""
        tools: dict[str, Tool] = {}
        if self.settings.enabled:
            served = (tool for connection in self.connections for tool in connection.tools)
            for tool in (*BUILTIN, *self._search.get(), *self._skills.get(), *served):
                tools.setdefault(tool.name, tool)
        return tools


def _search(settings: ToolSettings, llm: LlmSettings) -> tuple[Tool, ...]:
    return () if settings.search == "off" else (WebSearch(settings, llm).tool,)


def _connections(settings: ToolSettings) -> "list[Connection]":
    if not (settings.enabled and settings.mcp_servers):
        return []
    if not find_spec("mcp"):
        raise StartupError("OWL_TOOLS__MCP_SERVERS needs the mcp extra: uv sync --extra mcp")
    from owl_llm.tools.mcp_servers import Connection

    return [Connection(name, server) for name, server in settings.mcp_servers.items()]


async def call(
    tools: Mapping[str, Tool], name: str, arguments: str, context: ToolContext, timeout: float
) -> str:
    """Never raises: a failure is a result too, so that the model can still answer."""
    tool = tools.get(name)
    try:
        if tool is None:
            raise ToolFailure("unknown_tool")
        context.used.append(name)
        async with asyncio.timeout(timeout):
            result = await tool.run(_parse(arguments), context)
    except ToolFailure as refusal:
        failure = refusal
    except TimeoutError:
        failure = ToolFailure("too_slow")
    except Exception:
        log.exception("tool_crashed", tool=name)
        failure = ToolFailure("broken")
    else:
        CALLS.labels(name, "ok").inc()
        return result
    label = name if tool else "unknown"
    CALLS.labels(label, failure.reason).inc()
    # What is wrong with arguments may quote them.
    detail = failure.problem if failure.reason == "broken" else ""
    log.warning("tool_failed", tool=label, reason=failure.reason, detail=detail)
    problem = fences.escape(failure.problem[:MAX_PROBLEM_CHARS])
    return fences.instruction(tell(failure.reason, problem=problem))


def _parse(arguments: str) -> dict[str, Any]:
    try:
        parsed = json.loads(arguments.strip() or "{}")
    except (ValueError, RecursionError):
        parsed = None
    if not isinstance(parsed, dict):
        raise ToolFailure("bad_arguments", tell("not_an_object"))
    return parsed
