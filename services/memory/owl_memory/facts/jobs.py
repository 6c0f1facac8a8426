"""Work for the small model, off the reply's path: facts and summaries. Its answers are untrusted."""

import json
import re
from typing import Any

from owl_core.clock import HOUR
from owl_core.contracts.events import JobReady, Purpose, new_id
from owl_core.contracts.payloads import Job, job_key
from owl_core.store import Transaction
from owl_core.text import shorten
from owl_memory.facts import opinions
from owl_memory.facts.sensitive import one_line, sensitive_groups
from owl_memory.facts.slots import RULES
from owl_memory.history.conversation import Conversation, PastTurn, RunningJob
from owl_memory.lines import say

EXTRACT_EVERY_TURNS = 8
JOB_SECONDS = HOUR
MAX_LINE_CHARS = 400
MAX_SUMMARY_CHARS = 160
MAX_RUNNING_JOBS = 8

_EXTRACTION = say("extraction", slots="\n".join(f"{name}：{rule.hint}" for name, rule in RULES.items()))


def can_extract(chat: Conversation) -> bool:
    return bool(chat.unread) and not chat.local_only


async def extract_if_due(tx: Transaction, chat: Conversation, now: float, *, rested: bool) -> None:
    if not can_extract(chat) or not (rested or len(chat.unread) >= EXTRACT_EVERY_TURNS):
        return
    await opinions.settle(tx, chat.unread, now)
    if not chat.unread or any(past.pending for past in chat.unread):
        return  # The turns after it wait too, or an older statement would replace a newer one.
    lines: list[str] = []
    said: list[int] = []
    for before, past in zip([None, *chat.history], chat.history, strict=False):
        if not past.read:
            if before and before.asked:
                lines.append(say("was_asked", label=RULES[before.asked].label))
            lines.append(_words(past))
            said += [past.at] * (len(lines) - len(said))
            past.read, past.at = True, 0
    job = Job(instructions=_EXTRACTION, lines=tuple(lines), max_tokens=300)
    _start(tx, chat, now, Purpose.EXTRACTION, job, tuple(said))


async def summarise(tx: Transaction, chat: Conversation, dropped: list[PastTurn], now: float) -> None:
    await opinions.settle(tx, dropped, now)
    lines = [_words(past) for past in dropped if not past.kind.level.is_crisis and not past.pending]
    if lines and not chat.local_only:
        earlier = [say("earlier_summary", summary=chat.summary)] if chat.summary else []
        job = Job(instructions=say("summary"), lines=(*earlier, *lines), max_tokens=200)
        _start(tx, chat, now, Purpose.SUMMARY, job)


def parse_object(text: str) -> dict[str, Any] | None:
    try:
        answer = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return answer if isinstance(answer, dict) else None


def safe_summary(text: str) -> str:
    clauses = re.findall(r"[^，。；！？,;!?]+[，。；！？,;!?]?", one_line(text[:MAX_SUMMARY_CHARS]))
    return "".join(clause for clause in clauses if not sensitive_groups(clause))


def _words(past: PastTurn) -> str:
    return shorten(" ".join(words.text for words in past.words), MAX_LINE_CHARS)


def _start(
    tx: Transaction, chat: Conversation, now: float, purpose: Purpose, job: Job, said: tuple[int, ...] = ()
) -> None:
    job_id = new_id()
    running = [(name, each) for name, each in chat.jobs.items() if now - each.at < JOB_SECONDS]
    chat.jobs = dict(running[-(MAX_RUNNING_JOBS - 1) :])
    chat.jobs[job_id] = RunningJob(purpose=purpose, at=now, turns=len(job.lines), said=said)
    tx.put(job_key(tx.cause, job_id), job)
    tx.publish(JobReady(cause=tx.cause, job=job_id, purpose=purpose, expires=now + JOB_SECONDS))
