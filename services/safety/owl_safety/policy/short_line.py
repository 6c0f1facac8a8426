"""The number after an episode's first message. It rides with her reply or a teacher's, or else goes alone."""

from collections.abc import Iterable

from owl_core.clock import MINUTE
from owl_core.contracts.levels import Kind
from owl_core.store.rate_limits import Window
from owl_safety.lines import say
from owl_safety.policy.context import Context, Situation
from owl_safety.policy.effects import Carried, Released, ShortLine, Steps
from owl_safety.policy.manner import in_talk
from owl_safety.policy.state import HOLD_SECONDS, REPEAT_SECONDS, Chat, OwedLine, StudentState

NUMBER = "12356"
UNANSWERED_PER_MINUTE = 10
"""Past this, someone who is turned away gets one a minute: a flood of sends would get the account banned."""


def owe(
    state: StudentState, context: Context, kind: Kind, *, reply_coming: bool, flooding: bool
) -> Steps[None]:
    chat, cause, now = state.chat, context.cause, context.now
    if flooding:
        window = Window("short_line", cause.person, UNANSWERED_PER_MINUTE, MINUTE)
        if (yield from context.claim(window)).full and now - state.activity.hotline_at < REPEAT_SECONDS:
            return
    due = cause.at + HOLD_SECONDS if reply_coming else now
    if state.case and in_talk(state, context):  # Only something graver interrupts a teacher.
        due = state.case.wrote_at + context.settings.relay_wait_seconds + HOLD_SECONDS
        due = now if kind is Kind.IMMINENT else due
    state.activity.hotline_at = now
    if chat.owed and now < chat.owed.due <= due:
        chat.owed.messages.append(cause.id)
        return
    name = "short_imminent" if kind is Kind.IMMINENT else "short_friend" if kind.is_friend else "short"
    chat.short_lines += 1
    text = say.in_turn(name, chat.short_lines)
    if due > now:
        chat.owed = OwedLine(id=f"short-{cause.id}", text=text, due=due, messages=[cause.id])
    else:
        chat.hotlined.append(cause.id)
    yield ShortLine(f"short-{cause.id}", kind, text, due if due > now else 0)


def carry(chats: Iterable[Chat], text: str, at: Situation, form: str) -> Steps[tuple[str, tuple[str, ...]]]:
    """The text with the number in it, and the lines that it stands for."""
    carried = []
    for chat in chats:
        owed, chat.owed = chat.owed, None
        if owed and at.cause.capabilities.audits_text:
            yield Released(owed.id)
        elif owed and at.now < owed.due:
            carried.append(owed.id)
            text = text if NUMBER in text else f"{text}\n{say(form, line=owed.text)}"
            yield Carried(owed.id)
    return text, tuple(carried)
