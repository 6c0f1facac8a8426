"""A case as one QQ message, for /详情."""

from collections.abc import Iterator, Sequence

from owl_core.clock import beijing_date, beijing_time
from owl_core.text import shorten
from owl_safety.cases.desk import CaseView
from owl_safety.cases.file import Words
from owl_safety.cases.messages import account, describe, one_line
from owl_safety.lines import staff_name, staff_say
from owl_safety.settings import SafetySettings

SHOWN_FIRST, SHOWN_LAST, SHOWN_CHARS = 4, 10, 300


def outcome_names(outcomes: Sequence[str]) -> str:
    return "、".join(staff_say(f"outcome_{each}") for each in outcomes or ["none"])


def details(settings: SafetySettings, view: CaseView) -> str:
    case = view.case
    holder = staff_name(settings, case.handler) or staff_say("nobody")
    lines = [staff_say("details", **describe(case), account=account(case), holder=holder)]
    when = f"{beijing_time(case.reached_at):%m-%d %H:%M}"
    reached = staff_say("details_reached", time=when) if case.reached_at else staff_say("details_unreached")
    lines += [staff_say("details_urgency", urgency=describe(case)["urgency"], reached=reached)]
    if case.guardian:
        lines += [staff_say("details_guardian", answer=staff_say(f"guardian_{case.guardian}"))]
    lines += [staff_say("unreachable")] if case.unreachable else []
    lines += [staff_say("details_outcomes", outcomes=outcome_names(case.outcomes))] if case.outcomes else []
    lines += [staff_say("details_follow_up", date=beijing_date(case.remind_at))] if case.remind_at else []
    if not settings.words_over_qq:
        return "\n".join([*lines, staff_say("words_off")])
    said = [each for each in case.timeline() if isinstance(each, Words) and each.role != "owl"]
    gravest = max(said, key=lambda each: each.kind.gravity, default=None)
    shown = [each for each in said if each in (*said[:SHOWN_FIRST], gravest, *said[-SHOWN_LAST:])]
    erased = (case.alarmed_at or case.asked) and not case.file.of("trigger")
    lines += [*_who(view), *([staff_say("details_erased")] if erased else []), *_words(settings, said, shown)]
    return "\n".join([*lines, staff_say("details_more" if len(shown) < len(said) else "details_foot")])


def _who(view: CaseView) -> Iterator[str]:
    case, student, earlier, _ = view
    if case.file.nickname:
        yield staff_say("details_nickname", nickname=one_line(case.file.nickname))
    for name, value in student._asdict().items() if student else ():
        if value:
            yield staff_say(f"roster_{name}", value=one_line(value))
    if earlier:
        last = {"date": beijing_date(earlier[0].opened), "kind": staff_say(f"kind_{earlier[0].kind}")}
        yield staff_say(
            "details_earlier", count=len(earlier), outcomes=outcome_names(earlier[0].outcomes), **last
        )
    if case.contact:
        yield staff_say("details_contact", contact=one_line(case.contact))


def _words(settings: SafetySettings, said: list[Words], shown: list[Words]) -> Iterator[str]:
    """Each day's lines follow its date, and whatever is left out is counted."""
    day, left_out = "", 0
    for words in said:
        left_out += words.skipped + (words not in shown)
        if words not in shown:
            continue
        if left_out:
            yield staff_say("said_gap", count=left_out)
        if day != beijing_date(words.at):
            yield staff_say("said_day", date=beijing_date(words.at))
        day, left_out = beijing_date(words.at), 0
        yield staff_say(
            f"said_{words.role}",
            time=f"{beijing_time(words.at):%H:%M}",
            name=staff_name(settings, words.by),
            text=one_line(shorten(words.text, SHOWN_CHARS)),
            delivery=staff_say(f"mark_{words.delivery}") if words.delivery else "",
        )
