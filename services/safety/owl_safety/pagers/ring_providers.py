"""The providers that can sound a silent phone: their address forms, and how often each may be used."""

import re
from dataclasses import dataclass
from enum import StrEnum, auto
from urllib.parse import SplitResult, parse_qsl, urlencode, urlsplit

from owl_core.clock import DAY, HOUR, MINUTE
from owl_core.text import narrow
from owl_safety.settings import SafetySettings

BARK_HOST, NTFY_HOST = "api.day.app", "ntfy.sh"
_PUSHPLUS_HOSTS = ("www.pushplus.plus", "pushplus.plus")
_MOBILE = re.compile(r"(?:tel:/*)?(?:\+?86)?(1[3-9][0-9]{9})")
_KEY = re.compile(r"[A-Za-z0-9_-]{1,64}")
_PUSHPLUS_TOKEN = re.compile(r"[A-Za-z0-9_-]{32,64}")


class Provider(StrEnum):
    BARK = auto()
    NTFY = auto()
    PUSHPLUS = auto()
    TELEPHONE = auto()
    OTHER = auto()
    """Any other Apprise URL, which only the operator may give."""


_LOUD = {
    Provider.BARK: {"level": "critical", "call": "yes", "volume": "10", "image": "no"},
    Provider.NTFY: {"priority": "max", "image": "no"},
    Provider.PUSHPLUS: {"channel": "voice"},
}


class BadRingAddress(ValueError):
    """`why` names the reason, for the console's own wording. Neither quotes the address."""

    def __init__(self, why: str, message: str) -> None:
        super().__init__(message)
        self.why = why


@dataclass(frozen=True)
class Caps:
    """A provider's limits for one phone. Past them it refuses, and the refused attempts count too."""

    gap: float
    hourly: int
    daily: int

    def next_ring(self, earlier: list[float], *, new_case: bool, repeat: bool) -> float:
        """When the phone may ring next, given the times of its rings in the last day, oldest first.

        A new case may use all that the provider allows. Further rings leave room for one, and come at gaps
        that grow with the square of their number, so that the day's allowance lasts for the whole day.
        News about a case skips those gaps until most of the allowance is spent.
        """
        if not (used := len(earlier)):
            return 0
        hourly, daily = (self.hourly, self.daily) if new_case else (self.hourly - 1, self.daily - 2)
        full = [earlier[-most] + span for most, span in ((hourly, HOUR), (daily, DAY)) if used >= most]
        paced = not new_case and (repeat or used >= 0.6 * daily)
        gap = 3 * DAY * used**2 / (daily - 1) ** 3 if paced else 0
        return max([earlier[-1] + gap, *(at + _CLOCK_MARGIN for at in (earlier[-1] + self.gap, *full))])


_CLOCK_MARGIN = 3
"""The provider counts from when a request arrives, which is a little after it was sent."""
_CALLS = Caps(MINUTE, 5, 20)
"""Aliyun's. PushPlus publishes no figure for its calls, but throttles them at night, so it gets the same."""
_NTFY_SH = Caps(5, 30, 60)
"""ntfy.sh takes 250 messages a day from one server, which four phones can share."""


@dataclass(frozen=True)
class RingAddress:
    provider: Provider
    url: str
    """For Apprise, or `tel:` and a number."""
    caps: Caps | None = None

    def __repr__(self) -> str:
        return f"RingAddress({self.provider})"


def operators(text: str) -> RingAddress:
    """An entry of SAFETY__RING, made as loud as its provider can be."""
    text = text.strip()
    if number := _MOBILE.fullmatch(re.sub(r"[\s-]", "", narrow(text))):
        return RingAddress(Provider.TELEPHONE, f"tel:{number[1]}", _CALLS)
    try:
        parts = _as_apprise(urlsplit(text))
    except ValueError:
        return RingAddress(Provider.OTHER, text)
    if (provider := _provider_of(parts)) is Provider.OTHER:
        return RingAddress(provider, text)
    query = urlencode(dict(parse_qsl(parts.query)) | _LOUD[provider])
    url = f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/')}?{query}"
    public_ntfy = provider is Provider.NTFY and (parts.hostname == NTFY_HOST or not parts.path.strip("/"))
    caps = _CALLS if provider is Provider.PUSHPLUS else _NTFY_SH if public_ntfy else None
    return RingAddress(provider, url, caps)


def teachers(text: str, settings: SafetySettings) -> RingAddress:
    """What a teacher pasted. Only its key is kept, so it cannot make OWL fetch anything else.

    Raises BadRingAddress.
    """
    text = narrow(text).strip()
    if (address := operators(text)).provider is Provider.TELEPHONE:
        if not settings.aliyun_key_id:
            raise BadRingAddress(
                "no_telephone", "Telephone calls are not set up. See OWL_SAFETY__ALIYUN_KEY_ID."
            )
        return address
    try:
        rebuilt = _rebuilt(f"pushplus://{text}" if _PUSHPLUS_TOKEN.fullmatch(text) else text, settings)
    except ValueError:
        rebuilt = ""
    if not rebuilt:
        raise BadRingAddress(
            "unknown",
            f"Give https://{BARK_HOST}/KEY, https://{NTFY_HOST}/TOPIC, a PushPlus token or a mobile number. "
            "A Bark or ntfy server of your own must be listed in OWL_SAFETY__RING_SERVERS.",
        )
    return operators(f"{rebuilt}?redirect=no")


def _rebuilt(text: str, settings: SafetySettings) -> str:
    parts = _as_apprise(urlsplit(text))
    key = parts.path.strip("/").partition("/")[0]  # Bark's app copies its address with a sample message.
    if parts.scheme == "pushplus":
        return f"pushplus://{parts.netloc}" if _PUSHPLUS_TOKEN.fullmatch(parts.netloc) else ""
    if _provider_of(parts) is Provider.NTFY and not key and _KEY.fullmatch(parts.netloc):
        return f"ntfys://{NTFY_HOST}/{parts.netloc}"
    for server in map(urlsplit, (f"barks://{BARK_HOST}", f"ntfys://{NTFY_HOST}", *settings.ring_servers)):
        fits = parts.scheme in ("http", "https") or _provider_of(parts) is _provider_of(server)
        if fits and parts.netloc.lower() == server.netloc.lower() and _KEY.fullmatch(key):
            return f"{server.scheme}://{server.netloc}/{key}"
    return ""


def _as_apprise(parts: SplitResult) -> SplitResult:
    """From the https:// address that the provider's app gives out."""
    if parts.scheme in ("http", "https"):
        if parts.hostname == BARK_HOST:
            return parts._replace(scheme="barks", path="/" + parts.path.strip("/").partition("/")[0])
        if parts.hostname == NTFY_HOST:
            return parts._replace(scheme="ntfys")
        if parts.hostname in _PUSHPLUS_HOSTS:
            token = dict(parse_qsl(parts.query)).get("token") or parts.path.rpartition("/")[2]
            return urlsplit(f"pushplus://{token}")
    return parts


def _provider_of(parts: SplitResult) -> Provider:
    return next((each for each in _LOUD if parts.scheme in (each, f"{each}s")), Provider.OTHER)
