"""The fixed words of safety: for students, and for staff."""

from pathlib import Path

from owl_core.files.wording import Wording
from owl_safety.settings import SafetySettings

DATA = Path(__file__).parent / "data"

say = Wording(DATA / "lines.yaml")
staff_say = Wording(DATA / "staff.yaml")


def school_line(settings: SafetySettings) -> str:
    return "\n" + say("school", contact=settings.school_contact) if settings.school_contact else ""


def staff_name(settings: SafetySettings, signature: str) -> str:
    """As colleagues know them."""
    account = signature.partition(":")[2] or signature
    return settings.staff_names.get(account, account)


def student_name(settings: SafetySettings, signature: str) -> str:
    """As students know them. A QQ number or a login is not theirs to see."""
    return settings.staff_names.get(signature.partition(":")[2]) or say("unnamed_teacher")


def notice(settings: SafetySettings, bot_name: str, *, in_help: bool = False) -> str:
    adults = say("notice_on_call" if settings.someone_on_call else "notice_nobody")
    return say(
        "notice",
        botName=bot_name,
        adults=adults,
        days=say("notice_days") if settings.across_days else "",
        more="" if in_help else say("notice_more"),
    )
