"""When the hotline has failed a student, or they cannot ring it, she offers another way."""

from typing import Literal

from owl_core.clock import MINUTE
from owl_safety.cases import hotline
from owl_safety.cases.episode import StudentState
from owl_safety.cases.events import Evidence
from owl_safety.context import Context
from owl_safety.effects import Steps
from owl_safety.student import bursts
from owl_safety.text import intents

ANSWER_SECONDS = 10 * MINUTE
"""For this long after the number, a bare "no luck" or "I daren't" is taken to be about it."""


def listen(state: StudentState, context: Context, text: str) -> Steps[None]:
    """Notices that the number has failed the student, or that they cannot ring it."""
    lately = context.now - state.activity.hotline_at < ANSWER_SECONDS
    in_episode = state.chat.knows_of_episode(context.now)
    trouble = intents.trouble_with_number(text, just_given=lately and in_episode)
    if trouble and (lately or in_episode or hotline.NUMBER in text):
        yield from offer_another_way(state, context, trouble)


def offer_another_way(
    state: StudentState, context: Context, trouble: Literal["failed", "cannot"]
) -> Steps[None]:
    """From now on her fixed lines name other ways. The first of them rides with her answer, if need be."""
    chat, message = state.chat, context.cause.id
    if context.cause.group and not chat.knows_of_episode(context.now):
        return
    chat.no_number = "cannot" if chat.no_number == "cannot" else trouble
    if message in bursts.unanswered(chat) and not (chat.owed and message in chat.owed.messages):
        finding = Evidence(chat.crisis_at(context.now), "", "")
        yield from hotline.owe_short_line(state, context, finding, reply_coming=True, flooding=False)
