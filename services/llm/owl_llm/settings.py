"""The LLM section."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, SecretStr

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
