"""Has a model put pictures into words."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any

from owl_core.contracts.events import Purpose
from owl_core.text import shorten
from owl_llm.jobs import JOB_TEMPERATURE
from owl_llm.pictures.problems import Problem
from owl_llm.pictures.reading import PictureReading, about
from owl_llm.prompt import fences
from owl_llm.provider.client import ModelFailure, Provider
from owl_llm.provider.json_answers import find_object
from owl_llm.provider.metering import Meter

MAX_OUTPUT_TOKENS = 1200
MAX_WORDS_CHARS = 400

_DANGER = re.compile(r'"danger"\s*:\s*"(\w+)"')
_UNSUITABLE = re.compile(r'"unsuitable"\s*:\s*"?true', re.IGNORECASE)


async def describe(
    provider: Provider, model: str, jpegs: Sequence[str], detail: str, words: str, meter: Meter
) -> PictureReading:
    route = dataclasses.replace(provider.route, model=model or provider.route.model, thinking=False)
    content = [
        {"type": "text", "text": fences.student((shorten(words, MAX_WORDS_CHARS),))},
        *(
            {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{jpeg}", "detail": detail}}
            for jpeg in jpegs
        ),
    ]
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": about("reader")},
        {"role": "user", "content": content},
    ]
    body = route.body(
        messages, MAX_OUTPUT_TOKENS, temperature=JOB_TEMPERATURE, response_format={"type": "json_object"}
    )
    try:
        answer = await provider.complete(body, meter, Purpose.VISION)
    except ModelFailure as failure:
        return (
            PictureReading(seen=about("refused"), unsuitable=True)
            if failure.refused
            else PictureReading(problem=Problem.FAILED)
        )
    return _understand(answer.text.rpartition("</think>")[2].strip())


def _understand(answer: str) -> PictureReading:
    """The verdicts are found by pattern, so that JSON which is cut short or broken still gives them."""
    verdict = _DANGER.search(answer)
    danger = about(name) if verdict and (name := f"danger_{verdict[1]}") in about else ""
    seen = "\n".join(filter(None, (danger, *_contents(answer)))).encode(errors="ignore").decode()
    unsuitable = bool(_UNSUITABLE.search(answer))
    return PictureReading(
        seen=seen, unsuitable=unsuitable, problem=None if seen or unsuitable else Problem.FAILED
    )


def _contents(answer: str) -> list[str]:
    if (found := find_object(answer, about("reader"), repair=False)) is None:
        return [answer]
    return [str(found.get(part) or "") for part in ("shows", "text")]
