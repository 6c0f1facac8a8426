"""A person's view of what is kept: /记忆, dropping one fact, and /导出."""

from owl_core.events import Listed
from owl_core.payloads import Listing, ListingLine, listing_key
from owl_core.spend import beijing_date
from owl_memory.conversation import Conversation
from owl_memory.facts import RULES, Facts, shown
from owl_memory.lines import say
from owl_memory.sitting import Sitting
from owl_memory.storage import conversations


def list_facts(sitting: Sitting) -> None:
    if facts := _fact_lines(sitting.facts, sitting.now):
        _answer(sitting, [_fixed("facts_head"), *facts, _fixed("facts_foot")])
    else:
        _answer(sitting, [_fixed("no_facts", hours=f"{sitting.settings.history_hours:g}")])


def drop_fact(sitting: Sitting, number: int) -> None:
    """The fact also leaves old notes and the summary, and is not read again from what was already said."""
    known, chat = sitting.facts.known(sitting.now), sitting.chat
    if not 1 <= number <= len(known):
        _answer(sitting, [_fixed("no_such_fact", number=number)])
        return
    name = known[number - 1][0]
    sitting.facts.refuse(name, sitting.now)
    chat.drop_notes()
    chat.summary, chat.jobs = "", {}
    for past in chat.history:
        past.read = True
    _answer(sitting, [_fixed("dropped", label=RULES[name].label)])


async def export(sitting: Sitting) -> None:
    kept = [
        line
        for chat in await conversations(sitting.tx.store, sitting.cause.person)
        for line in _transcript(chat)
    ]
    facts = _fact_lines(sitting.facts, sitting.now)
    _answer(
        sitting, [_fixed("export_head"), *facts, *(kept or [_fixed("export_empty")]), _fixed("export_foot")]
    )


def _transcript(chat: Conversation) -> list[ListingLine]:
    if not chat.history:
        return []
    lines = [_fixed("export_group", group=chat.group) if chat.group else _fixed("export_private")]
    if chat.summary:
        lines.append(ListingLine(label=say("export_summary"), text=chat.summary, ungated=True))
    for past in chat.history:
        lines += [ListingLine(label=say("export_student"), text=words.text) for words in past.words]
        lines.append(ListingLine(label=say("export_reply"), text=past.reply))
    return lines


def _fact_lines(facts: Facts, now: float) -> list[ListingLine]:
    return [
        ListingLine(
            label=say("fact_label", number=number, label=RULES[name].label, date=beijing_date(slot.at)),
            text=shown(slot),
            ungated=True,
        )
        for number, (name, slot) in enumerate(facts.known(now), 1)
    ]


def _fixed(line: str, **facts: object) -> ListingLine:
    return ListingLine(text=say(line, **facts))


def _answer(sitting: Sitting, lines: list[ListingLine]) -> None:
    sitting.tx.put(listing_key(sitting.cause), Listing(account=sitting.chat.account, lines=tuple(lines)))
    sitting.tx.publish(Listed(cause=sitting.cause))
