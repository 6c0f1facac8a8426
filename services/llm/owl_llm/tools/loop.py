"""The model calls of one turn: one, unless it asks for tools. Only the last reply leaves this module."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from owl_core.contracts.events import Purpose
from owl_core.text import sentences
from owl_llm.lines import line
from owl_llm.prompt import fences
from owl_llm.prompt.layout import GROUNDED_TEMPERATURE, Message
from owl_llm.provider.client import Provider
from owl_llm.provider.completions import Completion
from owl_llm.reply.cues import TITLE, cue
from owl_llm.settings import ToolSettings
from owl_llm.tools import box, web
from owl_llm.tools.tool import Tool, ToolContext, tell

MAX_CALLS_A_ROUND = 4
MAX_ARGUMENT_CHARS = 2000
BARE_DOUBT_CHARS = 20
"""Doubt in a reply this short can only be about what the student just asked."""


@dataclass(frozen=True)
class Loop:
    provider: Provider
    settings: ToolSettings
    tools: Mapping[str, Tool]
    context: ToolContext
    closes_at: float
    """No tool runs after this, by time.monotonic(), so that the answer still has time."""

    async def reply(self, body: dict[str, Any]) -> Completion:
        completion, rounds = await self._ask(body), 0
        while (calls := _calls(completion, rounds)) and self.tools and "tool_choice" not in body:
            rounds += 1
            exchange = [self._echo(completion, calls), *[await self._result(call) for call in calls]]
            body = _continued(body, [*body["messages"], *exchange], last=self._is_spent(rounds))
            completion = await self._ask(body)
        return await self._without_doubt(completion, body)

    async def _ask(self, body: dict[str, Any]) -> Completion:
        return await self.provider.complete(body, self.context.meter, Purpose.CHAT)

    def _is_spent(self, rounds: int) -> bool:
        tokens = self.context.meter.total
        return (
            rounds >= self.settings.max_rounds
            or tokens.miss + tokens.output >= self.settings.max_tokens
            or time.monotonic() >= self.closes_at
        )

    def _echo(self, completion: Completion, calls: list[dict[str, Any]]) -> Message:
        """A thinking model refuses the next request unless its reasoning comes back with its calls."""
        reasoning = completion.message.get("reasoning_content")
        thought = {"reasoning_content": reasoning or ""} if reasoning or self.provider.route.thinking else {}
        return {"role": "assistant", "content": completion.text, "tool_calls": calls, **thought}

    async def _result(self, call: dict[str, Any]) -> Message:
        content = await self._run(call["function"]["name"], call["function"]["arguments"])
        return {"role": "tool", "tool_call_id": call["id"], "content": content}

    async def _run(self, name: str, arguments: str) -> str:
        timeout = min(self.settings.timeout_seconds, self.closes_at - time.monotonic())
        return await box.call(self.tools, name, arguments, self.context, timeout)

    async def _without_doubt(self, reply: Completion, body: dict[str, Any]) -> Completion:
        """Searches for a work that she was unsure about and did not look up."""
        context = self.context
        if web.NAME not in self.tools or web.NAME in context.used or time.monotonic() >= self.closes_at:
            return reply
        if not (title := doubted_work(reply.text.rpartition("</think>")[2], context.turn.words)):
            return reply
        known = len(context.passages)
        result = await self._run(web.NAME, json.dumps({"query": f"《{title}》"}))
        if len(context.passages) == known:
            return Completion({"content": line("nothing_found")}) if context.searched_web else reply
        messages = list(body["messages"])
        newest = max(at for at, message in enumerate(messages) if message["role"] == "user")
        content = "\n".join([messages[newest]["content"], result, fences.instruction(tell("searched"))])
        messages[newest] = {"role": "user", "content": content}
        return await self._ask(_continued(body, messages, last=True))


def doubted_work(reply: str, words: str) -> str:
    """The title that the reply sounds unsure about, if any."""
    for sentence in sentences(reply):
        if cue("unsure").search(sentence) and (
            cue("a_work").search(sentence) or len(reply) <= BARE_DOUBT_CHARS
        ):
            found = TITLE.search(sentence) or TITLE.search(words) or TITLE.search(reply)
            return found[1] if found else ""
    return ""


def _continued(body: dict[str, Any], messages: list[Message], *, last: bool) -> dict[str, Any]:
    """The last request forbids calls but keeps the definitions, which are part of the cached prefix."""
    choice = {"tool_choice": "none"} if last else {}
    return body | {"messages": messages, "temperature": GROUNDED_TEMPERATURE, **choice}


def _calls(completion: Completion, round_number: int) -> list[dict[str, Any]]:
    """The calls in the form that every provider takes back, whatever form they came in."""
    given = completion.message.get("tool_calls")
    calls = []
    for number, call in enumerate(given[:MAX_CALLS_A_ROUND] if isinstance(given, list) else []):
        if isinstance(call, dict) and isinstance(function := call.get("function"), dict):
            arguments = function.get("arguments") or "{}"
            text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
            calls.append(
                {
                    "id": str(call.get("id") or f"call_{round_number}_{number}"),
                    "type": "function",
                    "function": {"name": str(function.get("name")), "arguments": text[:MAX_ARGUMENT_CHARS]},
                }
            )
    return calls
