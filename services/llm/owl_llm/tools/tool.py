"""What a tool is, and what the tools of one turn share."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from owl_core.contracts.payloads import Turn
from owl_core.files.wording import Wording
from owl_llm.knowledge.library import Library, Passage
from owl_llm.lines import DATA
from owl_llm.prompt import fences
from owl_llm.prompt.layout import numbered
from owl_llm.provider.metering import Meter

MAX_RESULT_CHARS = 2000

Arguments = TypeVar("Arguments", bound=BaseModel)

tell = Wording(DATA / "tools.yaml")


class ToolFailure(Exception):
    """`reason` names the line in tools.yaml that goes back to the model."""

    def __init__(self, reason: str, problem: str = "") -> None:
        super().__init__(reason)
        self.reason, self.problem = reason, problem


@dataclass
class ToolContext:
    """What the tools of one turn need, and what they have found so far."""

    turn: Turn
    library: Library
    meter: Meter
    announce: Callable[[], Awaitable[None]]
    """Tells the channel that she is searching."""
    passages: list[Passage] = field(default_factory=list)
    """All that the reply may cite, in the order of their numbers."""
    results: list[str] = field(default_factory=list)
    used: list[str] = field(default_factory=list)
    searched_web: bool = False

    def cite(self, source: str, found: Sequence[Passage]) -> str:
        first = len(self.passages) + 1
        self.passages += found
        return fences.data(source, numbered(found, first))

    def report(self, text: str) -> str:
        self.results.append(text[:MAX_RESULT_CHARS])
        return fences.data("tool", self.results[-1])


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    run: Callable[[dict[str, Any], ToolContext], Awaitable[str]]
    """Checks the arguments, and returns the result already fenced. Raises ToolFailure."""

    @property
    def definition(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


def typed_tool(
    name: str, shape: type[Arguments], run: Callable[[Arguments, ToolContext], Awaitable[str]], **values: str
) -> Tool:
    """The model is shown only names and types: the rest of a schema would be paid for in every request."""

    async def checked(arguments: dict[str, Any], context: ToolContext) -> str:
        try:
            valid = shape.model_validate(arguments)
        except ValidationError as error:
            first = error.errors()[0]
            raise ToolFailure("bad_arguments", f"{first['loc'][0]}: {first['msg']}") from None
        return await run(valid, context)

    schema = shape.model_json_schema()
    properties = {key: {"type": each["type"]} for key, each in schema["properties"].items()}
    required = {"required": schema["required"]} if "required" in schema else {}
    return Tool(name, tell(name, **values), {"type": "object", "properties": properties, **required}, checked)
