"""The openai client as OWL uses it. It is heavy, so it is imported only where there is a key."""

from typing import Any

from openai import AsyncOpenAI, Omit
from pydantic_core import to_json


class Client(AsyncOpenAI):
    def platform_headers(self) -> dict[str, str]:
        """The host's system, processor and Python version are none of a provider's business."""
        return {}

    async def post_chat(self, body: dict[str, Any]) -> str:
        """The plain `post`, since the typed call hides bodies that fit no type.

        A whole address, a ready body and spelt-out options save the SDK working them out on each call.
        """
        options: Any = {
            "headers": {"x-stainless-retry-count": Omit(), "x-stainless-read-timeout": Omit()},
            "params": {},
            "security": {"bearer_auth": True},
            "max_retries": self.max_retries,
            "timeout": self.timeout,
            "idempotency_key": "",
        }
        url = f"{str(self.base_url).rstrip('/')}/chat/completions"
        return await self.post(url, content=to_json(body), cast_to=str, options=options)
