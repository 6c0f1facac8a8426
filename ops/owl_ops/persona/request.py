"""The request that a new student's first message would cause, built by the code that serves."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

from owl_core.contracts.events import Handling, new_id
from owl_core.contracts.levels import Kind
from owl_core.contracts.payloads import Fragment, Turn
from owl_core.personas import Persona, Personas
from owl_llm.chat import Writer
from owl_llm.knowledge.library import Library
from owl_llm.prompt.layout import Prompt
from owl_llm.provider.client import Provider
from owl_llm.provider.routes import chat_route
from owl_llm.tools.box import Toolbox
from owl_ops.config.settings import Settings
from owl_safety.inbound import commands
from owl_safety.policy import intents
from owl_safety.risk.detector import Detector


@contextlib.asynccontextmanager
async def open_writer(settings: Settings) -> AsyncIterator[Writer]:
    provider, toolbox = Provider(chat_route(settings.llm)), Toolbox(settings.tools, settings.llm)
    library = Library(settings.knowledge, settings.data_dir / "cache")
    try:
        yield Writer(settings.llm, Personas(settings.persona), provider, library, toolbox)
    finally:
        await provider.close()
        await library.close()


def first_turn(message: str) -> Turn:
    return Turn(account="", fragments=(Fragment(id=new_id(), text=message),))


def care_for(settings: Settings, message: str) -> Handling:
    asked = {"secrecy": intents.asks_secrecy(message), "admission": intents.asks_admission(message)}
    kind = Detector(settings.safety.rules_file).assess(message).kind
    return Handling(kind=kind, notes=tuple(note for note, wanted in asked.items() if wanted))


def answered_by_code(settings: Settings, persona: Persona, message: str, care: Handling) -> str:
    """Why the message would never reach the model, or ""."""
    if commands.parse(message):
        return "a command"
    if care.level.is_crisis:
        return ""
    if intents.asks_to_stop(message):
        return "a request to stop"
    if care.kind is Kind.NONE and persona.keyword_replies(message):
        return "one of the persona's keywords"
    if care.kind is Kind.NONE and care.notes == ("admission",) and not intents.shows_distress(message):
        return "a question about admission"
    return "too long" if 0 < settings.limits.max_input_chars < len(message) else ""


async def request_for(
    settings: Settings, persona: Persona, message: str, care: Handling
) -> tuple[Prompt, dict[str, Any]]:
    async with open_writer(settings) as writer:
        return await writer.preview(first_turn(message), care, persona)
