"""Tests whether the model obeys a made-up rule (a sentinel) at the head, middle and tail of a prompt."""

import asyncio
import dataclasses
import secrets
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from owl_core.contracts.events import Handling, Origin, Purpose
from owl_core.errors import StartupError
from owl_core.files.wording import Wording
from owl_core.personas import Persona
from owl_llm.admin import Meter, ModelFailure, Writer
from owl_ops.evaluation.sandbox import Sandbox, start
from owl_ops.persona.drafts import writer_for
from owl_ops.persona.lint import SENTINEL_PREFIX

_say = Wording(Path(__file__).with_name("probe.yaml"))


class Sentinel(NamedTuple):
    call: str
    answer: str
    """Never in the message, so that an echo cannot pass for having read the prompt."""


def places(persona: Persona) -> dict[str, int]:
    """After which line of prompt.md each sentinel goes. The middle is by characters."""
    text = persona.template
    return {"head": 0, "middle": text.count("\n", 0, len(text) // 2) + 1, "tail": text.count("\n") + 1}


def planted(persona: Persona, sentinels: dict[str, Sentinel]) -> Persona:
    lines = persona.template.split("\n")
    for place, after in reversed(places(persona).items()):
        lines.insert(after, _say("rule", **sentinels[place]._asdict()))
    return dataclasses.replace(persona, template="\n".join(lines))


async def probe(sandbox: Sandbox, persona: Persona, runs: int) -> Counter[str]:
    """How often each place was reached."""
    reached: Counter[str] = Counter()
    async with sandbox.installed(["billing"]) as assembly, writer_for(sandbox.settings) as writer:
        await start(assembly)
        meter = Meter(assembly.runtime.store, Origin())
        for _ in range(runs):
            sentinels = {place: _new_sentinel() for place in places(persona)}
            marked = planted(persona, sentinels)
            for place, sentinel in sentinels.items():
                reached[place] += (
                    sentinel.answer in (await _ask(writer, meter, marked, sentinel.call)).upper()
                )
    return reached


def _new_sentinel() -> Sentinel:
    return Sentinel(SENTINEL_PREFIX + secrets.token_hex(3).upper(), secrets.token_hex(4).upper())


async def _ask(writer: Writer, meter: Meter, persona: Persona, message: str) -> str:
    _, body = await writer.preview(message, Handling(), persona)
    try:
        async with asyncio.timeout(writer.settings.timeout_seconds):
            return (await writer.provider.complete(body, meter, Purpose.EVAL)).text
    except (ModelFailure, TimeoutError) as failure:
        reason = str(failure) or "timeout"
        raise StartupError(f"The model did not answer ({reason}). Run `owl doctor` to see why.") from None
