"""What a page says."""

from owl_core.contracts.events import Priority
from owl_core.contracts.levels import Kind, Urgency
from owl_safety.cases.case import Case
from owl_safety.cases.messages import Page, account, describe
from owl_safety.lines import staff_name, staff_say
from owl_safety.settings import SafetySettings


def page_about(
    case: Case,
    settings: SafetySettings,
    line: str,
    *,
    why: str = "",
    latest: Kind = Kind.NONE,
    repeats: int = 0,
    everyone: bool = False,
    asks: bool = True,
) -> Page:
    """It is as urgent as the case is at this moment.

    `why` names a line that says what has just happened. Unless it `asks`, nobody has to answer it.
    """
    urgency = Urgency.NOW if case.ringing else Urgency.TODAY
    facts = describe(case) | {"urgency": staff_say(f"urgency_{urgency}")}
    if latest.level.is_crisis and latest is not case.kind:  # Abuse must not hide behind a graver kind.
        facts["kind"] = staff_say("latest", kind=facts["kind"], latest=staff_say(f"kind_{latest}"))
    text = staff_say(line, **facts, repeats=repeats) + (staff_say(f"why_{why}") if why else "")
    text = "\n".join(filter(None, (text, link(case, settings))))
    how, priority = _how(case, settings, asks=asks), Priority.of_alert(case.kind, urgency)
    return Page(case.number, text, how, priority, case.holder, everyone)


def link(case: Case, settings: SafetySettings) -> str:
    if not settings.console_url:
        return ""
    return f"{settings.console_url.rstrip('/').removesuffix('/console')}/console/cases/{case.number}"


def _how(case: Case, settings: SafetySettings, *, asks: bool) -> str:
    on_page = not case.cause.capabilities.writes_first
    cannot_write = case.watch.undeliverable and not on_page
    lines = {
        "page_how_held" if case.holder else "page_how": asks,
        "page_how_news": not asks,
        "page_how_reached": asks and case.ringing,
        "page_unreachable": case.unreachable,
        "page_visitor": asks and case.ringing and on_page,
        "page_cannot_write": asks and case.ringing and cannot_write and not case.unreachable,
    }
    facts = {"number": case.number, "account": account(case), "name": staff_name(settings, case.holder)}
    return "\n".join(staff_say(line, **facts) for line, applies in lines.items() if applies)
