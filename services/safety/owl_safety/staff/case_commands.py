"""What the people on call can do with cases from a private chat."""

import re
from collections.abc import Awaitable, Callable, Mapping
from datetime import date

from owl_core import clock
from owl_core.clock import MINUTE, beijing_date, beijing_time
from owl_core.contracts.channels import Address, BadAccount
from owl_core.contracts.payloads import Fragment
from owl_core.store import Transaction
from owl_core.text import fold, narrow
from owl_safety.cases import rota
from owl_safety.cases.case import Case, CaseOutcome, Guardian, Reader
from owl_safety.cases.desk import CaseView, Desk
from owl_safety.cases.events import BadDate, BadText, HeldByAnother, IsClosed, IsOpen, NoSuchCase, Unfinished
from owl_safety.cases.file import MAX_TEXT_CHARS
from owl_safety.cases.messages import address_of, listing, relay_header, show_words
from owl_safety.inbound import commands
from owl_safety.lines import staff_name, staff_say
from owl_safety.settings import SafetySettings
from owl_safety.staff import page_answers
from owl_safety.staff.details import details, outcome_names

MAX_HINTED = 5
LOOKING_SECONDS = 30 * MINUTE
"""For this long after /详情, what a teacher writes to her is taken to be about that student."""
_NUMBER_AND_TEXT = re.compile(r"#?(\d+)[\s:：,，]*(.*)", re.DOTALL)
_FURTHER_NUMBER = re.compile(r"[\s,，、;；和]*#?(\d{6})(?!\d)[\s:：,，]*")
_DATE = re.compile(r"(?:(\d{4})[-/.年])?(\d{1,2})[-/.月](\d{1,2})[日号]?")
_RELAYED = re.compile(re.escape(relay_header("0")).replace("0", r"(\d+)"))


async def answer(tx: Transaction, settings: SafetySettings, sender: Address, message: Fragment) -> str | None:
    """None when the message has nothing to do with a case. "" when the answer follows by itself."""
    desk = Desk(tx.store, settings, sender.signature, tx)
    quoted = next((aside.text for aside in message.asides if aside.kind == "quote_bot"), "")
    if found := commands.split(message.text, _SPELLINGS):
        if found[0] == "write" and message.pictures:
            return staff_say("words_only")
        return await _obey(tx, desk, sender, *found, quoted)
    if commands.parse(message.text):
        return None
    if (relayed := _RELAYED.match(quoted)) and not message.text.startswith(("/", "／")):
        if message.pictures or not message.typed:
            return staff_say("words_only")
        return await _on_a_case(desk, "write", relayed[1], message.text)
    cases = await desk.open_cases()
    held = [case.number for case in cases if _is_busy_with(desk.by, case)]
    named = page_answers.quoted_numbers(quoted, cases) if quoted.startswith(staff_say("mark")) else None
    untaken = [
        case.number for case in cases if _awaits(desk.by, case) and case.number in (named or [case.number])
    ]
    if untaken and (named or page_answers.only_acknowledges(message.text)):
        return staff_say("hint_take", numbers="、".join(untaken[:MAX_HINTED]), number=untaken[0])
    if held or named is not None:
        return staff_say("hint", number=held[0] if len(held) == 1 else staff_say("any_number"))
    return None


def _awaits(teacher: str, case: Case) -> bool:
    """It waits for anyone to take it, or for this teacher to show that they are still there."""
    return case.state == "open" or (case.holder == teacher and bool(case.awaiting_since))


def _is_busy_with(teacher: str, case: Case) -> bool:
    return (
        case.holder == teacher
        or clock.now() - case.readers.get(teacher, Reader()).looked_at < LOOKING_SECONDS
    )


async def _obey(tx: Transaction, desk: Desk, sender: Address, verb: str, rest: str, quoted: str) -> str:
    if verb == "list":
        return listing(await desk.open_cases()) or staff_say("no_cases")
    if verb in ("on", "off"):
        now_on = await rota.change(tx, desk.settings, sender, clock.now(), on=verb == "on")
        names = "、".join(staff_name(desk.settings, each.signature) for each in now_on)
        return staff_say(f"duty_{verb}") + staff_say("duty_now" if names else "duty_nobody", names=names)
    if found := _NUMBER_AND_TEXT.fullmatch(rest):
        numbers, rest = [narrow(found[1])], found[2]
    elif len(numbers := page_answers.quoted_numbers(quoted, await desk.open_cases())) > 1:
        return staff_say("which_case", numbers=" ".join(numbers))
    while verb == "false_alarm" and (further := _FURTHER_NUMBER.match(rest)):
        numbers, rest = [*numbers, narrow(further[1])], rest[further.end() :]
    if not numbers or (verb in ("note", "write", "transfer", "remind") and not rest):
        return staff_say("case_usage")
    if len(numbers := list(dict.fromkeys(numbers))) == 1:
        return await _on_a_case(desk, verb, numbers[0], rest)
    return "\n".join([await _one_of_several(desk, number, rest) for number in numbers])


async def _one_of_several(desk: Desk, number: str, text: str) -> str:
    """Each false alarm is closed by itself, so one that is refused holds up no other."""
    return await _on_a_case(desk, "false_alarm", number, text) or staff_say("close_waits", number=number)


async def _on_a_case(desk: Desk, verb: str, number: str, text: str) -> str:
    try:
        return await _ON_A_CASE[verb](desk, number, text)
    except IsClosed:
        return staff_say("is_closed", number=number)
    except NoSuchCase:
        return staff_say("no_such_case", number=number)
    except IsOpen as other:
        return staff_say("already_open", number=other.number)
    except HeldByAnother as held:
        return staff_say("held", number=number, name=staff_name(desk.settings, held.holder))
    except BadText:
        return staff_say("too_long", limit=MAX_TEXT_CHARS)
    except BadDate:
        return staff_say("bad_date")


async def _show(desk: Desk, number: str, _: str) -> str:
    return _with_words(desk, await desk.look(number))


def _with_words(desk: Desk, view: CaseView, ending: str = "") -> str:
    """An answer that holds a student's words is sent as theirs, and not as the command's own answer."""
    text = f"{details(desk.settings, view)}\n\n{ending}".strip()
    if not (desk.settings.words_over_qq and desk.tx and (teacher := address_of(desk.by))):
        return text
    show_words(desk.tx, teacher, view.case.person, text)
    return ""


async def _take(desk: Desk, number: str, rest: str) -> str:
    case = await desk.take(number, over=fold(rest) in ("确认", "確認", "confirm"))
    minutes = str(max(1, round(desk.settings.check_in_seconds / MINUTE)))
    return _lines({"acknowledged": True, "only_paused": case.ringing}, number=number, minutes=minutes)


async def _reached(desk: Desk, number: str, text: str) -> str:
    case = await desk.reached(number, text)
    return _lines(
        {"reached": True, "closed_note": text, "ask_guardian": case.asks_about_guardian}, number=number
    )


async def _guardian(desk: Desk, number: str, text: str) -> str:
    """Only a listed answer is recorded, since a guess at free text could record the opposite."""
    word, note = [*re.split(r"[\s:：,，。]+", text, maxsplit=1), ""][:2]
    if not (said := _GUARDIAN.get(fold(word))) or (said is Guardian.OTHER and not note):
        await desk.view(number)
        return staff_say("ask_guardian", number=number)
    await desk.guardian(number, said, note)
    return staff_say("noted_guardian", number=number, answer=staff_say(f"guardian_{said}"))


async def _note(desk: Desk, number: str, text: str) -> str:
    await desk.note(number, text)
    return staff_say("noted", number=number)


async def _write(desk: Desk, number: str, text: str) -> str:
    if (holder := (await desk.write(number, text)).holder) == desk.by:
        return ""
    return staff_say("written_as_guest", number=number, name=staff_name(desk.settings, holder))


async def _hand_back(desk: Desk, number: str, _: str) -> str:
    await desk.hand_back(number)
    return staff_say("handed_back", number=number)


async def _transfer(desk: Desk, number: str, account: str) -> str:
    staff = desk.settings.staff("on_call", "backup")
    named = [each for each in staff if desk.settings.staff_names.get(each.account) == account]
    try:
        to = named[0] if len(named) == 1 else Address.parse(account)
    except BadAccount:
        return staff_say("case_usage")
    if to not in staff:
        return staff_say("not_staff", account=to.account)
    await desk.transfer(number, to.signature)
    return staff_say("transferred", number=number, name=staff_name(desk.settings, to.signature))


async def _close(desk: Desk, number: str, text: str) -> str:
    """Words other than outcomes are kept as a note. A date is for a reminder, unless it is inside a note."""
    plain = re.sub(r"(?:回访|提醒我?|\W)+$", "", fold(text))
    words = [word.removeprefix("已") for word in re.findall(r"\w+", _DATE.sub(" ", plain))]
    named, dates = [_OUTCOMES[word] for word in words if word in _OUTCOMES], list(_DATE.finditer(plain))
    note, before = "" if len(named) == len(words) else text, (await desk.view(number)).case
    day = _day(dates[-1]) if dates and (not note or dates[-1].end() == len(plain)) else None
    try:
        case = await desk.close(number, named, note, remind_on=day)
    except Unfinished as why:
        reasons = {
            "close_talking": why.talker,
            "close_unseen": why.unseen_after is not None,
            "close_unreached": why.unreached,
            "close_guardian": why.guardian,
            "close_again": True,
        }
        answer = staff_say(f"guardian_{why.guardian}") if why.guardian else ""
        warning = _lines(reasons, number=number, name=staff_name(desk.settings, why.talker), answer=answer)
        return _with_words(desk, await desk.look(number, why.warning), warning)
    lines = {
        "closed_with" if case.outcomes else "closed": True,
        "closed_note": note,
        "will_remind": case.remind_at,
        "no_reminder": dates and not day,
        "closed_unread": before.holder and before.needs_us,
        "duty_to_report": case.owes_a_report,
        "ask_guardian": case.asks_about_guardian,
    }
    return _lines(
        lines, number=number, outcomes=outcome_names(case.outcomes), date=beijing_date(case.remind_at)
    )


def _lines(wanted: Mapping[str, object], **facts: str) -> str:
    return "\n".join(staff_say(line, **facts) for line, applies in wanted.items() if applies)


def _day(found: re.Match[str]) -> date:
    """Without a year, the next such day."""
    today, month, day = beijing_time(clock.now()).date(), int(found[2]), int(found[3])
    try:
        return date(int(found[1] or today.year + ((month, day) < (today.month, today.day))), month, day)
    except ValueError:
        raise BadDate from None


async def _false_alarm(desk: Desk, number: str, text: str) -> str:
    return await _close(desk, number, f"{staff_say('outcome_false_alarm')} {text}".strip())


async def _reopen(desk: Desk, number: str, _: str) -> str:
    await desk.reopen(number)
    return staff_say("reopened", number=number)


async def _remind(desk: Desk, number: str, text: str) -> str:
    if not (found := _DATE.fullmatch(fold(text).rstrip("。."))):
        raise BadDate
    day = _day(found)
    await desk.remind_on(number, day)
    return staff_say("will_remind", date=day)


async def _followed_up(desk: Desk, number: str, text: str) -> str:
    noted = await desk.followed_up(number, text)
    return _lines({"followed_up": True, "closed_note" if noted else "note_not_kept": text}, number=number)


_OUTCOMES = {
    name: outcome
    for outcome in CaseOutcome
    for name in (outcome, staff_say(f"outcome_{outcome}").removeprefix("已"))
} | {"告知家长": CaseOutcome.GUARDIAN_TOLD}
_GUARDIAN = {
    spelling: answer
    for answer, spellings in {
        Guardian.TOLD: ("已告知", "告知了", "已通知", "已联系"),
        Guardian.NO_ANSWER: ("联系不上", "没联系上"),
        Guardian.UNSAFE: ("不安全",),
        Guardian.NOT_NEEDED: ("不需要", "不用"),
        Guardian.OTHER: ("其他", "未告知", "没告知"),
    }.items()
    for spelling in (answer.value, *spellings)
}
_ON_A_CASE: dict[str, Callable[[Desk, str, str], Awaitable[str]]] = {
    "show": _show,
    "take": _take,
    "reached": _reached,
    "guardian": _guardian,
    "note": _note,
    "write": _write,
    "hand_back": _hand_back,
    "transfer": _transfer,
    "close": _close,
    "false_alarm": _false_alarm,
    "reopen": _reopen,
    "remind": _remind,
    "followed_up": _followed_up,
}
_SPELLINGS = {
    spelling: verb
    for verb, spellings in {
        "list": ("个案", "cases"),
        "show": ("详情", "show", "details"),
        "take": ("接手", "ack"),
        "reached": ("已联系", "已聯繫", "已联络", "reached", "contacted"),
        "guardian": ("监护人", "家长", "guardian"),
        "note": ("备注", "note"),
        "write": ("回复", "reply"),
        "hand_back": ("交还", "handback", "release"),
        "transfer": ("转交", "transfer"),
        "close": ("结案", "close"),
        "false_alarm": ("误报", "falsealarm", "false"),
        "reopen": ("重开", "reopen"),
        "remind": ("回访", "followup"),
        "followed_up": ("已回访", "followedup"),
        "on": ("值班", "onduty"),
        "off": ("下班", "offduty"),
    }.items()
    for spelling in spellings
}
