"""The process that runs Apprise: JSON lines `[id, url, title, text]` in, and `[id, problem]` out.

Each URL has a thread of its own, so a slow one holds up no other. A problem never quotes a URL or an answer.
"""

import contextlib
import json
import os
import queue
import sys
import threading
import time
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import apprise
import requests

from owl_core.proxies import proxy_for
from owl_safety.pagers import robots

UNREADABLE = "Apprise does not understand its URL"
TIMEOUT_SECONDS = 30
GAP_SECONDS = 1.0
"""What arrives meanwhile shares the next message."""
_LONGER_GAPS = {"dingtalk": 3.1, "wecombot": 3.1}
"""These take 20 messages a minute."""
MAX_JOINED_BYTES = 2000
"""WeCom takes 2,048."""

# Elsewhere `code` has other meanings, and the plug-in reads it if it matters.
_REFUSE_BY_CODE = {
    *("feishu", "lark", "serverchan", "pushdeer", "spugpush", "bark", "pushplus"),
    *("custom_json", "custom_form"),
}


@dataclass
class _Attempt:
    code_fields: tuple[str, ...]
    secret: str = ""
    problem: str = "it could not be reached, or did not take the message"


_attempt: ContextVar[_Attempt] = ContextVar("attempt")
_loading, _writing = threading.Lock(), threading.Lock()
_plain_send = requests.Session.send


def _checked_send(session: requests.Session, request: Any, **options: Any) -> requests.Response:
    """Apprise shows no caller the response, and its robot plug-ins read only the HTTP status."""
    proxy = proxy_for(request.url)
    options["proxies"] = {"http": proxy, "https": proxy} if proxy else {}
    attempt = _attempt.get(_Attempt(("errcode",)))
    robots.mend_signature(request, attempt.secret)
    response = _plain_send(session, request, **options)
    if not response.ok:
        attempt.problem = f"it answered HTTP {response.status_code}"
    elif refusal := _refusal(response, attempt.code_fields):
        attempt.problem = f"it refused the message with {refusal}"
        raise requests.RequestException(refusal)
    return response


def _refusal(response: requests.Response, fields: tuple[str, ...]) -> str:
    try:
        body = response.json()
    except ValueError:
        return ""
    for field in fields if isinstance(body, dict) else ():
        code = str(body.get(field))
        if code.removeprefix("-").isdecimal() and code != "0" and (field, code) != ("code", "200"):
            return f"{field} {code[:10]}"
    return ""


def _instantiate(url: str) -> Any:
    with _loading, contextlib.suppress(ValueError):
        return apprise.Apprise.instantiate(
            robots.as_apprise(url), asset=apprise.AppriseAsset(async_mode=False)
        )
    return None


def _name(plugin: Any) -> str:
    return type(plugin).__module__.rpartition(".")[2]


def _send(url: str, title: str, text: str) -> str:
    plugin = _instantiate(url)
    if plugin is None:
        return UNREADABLE
    fields = ("errcode", "code") if _name(plugin) in _REFUSE_BY_CODE else ("errcode",)
    _attempt.set(attempt := _Attempt(fields, robots.secret_of(url)))
    return "" if apprise.Apprise(plugin).notify(title=title, body=text) else attempt.problem


def _send_in_time(url: str, title: str, text: str) -> str:
    """Socket timeouts do not end an answer that trickles, or a stuck name lookup."""
    problems: list[str] = []
    thread = threading.Thread(target=lambda: problems.append(_send(url, title, text)), daemon=True)
    thread.start()
    thread.join(TIMEOUT_SECONDS)
    return problems[0] if problems else "it did not answer"


def _serve(url: str, inbox: queue.SimpleQueue[tuple[int, str, str]]) -> None:
    plugin = _instantiate(url)
    most = min(MAX_JOINED_BYTES, getattr(plugin, "body_maxlen", MAX_JOINED_BYTES))
    waiting: list[tuple[int, str, str]] = []
    while True:
        while not waiting or not inbox.empty():
            waiting.append(inbox.get())
        number, title, text = waiting.pop(0)
        numbers = [number]
        while waiting and waiting[0][1] == title:
            if len((joined := f"{text}\n\n{waiting[0][2]}").encode()) > most:
                break
            text = joined
            numbers.append(waiting.pop(0)[0])
        problem = _send_in_time(url, title, text)
        with _writing:
            print("\n".join(json.dumps([number, problem]) for number in numbers), file=_results, flush=True)
        time.sleep(_LONGER_GAPS.get(_name(plugin), GAP_SECONDS))


if __name__ == "__main__":
    _results, sys.stdout = sys.stdout, sys.stderr  # A plug-in that prints must not garble the results.
    requests.Session.send = _checked_send  # type: ignore[method-assign, assignment]
    inboxes: dict[str, queue.SimpleQueue[tuple[int, str, str]]] = {}
    for line in sys.stdin:
        number, url, title, text = json.loads(line)
        if not text:  # Only the URL's form is in question, and nothing is sent.
            with _writing:
                print(
                    json.dumps([number, "" if _instantiate(url) else UNREADABLE]), file=_results, flush=True
                )
            continue
        if url not in inboxes:
            inboxes[url] = queue.SimpleQueue()
            threading.Thread(target=_serve, args=(url, inboxes[url]), daemon=True).start()
        inboxes[url].put((number, title, text))
    os._exit(0)  # Without waiting for a send that hangs.
