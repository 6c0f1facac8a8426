"""What a message from the platform says."""

import base64
import json
import re
from collections.abc import Callable
from typing import Any

from owl_core.contracts.payloads import Aside, Picture
from owl_gateway.channels.json_values import as_list, as_object, as_text
from owl_gateway.pipeline.intake import Arrival
from owl_gateway.text import MAX_MESSAGE_CHARS, MAX_PICTURES, MAX_QUOTE_CHARS, lines, sticker, storable

PRIVATE, CALLED, OVERHEARD = "C2C_MESSAGE_CREATE", "GROUP_AT_MESSAGE_CREATE", "GROUP_MESSAGE_CREATE"
SHARED = {3: "card", 102: "forward"}
"""Types whose content is someone else's words."""
QUOTE = 103
MAX_SHARED_CHARS = 4000

OPENID = re.compile(r"[\w-]{1,128}", re.ASCII)
"""It becomes part of a URL's path."""
_TAG = re.compile(r'<@!?(?P<who>[\w-]{1,128})>|<faceType=\d+,faceId="[^"<>]*",ext="(?P<face>[^"<>]*)">')
_PLACEHOLDERS = {"image": "picture", "voice": "voice", "audio": "voice", "video": "video"}


def is_for_her(name: str, data: dict[str, Any]) -> bool:
    called = name != OVERHEARD or any(each.get("is_you") for each in _objects(data.get("mentions")))
    return called and not as_object(data.get("author")).get("bot")


def read(name: str, data: dict[str, Any], is_hers: Callable[[str, str], bool]) -> Arrival | None:
    """None if it does not say who wrote, and where. `is_hers` knows a text that she sent to an account."""
    author, private = as_object(data.get("author")), name == PRIVATE
    account = as_text(author.get("user_openid" if private else "member_openid"))
    group, message = "" if private else as_text(data.get("group_openid")), as_text(data.get("id"))
    if not (message and OPENID.fullmatch(account) and (private or OPENID.fullmatch(group))):
        return None
    hers = {id_ for each in _objects(data.get("mentions")) if each.get("is_you") for id_ in _ids(each)}
    text, elements, asides = _words(data, hers), _objects(data.get("msg_elements")), []
    kind = data.get("message_type")
    if isinstance(kind, int) and kind in SHARED:
        shared = "\n".join([text, *(_words(each, hers) for each in elements)])
        text, asides = (
            lines(SHARED[kind]),
            [Aside(kind="quote_other", text=storable(shared, MAX_SHARED_CHARS))],
        )
    elif kind == QUOTE:
        asides = [_quote(each, account, private, is_hers) for each in elements[:1]]
    urls = [
        as_text(each.get("url")) for each in _objects(data.get("attachments")) if _kind(each) == "picture"
    ]
    return Arrival(
        account,
        text or lines("called" if group or asides else "unknown"),
        group=group,
        nickname=as_text(author.get("username")),
        native_id=message,
        asides=tuple(aside for aside in asides if aside.text),
        pictures=tuple(
            Picture(url=_with_scheme(url)) for url in urls[:MAX_PICTURES] if url.isascii() and url
        ),
    )


def _quote(
    element: dict[str, Any], account: str, private: bool, is_hers: Callable[[str, str], bool]
) -> Aside:
    """The platform may leave out the author. In a private chat, what is not hers is their own."""
    author, text = as_object(element.get("author")), storable(_words(element, set()), MAX_QUOTE_CHARS)
    if author.get("bot") or is_hers(account, text):
        return Aside(kind="quote_bot", text=text)
    return Aside(kind="quote_own" if private or account in _ids(author) else "quote_other", text=text)


def _words(message: dict[str, Any], hers: set[str]) -> str:
    def plain(tag: re.Match[str]) -> str:
        if tag["face"] is not None:
            return sticker(_face_name(tag["face"]))
        return "" if tag["who"] in hers else lines("mention")

    attached = (
        f"{lines(_kind(each))} {as_text(each.get('asr_refer_text'))}".strip()
        for each in _objects(message.get("attachments"))
    )
    return storable(_TAG.sub(plain, as_text(message.get("content"))) + "".join(attached), MAX_MESSAGE_CHARS)


def _face_name(encoded: str) -> str:
    try:
        return as_text(as_object(json.loads(base64.b64decode(encoded))).get("text"))
    except (ValueError, RecursionError):
        return ""


def _kind(attachment: dict[str, Any]) -> str:
    return _PLACEHOLDERS.get(as_text(attachment.get("content_type")).partition("/")[0], "file")


def _ids(person: dict[str, Any]) -> set[str]:
    return {as_text(person.get(name)) for name in ("id", "member_openid", "user_openid")}


def _objects(value: object) -> list[dict[str, Any]]:
    return [as_object(each) for each in as_list(value)]


def _with_scheme(url: str) -> str:
    return url if "://" in url else f"https://{url.lstrip('/')}"
