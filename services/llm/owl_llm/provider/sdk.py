"""The openai client as OWL uses it. It is heavy, so it is imported only where there is a key."""

from typing import Any

from openai import AsyncOpenAI, Omit
from pydantic_core import to_json


class Client(AsyncOpenAI):
    def platform_headers(self) -> dict[str, str]:
        """The host's system, processor and Python version are none of a provider's business."""
        return {}

    async def post_chat(self, body: dict[str, Any]) -> str:
        """Uses the plain `post`, because the SDK's typed call hides answers that fit none of its types.

        A whole address and a ready body save the SDK working them out on each call.
        """
        unsent = {"x-stainless-retry-count": Omit(), "x-stainless-read-timeout": Omit()}
        url = f"{str(self.base_url).rstrip('/')}/chat/completions"
        return await self.post(url, content=to_json(body), cast_to=str, options={"headers": unsent})
