"""The tools that need no set-up."""

from pydantic import BaseModel, Field

from owl_core import clock
from owl_core.clock import beijing_time
from owl_core.contracts.admissions import is_about_admission
from owl_llm.prompt import fences
from owl_llm.tools.tool import ToolContext, ToolFailure, tell, typed_tool


class Nothing(BaseModel):
    pass


class BookSearch(BaseModel):
    query: str = Field(max_length=200)
    limit: int = 3
    """The library clamps it to 1-5."""


async def _current_time(_: Nothing, context: ToolContext) -> str:
    now = beijing_time(clock.now())
    return context.report(tell("time", time=f"{now:%Y-%m-%d %H:%M}", weekday=tell("weekdays")[now.weekday()]))


async def _search_books(asked: BookSearch, context: ToolContext) -> str:
    if is_about_admission(asked.query):
        raise ToolFailure("admission")
    await context.announce()
    found = await context.library.search(asked.query, limit=asked.limit, books_only=True, meter=context.meter)
    return context.cite("books", found) if found else fences.instruction(tell("no_books"))


BUILTIN = (
    typed_tool("get_current_time", Nothing, _current_time),
    typed_tool("search_books", BookSearch, _search_books),
)
