"""The SAFETY and LIMITS sections."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import time
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PrivateAttr, SecretStr

from owl_core.contracts.channels import Address
from owl_core.contracts.levels import Kind, Level
from owl_core.settings import HttpUrl, QQAccount, Section

MAX_NAME_CHARS = 20

Role = Literal["on_call", "backup", "admins"]
Count = Annotated[int, Field(ge=0)]
Yuan = Annotated[Decimal, Field(ge=0, le=10**12)]
RingServer = Annotated[str, Field(pattern=r"^(bark|ntfy)s?://[A-Za-z0-9.-]+(:[0-9]+)?/?$")]


class LimitSettings(Section):
    user_per_minute: Count = Field(
        6, description="Turns for one person in any minute, past which messages gather; 0 is unlimited"
    )
    user_per_day: Count = Field(200, description="Turns for one person in any 24 hours; 0 is unlimited")
    global_per_minute: Count = Field(
        120, description="Turns for everyone together in any minute, past which they queue; 0 is unlimited"
    )
    max_input_chars: Count = Field(2000, description="The longest ordinary message; 0 is unlimited")
    daily_minutes: Count = Field(0, description="Minutes of chat for one person a day; 0 is unlimited")


class Limits(LimitSettings):
    """Everything that can be changed live."""

    daily_budget_cny: Yuan = Decimal(0)
    monthly_budget_cny: Yuan = Decimal(0)
    blocked: bool = False


@dataclass(frozen=True)
class InForce:
    personal: Limits
    """The narrowest scope wins, except that any block holds."""
    totals: Mapping[str, Limits]
    """By scope; only the names in TOTALS mean anything."""


@dataclass(frozen=True)
class Merging:
    """Which messages share a turn. Its settings are in the MEMORY section."""

    quiet_seconds: float
    longest_seconds: float


class SafetySettings(Section):
    hotline_min_level: Literal["mid", "high", "critical"] = Field(
        "high", description="The lowest level that earns the hotline"
    )
    school_contact: str = Field(
        "", max_length=200, description="The school's own contact, added to the hotline"
    )
    police_text_number: str = Field(
        "",
        pattern=r"^[0-9]{0,20}$",
        description="The number for texting the police, such as 12110; set it only if it works where you are",
    )
    second_opinion: bool = Field(
        True, description="Have the small model read each message but plain small talk"
    )
    review: bool = Field(True, description="Have the small model read every draft before it is sent")
    across_days: bool = Field(
        True, description="Count a student's low days, read them more closely and list them as 需要关注"
    )
    rules_file: Path | None = Field(None, description="Crisis rules of your own, added to the bundled ones")
    on_call: list[QQAccount] = Field([], description="QQ numbers that are paged and may handle cases")
    backup: list[QQAccount] = Field([], description="QQ numbers paged when nobody acknowledges in time")
    admins: list[QQAccount] = Field([], description="QQ numbers that get alarms and may change limits")
    webhooks: list[SecretStr] = Field([], description="Apprise URLs that get pages, digests and alarms")
    backup_webhooks: list[SecretStr] = Field([], description="Apprise URLs paged with the backup")
    ring: list[SecretStr] = Field(
        [], description="Apprise URLs or mobile numbers that sound only when a case cannot wait"
    )
    ring_servers: list[RingServer] = Field(
        [], description="Your own Bark or ntfy servers that teachers may use, such as ntfys://HOST"
    )
    aliyun_key_id: str = Field("", description="The AccessKey ID for Aliyun's voice calls")
    aliyun_secret: SecretStr | None = Field(None, description="That AccessKey's secret")
    aliyun_template: str = Field(
        "", description="The approved speech template, whose one variable is `number`"
    )
    aliyun_caller: str = Field(
        "", description="The number that calls come from; unset is Aliyun's shared pool"
    )
    aliyun_base_url: HttpUrl = Field("https://dyvmsapi.aliyuncs.com", description="Aliyun's voice service")
    staff_names: dict[str, Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS)]] = Field(
        {}, description='What students call each QQ number or console login, such as {"123456": "王老师"}'
    )
    backup_after_seconds: float = Field(
        300, gt=0, description="How long a page may go unanswered, and the interval between its repeats"
    )
    repeat_from: time = Field(
        time(7), description="The Beijing time from which a page that can wait for the morning is repeated"
    )
    repeat_until: time = Field(
        time(22, 30), description="The Beijing time until which it is repeated; the same time means all day"
    )
    check_in_seconds: float = Field(
        600, gt=0, description="Silence before she writes first, and before a question or a taken case rings"
    )
    console_url: HttpUrl | None = Field(
        None, description="The address at which teachers open the console, for a link in each page"
    )
    relay_wait_seconds: float = Field(
        180, gt=0, description="How long a student waits for a teacher's answer before she answers"
    )
    holder_silent_seconds: float = Field(
        600, gt=0, description="How long a case's holder may do nothing while the student is alarming"
    )
    words_over_qq: bool = Field(
        True, description="Send a student's words over QQ to the teacher who asks for them or holds the case"
    )
    case_history_days: Annotated[int, Field(ge=0, le=1500)] = Field(
        365, description="How long a closed case's dates, kind and outcome are kept; 0 keeps none"
    )
    digest_hours: list[Annotated[int, Field(ge=0, le=23)]] = Field(
        [8, 13, 18, 22], min_length=1, description="Beijing hours at which waiting cases are listed"
    )
    consent: bool = Field(False, description="Ask for agreement, age and a contact before any model call")
    crisis_reserve_percent: Count = Field(20, description="How far past a budget crisis turns may spend")

    _rings_a_login: bool = PrivateAttr(False)

    @property
    def someone_on_call(self) -> bool:
        return bool(self.on_call or self.webhooks or self.ring or self._rings_a_login)

    def ringing_a_login(self) -> Self:
        """For a school where a console login has a phone, which no setting shows."""
        settings = self.model_copy()
        settings._rings_a_login = True
        return settings

    def staff(self, *roles: Role) -> list[Address]:
        return list(
            dict.fromkeys(Address.parse(account) for role in roles for account in getattr(self, role))
        )

    def earns_hotline(self, kind: Kind) -> bool:
        return kind.level.rank >= Level(self.hotline_min_level).rank
