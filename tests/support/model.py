"""A scripted OpenAI-compatible model server."""

import asyncio
import inspect
import json
import re

from aiohttp import web

CHAT_MODEL, SMALL_MODEL = "deepseek-flash", "deepseek-v4-flash"
NO_OPINION = {"level": "none", "abstain": True}
"""It neither raises nor lowers the local finding."""
USAGE = {
    "prompt_tokens": 130,
    "prompt_cache_hit_tokens": 100,
    "prompt_cache_miss_tokens": 30,
    "completion_tokens": 20,
}


def newest(request):
    content = [message for message in request["messages"] if message["role"] == "user"][-1]["content"]
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def student_words(request):
    return re.search(r"<student>(.*)</student>", newest(request), re.DOTALL)[1]


def purpose(request):
    if "response_format" not in request:
        return "chat"
    instructions = request["messages"][0]["content"]
    if '"statements"' in instructions:
        return "knowledge"
    if '"fault"' in instructions:
        return "review"
    return (
        "triage" if '"level"' in instructions else "summary" if '"summary"' in instructions else "extraction"
    )


def error(status, message="boom"):
    return lambda _: web.json_response({"error": {"message": message}}, status=status)


async def hang(_):
    await asyncio.sleep(3600)


def in_turn(*answers):
    """Gives each answer once, and the last from then on."""
    left = list(answers)

    def answer(request):
        step = left.pop(0) if len(left) > 1 else left[0]
        return step(request) if callable(step) else step

    return answer


class Model:
    """Set `chat`, or a job by its purpose, to an answer or to a function of the request.

    An answer is text, a JSON object (for jobs), a message with a `role`, a response, or an async
    generator of raw bytes.
    """

    def __init__(self):
        self.chat = lambda request: f"听到了：{student_words(request)}"
        self.triage = NO_OPINION
        self.review = {"fault": "none"}
        self.extraction = {}
        self.knowledge = {"statements": []}
        self.summary = {"summary": "聊过一些日常。"}
        self.usage = USAGE
        self.requests = []
        self.answered = 0
        self.app = web.Application(client_max_size=2**26)
        self.app.router.add_post("/v1/chat/completions", self._complete)

    def calls(self, wanted="chat"):
        return [request for request in self.requests if purpose(request) == wanted]

    async def __aenter__(self):
        self._runner = web.AppRunner(
            self.app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    async def _complete(self, http):
        request = await http.json()
        self.requests.append(request)
        answer = getattr(self, purpose(request))
        answer = answer(request) if callable(answer) else answer
        answer = await answer if inspect.isawaitable(answer) else answer
        if isinstance(answer, web.StreamResponse):
            return answer
        if inspect.isasyncgen(answer):
            response = web.StreamResponse(headers={"Content-Type": "application/json"})
            await response.prepare(http)
            async for chunk in answer:
                await response.write(chunk)
            return response
        self.answered += 1
        return web.json_response(self.completion(answer))

    def completion(self, answer):
        if not isinstance(answer, dict) or "role" not in answer:
            content = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
            answer = {"role": "assistant", "content": content}
        finish = "tool_calls" if answer.get("tool_calls") else "stop"
        return {"choices": [{"index": 0, "message": answer, "finish_reason": finish}], "usage": self.usage}
