"""Allow-listed tools from the operator's MCP servers. Imported only when one is set: the SDK is heavy."""

import asyncio
import contextlib
import json
import os
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import httpx2
import structlog
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from prometheus_client import Gauge
from referencing import Registry

from owl_core.proxies import proxy_for
from owl_llm.provider.client import certificates
from owl_llm.reply.cues import cue
from owl_llm.settings import McpServer
from owl_llm.tools.tool import Tool, ToolContext, ToolFailure, tell

CONNECT_SECONDS = 60
FIRST_PAUSE_SECONDS = 1.0
MAX_PAUSE_SECONDS = 300.0
MAX_PAGES = 20
MAX_DESCRIPTION_CHARS = 300
MAX_SCHEMA_CHARS = 4000

USABLE = Gauge("owl_mcp_tools", "Tools in use from an MCP server; 0 while it is not connected", ["server"])

log = structlog.get_logger()


class Connection:
    """One MCP server. Its tools stay on offer while it reconnects, so that the cached prompt is unchanged."""

    def __init__(self, name: str, server: McpServer) -> None:
        self._name, self._server = name, server
        self._client: Client | None = None
        self._lost = asyncio.Event()
        self.tools: tuple[Tool, ...] = ()
        USABLE.labels(name).set(0)

    async def keep_open(self) -> None:
        pause = FIRST_PAUSE_SECONDS
        while True:
            try:
                async with asyncio.timeout(CONNECT_SECONDS) as limit, self._connect() as client:
                    self.tools = self._usable(await _list(client))
                    limit.reschedule(None)
                    pause = FIRST_PAUSE_SECONDS
                    await self._serve(client)
            except Exception:
                log.warning("mcp_server_down", server=self._name, retry_seconds=pause, exc_info=True)
            await asyncio.sleep(pause)
            pause = min(2 * pause, MAX_PAUSE_SECONDS)

    async def _serve(self, client: Client) -> None:
        self._client = client
        self._lost.clear()
        USABLE.labels(self._name).set(len(self.tools))
        try:
            await self._lost.wait()
        finally:
            self._client = None
            USABLE.labels(self._name).set(0)

    @contextlib.asynccontextmanager
    async def _connect(self) -> AsyncIterator[Client]:
        server = self._server
        async with contextlib.AsyncExitStack() as stack:
            if server.url:
                token = server.token and server.token.get_secret_value()
                headers = {"Authorization": f"Bearer {token}"} if token else {}
                http = httpx2.AsyncClient(
                    headers=headers,
                    timeout=CONNECT_SECONDS,
                    verify=certificates(),
                    trust_env=False,
                    proxy=proxy_for(server.url),
                )
                transport = streamable_http_client(
                    server.url, http_client=await stack.enter_async_context(http)
                )
            else:
                env = {name: value.get_secret_value() for name, value in server.env.items()}
                program = StdioServerParameters(command=server.command[0], args=server.command[1:], env=env)
                # A server's log may quote its arguments, and those may quote a student.
                transport = stdio_client(program, errlog=stack.enter_context(_nowhere()))
            yield await stack.enter_async_context(Client(transport))

    def _usable(self, listed: dict[str, types.Tool]) -> tuple[Tool, ...]:
        tools = []
        for name in dict.fromkeys(self._server.allow):
            if reason := _objection(listed.get(name)):
                log.error("mcp_tool_refused", server=self._name, tool=name, reason=reason)
                continue
            declared = listed[name]
            description = " ".join((declared.description or "").split())[:MAX_DESCRIPTION_CHARS]
            run = partial(self._call, declared)
            tools.append(Tool(name.replace(".", "_"), description, declared.input_schema, run))
        return tuple(tools)

    async def _call(self, declared: types.Tool, arguments: dict[str, Any], context: ToolContext) -> str:
        _check(arguments, declared.input_schema)
        if (client := self._client) is None:
            raise ToolFailure("broken")
        await context.announce()
        try:
            result = await client.call_tool(declared.name, arguments)
        except Exception as error:
            if not isinstance(error, MCPError) or error.code not in (
                types.INVALID_PARAMS,
                types.INTERNAL_ERROR,
            ):
                self._lost.set()
            raise ToolFailure("broken") from None
        if result.is_error:  # Its text may repeat an invented title, which would then count as found.
            raise ToolFailure("broken")
        text = "\n".join(part.text for part in result.content if isinstance(part, types.TextContent))
        return context.report(text or json.dumps(result.structured_content, ensure_ascii=False))


def _nowhere() -> TextIO:
    return Path(os.devnull).open("w")


async def _list(client: Client) -> dict[str, types.Tool]:
    listed: dict[str, types.Tool] = {}
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        listed |= {tool.name: tool for tool in page.tools}
        if not (cursor := page.next_cursor):
            break
    return listed


def _objection(tool: types.Tool | None) -> str:
    if tool is None:
        return "the server has no such tool"
    hints = tool.annotations or types.ToolAnnotations()
    # In MCP, a tool that says it writes is destructive unless it says otherwise.
    if hints.destructive_hint or (hints.read_only_hint is False and hints.destructive_hint is None):
        return "it declares itself destructive"
    if len(json.dumps(tool.input_schema, ensure_ascii=False)) > MAX_SCHEMA_CHARS:
        return f"its schema is longer than {MAX_SCHEMA_CHARS:,} characters"
    try:
        validator_for(tool.input_schema, Draft202012Validator).check_schema(tool.input_schema)
    except SchemaError:
        return "its schema is not valid"
    return ""


def _check(arguments: dict[str, Any], schema: dict[str, Any]) -> None:
    if cue("link").search(json.dumps(arguments, ensure_ascii=False)):
        raise ToolFailure("bad_arguments", tell("no_links"))
    # With a registry of its own, the validator fetches no schema that this one refers to.
    validator = validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    if error := best_match(validator.iter_errors(arguments)):
        raise ToolFailure("bad_arguments", f"{error.json_path}: {error.validator} {error.validator_value}")
