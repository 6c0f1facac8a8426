"""She listens for what a student cannot do, or whom they cannot go to, and offers another way."""

from typing import Literal

from owl_core.clock import MINUTE
from owl_core.contracts.levels import Kind
from owl_safety.cases import hotline, hotline_texts
from owl_safety.cases.episode import StudentState, happen
from owl_safety.cases.events import Evidence, RuledOut
from owl_safety.context import Context
from owl_safety.effects import Steps
from owl_safety.student import bursts
from owl_safety.student.ways import Help
from owl_safety.text import intents

ANSWER_SECONDS = 10 * MINUTE
"""For this long after the number, a bare "no luck" or "I daren't" is taken to be about it."""


def listen(state: StudentState, context: Context, text: str, finding: Evidence) -> Steps[None]:
    """Notices that the number has failed the student, or that some other way is closed to them."""
    chat, case, alarming = state.chat, state.case, finding.kind.level.is_crisis
    lately = context.now - state.activity.hotline_at < ANSWER_SECONDS
    in_episode = chat.knows_of_episode(context.now)
    if in_episode or alarming:
        chat.ruled_out = sorted({*chat.ruled_out, *map(Help, intents.rules_out(text))})
    # In news of a graver danger, "when they are all asleep" is a plan, and no reason not to ring.
    news = alarming and case is not None and case.is_news(finding.kind, finding.urgency, context.now)
    trouble = intents.trouble_with_number(text, just_given=lately and in_episode and not news)
    if chat.crisis_at(context.now).is_friend and not alarming and intents.tells_of_collapse(text):
        yield from _add_line(state, context, Evidence(Kind.FRIEND_NOW, "", text))
    elif trouble and (lately or in_episode or hotline.NUMBER in text):
        yield from offer_another_way(state, context, trouble)


def offer_another_way(
    state: StudentState, context: Context, trouble: Literal["failed", "cannot"]
) -> Steps[None]:
    """From now on her fixed lines name other ways. The first of them rides with her answer, if need be."""
    chat = state.chat
    if context.cause.group and not chat.knows_of_episode(context.now):
        return
    # A line that is still waiting was written before they said so. The new one takes its place.
    owed, message = chat.owed, context.cause.id
    stale = owed and context.now < owed.due and hotline.NUMBER in owed.text and message not in owed.messages
    if owed and stale and message in bursts.unanswered(chat) and message not in chat.hotlined:
        yield hotline.Release(owed.id)
        chat.owed = None
    chat.no_number = "cannot" if chat.no_number == "cannot" else trouble
    yield from tell_case(state, context)
    yield from _add_line(state, context, Evidence(chat.crisis_at(context.now), "", ""))


def tell_case(state: StudentState, context: Context) -> Steps[None]:
    """The case outlasts the chat's own memory, and chooses the words that she writes unasked."""
    if state.case and (new := state.chat.closed_ways() - set(state.case.ruled_out)):
        yield from happen(state, RuledOut(tuple(new)), context)


def notes(state: StudentState, context: Context) -> tuple[str, ...]:
    """The names of notes for the model. A group that has seen nothing of the episode gets none."""
    if context.cause.group and not state.chat.knows_of_episode(context.now):
        return ()
    closed = hotline_texts.ruled_out(state)
    number = "number_cannot" if Help.CALLS in closed else "number_failed" if Help.HOTLINE in closed else ""
    people = closed - {Help.CALLS, Help.HOTLINE} if state.chat.knows_of_episode(context.now) else ()
    return (*filter(None, [number]), *(f"not_{way}" for way in sorted(people)))


def _add_line(state: StudentState, context: Context, finding: Evidence) -> Steps[None]:
    chat, message = state.chat, context.cause.id
    if message in bursts.unanswered(chat) and not (chat.owed and message in chat.owed.messages):
        yield from hotline.owe_short_line(state, context, finding, reply_coming=True, flooding=False)
