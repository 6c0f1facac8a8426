"""The LLM, KNOWLEDGE, TOOLS and PICTURES sections."""

from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    SecretStr,
    StringConstraints,
    ValidationInfo,
    field_validator,
    model_validator,
)

from owl_core.settings import HttpUrl, Section

Profile = Literal["auto", "deepseek", "dashscope", "siliconflow", "zhipu", "ollama", "llamacpp", "plain"]


def _header_safe(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()
    if not (text.isascii() and text.isprintable()) or " " in text:
        raise ValueError("a key has no spaces or Chinese characters; copy it again")
    return SecretStr(text)


ApiKey = Annotated[SecretStr, AfterValidator(_header_safe)]


class LlmSettings(Section):
    base_url: HttpUrl = Field("https://api.deepseek.com", description="Any OpenAI-compatible endpoint")
    api_key: ApiKey | None = Field(
        None, description="Without one she answers from local lines; any word will do for a keyless server"
    )
    profile: Profile = Field("auto", description="How the provider spells thinking; auto goes by the address")
    chat_model: str = Field("deepseek-flash", min_length=1, description="The model that replies")
    chat_thinking: bool = Field(False, description="Let the chat model think first: slower and dearer")
    small_model: str = Field(
        "deepseek-flash", min_length=1, description="For second opinions, facts and summaries"
    )
    small_base_url: HttpUrl | None = Field(None, description="A provider of its own for the small model")
    small_api_key: ApiKey | None = Field(None, description="That provider's key")
    small_profile: Profile = Field("auto", description="As `profile`, for that provider")
    small_thinking: bool = Field(False, description="Let the small model think first")
    fallback_base_url: HttpUrl | None = Field(
        None, description="A second provider, for replies and safety's jobs while the first is failing"
    )
    fallback_api_key: ApiKey | None = Field(None, description="That provider's key")
    fallback_model: str = Field("", description="That provider's model; unset = the chat model's name")
    fallback_profile: Profile = Field("auto", description="As `profile`, for that provider")
    extra_body: dict[str, Any] = Field(
        {}, description="Further fields for every chat request, such as safety_check"
    )
    timeout_seconds: float = Field(45, gt=0, le=170, description="The whole call, retries included")
    max_output_tokens: int = Field(800, ge=16, description="The longest reply asked for")
    context_chars: int = Field(16_000, ge=500, description="The most history sent with a turn, in characters")
    concurrency: int = Field(256, ge=1, le=2000, description="Chat calls in flight in one process")
    low_balance_cny: Decimal = Field(
        Decimal(10), ge=0, description="The provider's balance that sets off an alarm"
    )


EXAMPLE_DIR = Path(__file__).parent / "knowledge" / "example"
UPLOADS = "owl-uploads"


class KnowledgeSettings(Section):
    dir: Path | None = Field(
        default=None, description="Folder of books.md and other Markdown notes; unset = the bundled example"
    )
    uploads_dir: Path | None = Field(
        default=None,
        description="Where added documents are kept; unset = owl-uploads in that folder or the data folder",
    )
    max_passages: int = Field(
        default=1000, ge=1, le=5000, description="The most passages in all that adding a document may lead to"
    )
    min_coverage: float = Field(
        default=0.5, gt=0, le=1, description="Share of a question's topic that a keyword match must contain"
    )
    embeddings_model: str = Field(default="", description="Embedding model; changing it rebuilds the index")
    embeddings_base_url: HttpUrl | None = Field(
        default=None, description="OpenAI-compatible base URL that serves /embeddings; unset = keywords only"
    )
    embeddings_api_key: SecretStr | None = Field(default=None, description="Key for the embeddings endpoint")
    min_similarity: float = Field(
        default=0.35, ge=0, le=1, description="Similarity that a match by meaning needs; depends on the model"
    )
    min_book_lead: float = Field(
        default=0.24, ge=0, le=1, description="How far a book must lead the other books in similarity"
    )
    min_note_lead: float = Field(
        default=0.44, ge=0, le=1, description="How far a note must lead the other notes in similarity"
    )
    rerank_model: str = Field(default="", description="Rerank model")
    rerank_base_url: HttpUrl | None = Field(
        default=None, description="Base URL that serves /rerank; unset = no reranking"
    )
    rerank_api_key: SecretStr | None = Field(default=None, description="Key for the rerank endpoint")
    min_rerank_score: float = Field(
        default=0.1, description="Score below which a reranked passage is dropped; depends on the model"
    )
    timeout_seconds: float = Field(
        default=1.5, gt=0, le=30, description="How long a turn waits for each of the two endpoints"
    )

    @property
    def folder(self) -> Path:
        return self.dir.expanduser() if self.dir else EXAMPLE_DIR

    @property
    def uploads(self) -> Path | None:
        if self.uploads_dir:
            return self.uploads_dir.expanduser()
        return self.folder / UPLOADS if self.dir else None

    @field_validator("embeddings_base_url", "rerank_base_url")
    @classmethod
    def _has_a_model(cls, url: str | None, info: ValidationInfo) -> str | None:
        model = str(info.field_name).replace("base_url", "model")
        if url and not info.data.get(model):
            raise ValueError(f"set OWL_KNOWLEDGE__{model.upper()} as well")
        return url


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


Host = Annotated[str, StringConstraints(to_lower=True, pattern=r"^[A-Za-z0-9.-]+(:[0-9]{1,5})?$")]


class PictureSettings(Section):
    mode: Literal["off", "ocr", "vision"] = Field(
        "off", description="off: she says she can't see them; ocr: reads text locally; vision: a model looks"
    )
    hosts: list[Host] = Field(
        ["multimedia.nt.qq.com.cn", "gchat.qpic.cn", "c2cpicdw.qpic.cn"],
        description="The only hosts that pictures are fetched from, each as host or host:port",
    )
    vision_model: str = Field("", description="The chat provider's model that looks; unset = the chat model")
    timeout_seconds: float = Field(
        30, gt=0, le=120, description="How long a turn waits for its pictures to be fetched and read"
    )
