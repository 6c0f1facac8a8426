"""Which model answers what, at which provider, and how that provider is spoken to."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from owl_core.files.patterns import read_bundled
from owl_core.settings import Section
from owl_llm.lines import DATA
from owl_llm.settings import LlmSettings

THINKING_TOKENS = 4000
"""Added to the output limit, which thinking counts against."""


class ProviderProfile(Section):
    hosts: tuple[str, ...] = ()
    without_thinking: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    with_thinking: dict[str, Any] = {}  # noqa: RUF012
    balance: str = ""


PROFILES = {name: ProviderProfile(**each) for name, each in read_bundled(DATA / "profiles.yaml").items()}


@dataclass(frozen=True)
class ModelRoute:
    base_url: str
    api_key: SecretStr | None
    model: str
    profile: ProviderProfile
    thinking: bool
    extra_body: dict[str, Any]

    def body(self, messages: list[dict[str, Any]], max_tokens: int, **fields: Any) -> dict[str, Any]:
        thinking = self.profile.with_thinking if self.thinking else self.profile.without_thinking
        limit = max_tokens + THINKING_TOKENS * self.thinking
        return {
            "model": self.model,
            "messages": messages,
            "max_tokens": limit,
            "stream": False,
            **fields,
            **thinking,
            **self.extra_body,
        }

    def adopt(self, body: dict[str, Any], source: "ModelRoute") -> dict[str, Any]:
        """A request that was made for another route, less what only that provider understands."""
        if source == self:
            return body
        messages = [
            {key: each[key] for key in each if key != "reasoning_content"} for each in body["messages"]
        ]
        common = {
            name: body[name]
            for name in ("temperature", "tools", "tool_choice", "response_format")
            if name in body
        }
        return self.body(messages, max(1, body["max_tokens"] - THINKING_TOKENS * source.thinking), **common)


def chat_route(settings: LlmSettings) -> ModelRoute:
    profile = _profile(settings.profile, settings.base_url)
    return ModelRoute(
        settings.base_url,
        settings.api_key,
        settings.chat_model,
        profile,
        settings.chat_thinking,
        settings.extra_body,
    )


def small_route(settings: LlmSettings) -> ModelRoute:
    url = settings.small_base_url or settings.base_url
    same = url == settings.base_url
    # One provider's key is never sent to another.
    key = settings.small_api_key or (settings.api_key if same else None)
    name = settings.profile if same and settings.small_profile == "auto" else settings.small_profile
    return ModelRoute(url, key, settings.small_model, _profile(name, url), settings.small_thinking, {})


def fallback_route(settings: LlmSettings) -> ModelRoute | None:
    if not (url := settings.fallback_base_url):
        return None
    key = settings.fallback_api_key or (settings.api_key if url == settings.base_url else None)
    model = settings.fallback_model or settings.chat_model
    return ModelRoute(url, key, model, _profile(settings.fallback_profile, url), False, {})


def _profile(name: str, url: str) -> ProviderProfile:
    if name != "auto":
        return PROFILES[name]
    known = (profile for profile in PROFILES.values() if urlsplit(url).hostname in profile.hosts)
    return next(known, PROFILES["deepseek"].model_copy(update={"balance": ""}))
