"""A person's view of what is kept: /记忆, dropping one fact, and /导出."""

import itertools
from typing import NamedTuple

from owl_core.contracts.events import Listed
from owl_core.contracts.payloads import Listing, ListingLine, listing_key
from owl_memory.facts.slots import RULES, passed, shown
from owl_memory.history.conversation import Conversation
from owl_memory.lines import say
from owl_memory.storage import conversations
from owl_memory.turns.session import Session

MAX_EXPORT_CHARS = 15_000
"""About ten messages. Many more in a row can get the account restricted by QQ."""


class _Known(NamedTuple):
    """A fact or a worry, as /记忆 shows it."""

    label: str
    date: str
    text: str
    by_model: bool


def list_facts(session: Session) -> None:
    if facts := _fact_lines(session):
        _answer(session, [_fixed("facts_head"), *facts, _fixed("facts_foot")])
    else:
        _answer(session, [_fixed("no_facts", hours=f"{session.settings.history_hours:g}")])


def drop_fact(session: Session, number: int) -> None:
    """The fact also leaves old notes and the summary, and is not read again from what was already said."""
    known, chat = _known(session), session.chat
    name = dict(enumerate(chat.listed or known, 1)).get(number, "")
    if name not in known:
        _answer(session, [_fixed("no_such_fact", number=number)])
        return
    if name in RULES:
        session.facts.refuse(name, session.now)
    session.worries.kept = [worry for worry in session.worries.kept if worry.name != name]
    chat.drop_notes()
    chat.summary, chat.jobs = "", {}
    for past in chat.history:
        past.read = True
    _answer(
        session, [_fixed("dropped", label=RULES[name].label) if name in RULES else _fixed("dropped_worry")]
    )


async def export(session: Session) -> None:
    kept = [
        line
        for chat in await conversations(session.tx.store, session.cause.person)
        for line in _transcript(chat)
    ]
    sizes = itertools.accumulate(len(line.text) for line in kept)
    fitting = [line for line, size in zip(kept, sizes, strict=True) if size <= MAX_EXPORT_CHARS]
    foot = _fixed("export_foot" if len(fitting) == len(kept) else "export_cut")
    _answer(
        session,
        [_fixed("export_head"), *_fact_lines(session), *(fitting or [_fixed("export_empty")]), foot],
        export=True,
    )


def _transcript(chat: Conversation) -> list[ListingLine]:
    if not chat.history and not chat.summary:
        return []
    lines = [_fixed("export_group", group=chat.group) if chat.group else _fixed("export_private")]
    if chat.summary:
        lines.append(ListingLine(label=say("export_summary"), text=chat.summary, ungated=True))
    for past in chat.history:
        lines += [ListingLine(label=say("export_student"), text=words.text) for words in past.words]
        lines.append(ListingLine(label=say("export_reply"), text=past.reply))
    return lines


def _known(session: Session) -> dict[str, _Known]:
    facts = {
        name: _Known(
            RULES[name].label, slot.date + passed(name, slot, session.now), shown(slot), by_model=True
        )
        for name, slot in session.facts.known(session.now)
    }
    return facts | {
        worry.name: _Known(say("worry"), worry.date + worry.passed(session.now), worry.text, worry.by_model)
        for worry in session.worries.kept
    }


def _fact_lines(session: Session) -> list[ListingLine]:
    known = _known(session)
    session.chat.listed = list(known)
    return [
        ListingLine(
            label=say("fact_label", number=number, label=each.label, date=each.date),
            text=each.text,
            ungated=each.by_model,
        )
        for number, each in enumerate(known.values(), 1)
    ]


def _fixed(line: str, **facts: object) -> ListingLine:
    return ListingLine(text=say(line, **facts))


def _answer(session: Session, lines: list[ListingLine], *, export: bool = False) -> None:
    session.tx.put(listing_key(session.cause), Listing(account=session.chat.account, lines=tuple(lines)))
    session.tx.publish(Listed(cause=session.cause, export=export))
