"""The first-contact notice."""

from owl_core.contracts.events import MessageKind, Route
from owl_safety.context import Context
from owl_safety.effects import Steps
from owl_safety.lines import notice, say
from owl_safety.outbox import Send
from owl_safety.receipts import NoticeReceipt
from owl_safety.student import consent
from owl_safety.student.state import Student


def awaits_consent(state: Student, context: Context) -> bool:
    return context.settings.consent and bool(consent.missing(state.onboarding.consent))


def give_notice(state: Student, context: Context, route: Route = Route.CHAT) -> Steps[None]:
    """A group gets a short label. The whole notice waits for a private chat."""
    onboarding = state.onboarding
    if onboarding.noticed:
        return
    if context.cause.group and route is Route.CHAT:
        if not onboarding.labelled:
            onboarding.labelled = True
            yield Send(say("group_label"), MessageKind.NOTICE)
        return
    onboarding.noticed = True
    text = say("first_notice", notice=notice(context.settings, context.persona.name))
    line = ""
    if awaits_consent(state, context):  # Alone, it would say that their messages already go to the provider.
        text = say(line := consent.ask_next(onboarding.consent), notice=text)
    yield Send(text, MessageKind.NOTICE, route, receipt=NoticeReceipt(), choices=consent.choices(line))
