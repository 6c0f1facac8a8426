"""Where a person is reached, and what each channel can do. Policy asks this, never a channel's name."""

import re
from dataclasses import dataclass

from owl_core.text import fold, narrow

QQ, OFFICIAL, WEB, TRIAL = "qq", "official", "web", "trial"


@dataclass(frozen=True)
class Capabilities:
    account: str = ""
    """A pattern for its accounts, by which staff name a person. No two channels' patterns overlap."""
    writes_first: bool = False
    """It reaches a person who is not waiting for an answer."""
    verifies_accounts: bool = False
    """So staff may give commands through it."""
    shows_progress: bool = True
    has_students: bool = True
    reaches_members: bool = True
    """It can open a private chat with someone who has only spoken in a group."""
    audits_text: bool = False
    """The platform may drop a message for what it says, so the numbers never share one with other text."""


CHANNELS = {
    QQ: Capabilities("[1-9][0-9]{0,18}", writes_first=True, verifies_accounts=True, shows_progress=False),
    OFFICIAL: Capabilities(
        "(?![0-9]{1,19}$|(?i:web-))[0-9A-Za-z_-]{16,64}",
        writes_first=True,
        verifies_accounts=True,
        shows_progress=False,
        reaches_members=False,
        audits_text=True,
    ),
    WEB: Capabilities("web-[0-9a-f]{32}"),
    TRIAL: Capabilities(has_students=False),
}


def capabilities(channel: str) -> Capabilities:
    return CHANNELS.get(channel.partition(":")[0]) or Capabilities()


class BadAccount(ValueError):
    pass


@dataclass(frozen=True)
class Address:
    channel: str
    account: str
    group: str = ""

    @property
    def signature(self) -> str:
        """Names a member of staff in cases and the audit trail."""
        return f"{self.channel}:{self.account}"

    @classmethod
    def parse(cls, text: str) -> "Address":
        """From an account as staff type it."""
        for account in (narrow(text).strip(), fold(text).strip()):
            for channel, can in CHANNELS.items():
                if can.account and re.fullmatch(can.account, account):
                    return cls(channel, account)
        raise BadAccount(
            "A QQ number is digits only. Copy an openid, or a web visitor's web-…, from their case."
        )
