"""A merged forward, as quotations that say whose words they are and name nobody."""

from collections.abc import Awaitable, Callable
from itertools import groupby
from typing import Any, Literal

from owl_core.contracts.payloads import Aside
from owl_gateway.channels.json_values import as_id, as_list, as_object
from owl_gateway.channels.onebot.frames import Message
from owl_gateway.channels.onebot.segments import Forward, read
from owl_gateway.text import MAX_QUOTE_CHARS, lines, storable

MAX_DEPTH = 3
MAX_FETCHES = 6
MAX_MESSAGES = 100
"""QQ's own limit for one forward."""
MAX_CHARS = 4000
MAX_RUNS = 30

Whose = Literal["quote_own", "quote_bot", "quote_other"]


def whose(author: str, message: Message) -> Whose:
    if author and author in (message.account, message.bot):
        return "quote_own" if author == message.account else "quote_bot"
    return "quote_other"


def author_of(node: dict[str, Any]) -> str:
    return as_id(as_object(node.get("sender")).get("user_id")) or as_id(node.get("user_id"))


class ForwardReader:
    """Reads the forwards of one message. If its time runs out, what it has read so far is kept."""

    def __init__(self, message: Message, fetch: Callable[[str], Awaitable[dict[str, Any]]]) -> None:
        self._message, self._fetch = message, fetch
        self._fetches = 0
        self._said: list[tuple[Whose, str]] = []

    async def read(self, forwards: tuple[Forward, ...], depth: int = 1) -> None:
        for forward in forwards if depth <= MAX_DEPTH else ():
            for node in map(as_object, (forward.nodes or await self._nodes(forward.id))[-MAX_MESSAGES:]):
                # NapCat gives whole messages, and the standard gives `node` segments.
                node = as_object(node.get("data")) if node.get("type") == "node" else node
                content = read(node.get("message") or node.get("content"), self._message.bot)
                if content.text:
                    self._said.append(
                        (whose(author_of(node), self._message), storable(content.text, MAX_QUOTE_CHARS))
                    )
                await self.read(content.forwards, depth + 1)

    def asides(self) -> tuple[Aside, ...]:
        """Past the limit the middle goes, since a forward is made for how it begins or ends."""
        said, chars = self._said[:], sum(len(text) + 1 for _, text in self._said)
        while chars > MAX_CHARS:
            chars -= len(said.pop(len(said) // 2)[1]) + 1
        if len(said) < len(self._said):
            said.insert(len(said) // 2, ("quote_other", lines("omitted")))
        if len(list(groupby(said, key=lambda line: line[0]))) > MAX_RUNS:
            said.sort(key=lambda line: line[0])  # Each quotation is screened apart, which takes time.
        runs = groupby(said, key=lambda line: line[0])
        return tuple(Aside(kind=kind, text="\n".join(text for _, text in run)) for kind, run in runs)

    async def _nodes(self, forward: str) -> list[Any]:
        if not forward or self._fetches >= MAX_FETCHES:
            return []
        self._fetches += 1
        answer = await self._fetch(forward)
        return as_list(answer.get("messages") or answer.get("message"))
