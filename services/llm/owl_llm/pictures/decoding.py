"""Runs worker.py over a turn's pictures."""

import asyncio
import contextlib
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Sequence

import structlog

from owl_llm.pictures.problems import Problem

WORKER = "owl_llm.pictures.worker"
PASSED_ON = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "HOME")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}

log = structlog.get_logger()


async def decode(task: str, pictures: Sequence[bytes]) -> list[str | Problem]:
    """For `ocr` each picture's text; for `low` or `high` a JPEG of that detail, in base64."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", WORKER, task, *(str(len(raw)) for raw in pictures)),
        env={name: os.environ[name] for name in PASSED_ON if name in os.environ} | ONE_THREAD,
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
    )
    try:
        output, _ = await process.communicate(b"".join(pictures))
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()
    answers = [json.loads(line) for line in output.splitlines() if line.startswith(b"{")]
    if len(answers) < len(pictures):
        log.error("picture_worker_failed", code=process.returncode)
        answers += [{"problem": Problem.FAILED}] * (len(pictures) - len(answers))
    return [Problem(answer["problem"]) if "problem" in answer else answer["text"] for answer in answers]
