"""The OWL_TOOLS__* settings. Every process imports this, so it imports nothing heavy."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, SecretStr, StringConstraints, ValidationInfo, field_validator, model_validator

from owl_core.settings import HttpUrl, Section
from owl_llm.settings import ApiKey

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.-]{1,64}$")]


class McpServer(Section):
    allow: list[Name] = Field(min_length=1, description="The names of the tools that the model may use")
    command: list[str] = Field([], description="The program that serves over stdio, and its arguments")
    env: dict[str, SecretStr] = Field({}, description="That program's own environment variables")
    url: HttpUrl | None = Field(None, description="A Streamable HTTP address, in place of a command")
    token: ApiKey | None = Field(None, description="The bearer token for that address")

    @model_validator(mode="after")
    def _is_reached_one_way(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give each server either a command or a url")
        return self


class ToolSettings(Section):
    enabled: bool = Field(True, description="Turn off for a model that cannot call tools")
    max_rounds: int = Field(3, ge=1, le=8, description="Rounds of tool calls in one turn")
    max_tokens: int = Field(
        12_000, ge=1, description="Uncached and output tokens in one turn, after which she must answer"
    )
    timeout_seconds: float = Field(8, gt=0, le=60, description="How long one tool may take")
    search: Literal["off", "deepseek", "searxng"] = Field("off", description="The back end of web_search")
    search_url: HttpUrl | None = Field(
        None, validate_default=True, description="SearXNG's address; for DeepSeek, unset = its own"
    )
    search_api_key: ApiKey | None = Field(
        None, description="The search key; unset = the chat key, if it is for the same address"
    )
    skills_dir: Path | None = Field(
        None, description="A folder of skill folders, each with a SKILL.md; unset = the bundled one"
    )
    mcp_servers: dict[Name, McpServer] = Field(
        {}, description="MCP servers by name, each with `allow` and a `command` or `url`; needs the mcp extra"
    )

    @field_validator("search_url")
    @classmethod
    def _searxng_has_an_address(cls, url: str | None, info: ValidationInfo) -> str | None:
        if not url and info.data.get("search") == "searxng":
            raise ValueError("SearXNG needs its address")
        return url
