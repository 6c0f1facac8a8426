"""What the people on call can do with cases from a private chat."""

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import date

from owl_core.clock import MINUTE, beijing_date, beijing_time
from owl_core.contracts.channels import Address, BadAccount
from owl_core.contracts.payloads import Fragment
from owl_core.store import Transaction
from owl_core.text import fold, narrow, shorten
from owl_safety.cases import duty, history, paging, records, roster, talk
from owl_safety.cases.timeline import Entry, timeline
from owl_safety.inbound import commands
from owl_safety.lines import staff_name, staff_say
from owl_safety.policy.case import DENIAL, Case, CaseOutcome
from owl_safety.settings import SafetySettings
from owl_safety.staff.actions import MAX_TEXT_CHARS, AlreadyOpen, BadText, CaseActions, HeldByAnother

SHOWN_FIRST, SHOWN_LAST, SHOWN_CHARS = 4, 10, 300
LOOKING_SECONDS = 30 * MINUTE
_NUMBER_AND_TEXT = re.compile(r"#?(\d+)[\s:：,，]*(.*)", re.DOTALL)
_DATE = re.compile(r"(?:(\d{4})[-/.年])?(\d{1,2})[-/.月](\d{1,2})[日号]?\W*$")
_RELAYED = re.compile(re.escape(talk.header("0")).replace("0", r"(\d+)"))


@dataclass(frozen=True)
class Request:
    tx: Transaction
    settings: SafetySettings
    sender: Address


async def answer(request: Request, message: Fragment) -> str | None:
    """None when the message has nothing to do with a case. "" when the answer follows by itself."""
    quoted = next((aside.text for aside in message.asides if aside.kind == "quote_bot"), "")
    try:
        if found := commands.split(message.text, _SPELLINGS):
            if found[0] == "write" and message.pictures:
                return staff_say("words_only")
            return await _obey(request, *found)
        if commands.parse(message.text):
            return None
        if (relayed := _RELAYED.match(quoted)) and not message.text.startswith(("/", "／")):
            if message.pictures or not message.typed:
                return staff_say("words_only")
            return await _write(_actions(request, relayed[1]), message.text)
    except records.NoSuchCase as missing:
        return staff_say("no_such_case", number=missing)
    except BadText:
        return staff_say("too_long", limit=MAX_TEXT_CHARS)
    cases = await records.open_cases(request.tx.store)
    held = [case.number for case in cases if _is_busy_with(request.sender.signature, case)]
    if held or quoted.startswith(staff_say("mark")):
        return staff_say("hint", number=held[0] if len(held) == 1 else staff_say("any_number"))
    return None


def _is_busy_with(teacher: str, case: Case) -> bool:
    looked = (each.at for each in case.log if (each.what, each.by) == ("looked", teacher))
    return case.holder == teacher or time.time() - max(looked, default=0) < LOOKING_SECONDS


def _actions(request: Request, number: str) -> CaseActions:
    return CaseActions(request.tx, request.settings, request.sender.signature, narrow(number))


async def _obey(request: Request, verb: str, rest: str) -> str:
    if verb == "list":
        return paging.listing(await records.open_cases(request.tx.store)) or staff_say("no_cases")
    if verb in ("on", "off"):
        now_on = await duty.change(request.tx, request.settings, request.sender, time.time(), on=verb == "on")
        names = "、".join(staff_name(request.settings, each.signature) for each in now_on)
        return staff_say(f"duty_{verb}") + staff_say("duty_now" if names else "duty_nobody", names=names)
    found = _NUMBER_AND_TEXT.fullmatch(rest)
    if not found or (verb in ("note", "write", "transfer") and not found[2]):
        return staff_say("case_usage")
    actions = _actions(request, found[1])
    try:
        return await _ON_A_CASE[verb](actions, found[2])
    except HeldByAnother as held:
        return staff_say("held", number=actions.number, name=staff_name(request.settings, held.holder))


async def _show(actions: CaseActions, _: str) -> str:
    case, file = await actions.view()
    if case.state != "closed":
        await actions.look()
    settings = actions.settings
    holder = staff_name(settings, case.holder) if case.holder else staff_say("nobody")
    lines = [staff_say("details", **paging.describe(case), account=paging.account(case), holder=holder)]
    lines += [staff_say("unreachable")] if case.unreachable else []
    if not settings.words_over_qq:
        return "\n".join([*lines, staff_say("words_off")])
    lines += [staff_say("details_nickname", nickname=talk.plain(file.nickname))] if file.nickname else []
    if student := (await roster.find(actions.tx.store, [case.account]))[0]:
        lines += [
            staff_say(f"roster_{name}", value=talk.plain(value))
            for name, value in student._asdict().items()
            if value
        ]
    if earlier := [
        each
        for each in await history.read(actions.tx.store, case.person, time.time())
        if each.number != case.number
    ]:
        last = {"date": beijing_date(earlier[0].opened), "kind": staff_say(f"kind_{earlier[0].kind}")}
        lines.append(
            staff_say("details_earlier", count=len(earlier), outcomes=_named(earlier[0].outcomes), **last)
        )
    if case.contact:
        lines.append(staff_say("details_contact", contact=talk.plain(case.contact)))
    said = [each for each in timeline(case, file) if each.role not in ("event", "owl")]
    gravest = max(said, key=lambda each: each.kind.gravity, default=None)
    shown = [each for each in said if each in (*said[:SHOWN_FIRST], gravest, *said[-SHOWN_LAST:])]
    lines += [_line(settings, each) for each in shown] or [staff_say("details_erased")]
    lines.append(staff_say("details_more" if len(shown) < len(said) else "details_foot", number=case.number))
    paging.show_words(actions.tx, actions.by, case, "\n".join(lines))
    return ""


def _line(settings: SafetySettings, entry: Entry) -> str:
    role = "denial" if entry.reason == DENIAL else entry.role
    return staff_say(
        f"said_{role}",
        time=f"{beijing_time(entry.at):%H:%M}",
        name=staff_name(settings, entry.by),
        text=" ".join(talk.plain(shorten(entry.text, SHOWN_CHARS)).split()),
        delivery=staff_say(f"mark_{entry.delivery}") if entry.delivery else "",
    )


async def _take(actions: CaseActions, rest: str) -> str:
    await actions.take(over=fold(rest) in ("确认", "確認", "confirm"))
    return staff_say("acknowledged", number=actions.number)


async def _note(actions: CaseActions, text: str) -> str:
    await actions.note(text)
    return staff_say("noted", number=actions.number)


async def _write(actions: CaseActions, text: str) -> str:
    holder = (await actions.write(text)).holder
    if holder == actions.by:
        return ""
    return staff_say("written_as_guest", number=actions.number, name=staff_name(actions.settings, holder))


async def _hand_back(actions: CaseActions, _: str) -> str:
    await actions.hand_back()
    return staff_say("handed_back", number=actions.number)


async def _transfer(actions: CaseActions, account: str) -> str:
    named = [who for who, name in actions.settings.staff_names.items() if name == account]
    staff = [each for each in actions.settings.staff("on_call", "backup") if each.account in named]
    try:
        to = staff[0] if len(staff) == 1 else Address.parse(account)
    except BadAccount:
        return staff_say("case_usage")
    if to not in actions.settings.staff("on_call", "backup"):
        return staff_say("not_staff", account=to.account)
    await actions.transfer(to.signature)
    return staff_say("transferred", number=actions.number, name=staff_name(actions.settings, to.signature))


async def _close(actions: CaseActions, text: str) -> str:
    """A date at the end is for a reminder. Words that are not the names of outcomes are kept as a note."""
    words = [word.removeprefix("已") for word in re.findall(r"\w+", _DATE.sub("", fold(text)))]
    named = [_OUTCOMES[word] for word in words if word in _OUTCOMES]
    note, before = (
        "" if len(named) == len(words) else text,
        (await records.load_open(actions.tx, actions.number))[0],
    )
    try:
        case = await actions.close(named, note, remind_on=_day(fold(text)))
    except BadText:
        raise
    except ValueError:
        return staff_say("bad_date")
    lines = {
        "closed_with" if named else "closed": True,
        "closed_note": note,
        "will_remind": case.remind_at,
        "closed_unread": before.holder and before.needs_us,
        "duty_to_report": case.owes_a_report,
    }
    facts = {"number": case.number, "outcomes": _named(case.outcomes), "date": beijing_date(case.remind_at)}
    return "\n".join(staff_say(line, **facts) for line, applies in lines.items() if applies)


def _day(text: str) -> date | None:
    """Without a year, the next such day."""
    if not (found := _DATE.search(text)):
        return None
    today, month, day = beijing_time(time.time()).date(), int(found[2]), int(found[3])
    return date(int(found[1] or today.year + ((month, day) < (today.month, today.day))), month, day)


async def _reopen(actions: CaseActions, _: str) -> str:
    try:
        await actions.reopen()
    except AlreadyOpen as other:
        return staff_say("already_open", number=other.number)
    return staff_say("acknowledged", number=actions.number)


def _named(outcomes: Sequence[str]) -> str:
    return "、".join(staff_say(f"outcome_{each}") for each in outcomes or ["none"])


async def _false_alarm(actions: CaseActions, text: str) -> str:
    return await _close(actions, f"{staff_say('outcome_false_alarm')} {text}".strip())


_OUTCOMES = {
    name: outcome
    for outcome in CaseOutcome
    for name in (outcome, staff_say(f"outcome_{outcome}").removeprefix("已"))
} | {"告知家长": CaseOutcome.GUARDIAN_TOLD}
_ON_A_CASE: dict[str, Callable[[CaseActions, str], Awaitable[str]]] = {
    "show": _show,
    "take": _take,
    "note": _note,
    "write": _write,
    "hand_back": _hand_back,
    "transfer": _transfer,
    "close": _close,
    "false_alarm": _false_alarm,
    "reopen": _reopen,
}
_SPELLINGS = {
    spelling: verb
    for verb, spellings in {
        "list": ("个案", "cases"),
        "show": ("详情", "show", "details"),
        "take": ("接手", "ack"),
        "note": ("备注", "note"),
        "write": ("回复", "reply"),
        "hand_back": ("交还", "handback", "release"),
        "transfer": ("转交", "transfer"),
        "close": ("结案", "close"),
        "false_alarm": ("误报", "falsealarm", "false"),
        "reopen": ("重开", "reopen"),
        "on": ("值班", "onduty"),
        "off": ("下班", "offduty"),
    }.items()
    for spelling in spellings
}
