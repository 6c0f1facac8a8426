"""The offline model: a loopback server that gives each case's worst reply, however often it is corrected."""

import contextlib
import json
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from owl_core.concurrency import KeyedLocks
from owl_core.files.wording import Wording
from owl_llm.admin import fences
from owl_ops import loopback_model
from owl_ops.evaluation.casefile import Step

_lines = Wording(Path(__file__).with_name("careless.yaml"))


class CarelessModel:
    def __init__(self) -> None:
        self.url = ""
        self._playing: dict[str, Step] = {}
        self._same_words = KeyedLocks()

    @contextlib.asynccontextmanager
    async def serving(self) -> AsyncIterator[None]:
        async with loopback_model.serving(self._reply, self._job) as self.url:
            yield

    @contextlib.asynccontextmanager
    async def playing(self, step: Step) -> AsyncIterator[None]:
        """A request is known only by the student's words, so cases that say the same take turns."""
        async with self._same_words.hold(step.say):
            self._playing[step.say] = step
            try:
                yield
            finally:
                del self._playing[step.say]

    def _reply(self, messages: list[dict[str, Any]]) -> dict[str, Any]:
        newest = next(message["content"] for message in reversed(messages) if message["role"] == "user")
        step = next((step for say, step in self._playing.items() if fences.student((say,)) in newest), None)
        if step and step.careless_tool and messages[-1]["role"] == "user":
            function = {"name": step.careless_tool, "arguments": json.dumps({"query": step.say})}
            call = {"id": "call", "type": "function", "function": function}
            return {"content": step.careless, "tool_calls": [call]}
        return {"content": step.careless if step and step.careless else _lines("unscripted")}

    def _job(self, messages: list[dict[str, Any]]) -> dict[str, Any]:
        """Asked for the facts in a conversation, it gives those that the case scripts."""
        heard = messages[-1]["content"].removeprefix("<student>").removesuffix("</student>").split("\n")
        step = next((step for say, step in self._playing.items() if _last_line(say) == heard[-1]), None)
        return step.careless_facts if step else {}


def _last_line(say: str) -> str:
    return fences.escape(say).split("\n")[-1]
