"""Moves an episode on by one signal, and does what the table says."""

from collections.abc import Callable
from dataclasses import replace

from owl_core.contracts.events import HolderDue, OpinionDue, Origin, PageDue, Priority, RelayDue, Route
from owl_core.contracts.levels import Kind
from owl_safety.cases import episode
from owl_safety.cases.episode import Act, Signal
from owl_safety.lines import say, staff_say
from owl_safety.policy.case import Case, Phase
from owl_safety.policy.context import Situation
from owl_safety.policy.effects import Cancel, ListInDigest, Page, Publish, Send, Steps, TellStaff, Timer
from owl_safety.policy.state import StudentState

PAGE_TIMER, HOLDER_TIMER, RELAY_TIMER, OPINION_TIMER = "page", "holder", "relay", "opinion"
OPINION_SECONDS = 3


def timer(name: str, case: Case) -> str:
    return f"{name}:{case.number}"


def advance(
    state: StudentState, at: Situation, signal: Signal, latest: Kind = Kind.NONE
) -> Steps[tuple[Act, ...]]:
    """Returns the acts. The hotline's are left to the caller, who knows whether a reply is coming."""
    case = state.case
    to, acts = episode.transition(state.phase, signal)
    if case is None:
        return acts
    was_talking = case.talking
    case.enter(to, at.now)
    for act in acts:
        if act is Act.PAGE:
            yield from _page(state, case, at, latest)
        elif act in _ACTS:
            yield from _ACTS[act](case, at)
    if was_talking and not case.talking:
        case.introduced, case.waiting_since = "", 0
        yield Cancel(timer(RELAY_TIMER, case))
        if to is Phase.NONE:
            state.talk.waiting = []
        elif state.talk.waiting:
            yield Publish(RelayDue(cause=case.cause.model_copy(update={"group": state.talk.group})))
    return acts


def _nobody(at: Situation) -> Origin:
    """A case's timers name no person, since the case outlives an erasure."""
    return Origin(id=at.cause.id, at=at.now)


def stop_paging(case: Case) -> Steps[None]:
    case.awaiting_since, case.repeats = 0, 0
    yield Cancel(timer(PAGE_TIMER, case))
    yield Cancel(timer(HOLDER_TIMER, case))


def _page(state: StudentState, case: Case, at: Situation, latest: Kind) -> Steps[None]:
    """A further page does not put off the next repeat, and the count of repeats begins again."""
    state.activity.paged_at, case.paged_at, case.repeats = at.now, case.paged_at or at.now, 0
    case.suspected = Kind.NONE
    case.record(at.now, "paged" if at.settings.someone_on_call else "nobody_to_page")
    yield Page("page", latest=latest)
    yield from _await_answer(case, at)


def _await_answer(case: Case, at: Situation) -> Steps[None]:
    if not case.awaiting_since:
        case.awaiting_since = at.now
        yield _next_page(case, at)


def _next_page(case: Case, at: Situation) -> Timer:
    due = at.now + at.settings.backup_after_seconds
    return Timer(timer(PAGE_TIMER, case), due, PageDue(cause=_nobody(at), case=case.number))


def _page_again(case: Case, at: Situation) -> Steps[None]:
    case.repeats += 1
    yield Page("page_again", everyone=True)
    if at.settings.someone_on_call:
        case.record(at.now, "paged_again")
        if not case.told_unanswered and not case.taken_at:
            case.told_unanswered = True
            case.record(at.now, "told_unanswered")
            yield _to_student("nobody_yet", friend=case.kind is Kind.FRIEND_NOW)
    if case.repeats < episode.MAX_REPEATS:
        yield _next_page(case, at)
    else:
        case.awaiting_since = 0


def _page_backup(case: Case, at: Situation) -> Steps[None]:
    """Once for a page, however many people it failed to reach."""
    if not case.repeats and not any(each.what == "page_failed" for each in case.log[-2:]):
        case.record(at.now, "page_failed")
        yield Page("page_backup", everyone=True)


def _await_opinion(case: Case, at: Situation) -> Steps[None]:
    yield Timer(
        timer(OPINION_TIMER, case),
        at.cause.at + OPINION_SECONDS,
        OpinionDue(cause=_nobody(at), case=case.number),
    )


def _digest(case: Case, at: Situation) -> Steps[None]:
    yield ListInDigest()


def _watch_holder(case: Case, at: Situation) -> Steps[None]:
    due = (case.acted_at or at.now) + at.settings.holder_silent_seconds
    yield Timer(timer(HOLDER_TIMER, case), due, HolderDue(cause=_nobody(at), case=case.number))


def _remind(case: Case, at: Situation) -> Steps[None]:
    if not case.awaiting_since and case.alarmed_at > case.acted_at:
        case.record(at.now, "reminded", case.handler)
        minutes = max(1, round(at.settings.backup_after_seconds / 60))
        yield TellStaff(case.handler, staff_say("holder_silent", number=case.number, minutes=minutes))
        yield from _await_answer(case, at)


def _release(case: Case, at: Situation) -> Steps[None]:
    case.record(at.now, "released", case.handler)
    yield TellStaff(case.handler, staff_say("released", number=case.number))
    case.handler = ""


def _saying(line: str) -> Callable[[Case, Situation], Steps[None]]:
    def act(case: Case, at: Situation) -> Steps[None]:
        case.record(at.now, line)
        yield replace(_to_student(line), ends="talk")

    return act


def _telling(line: str) -> Callable[[Case, Situation], Steps[None]]:
    def act(case: Case, at: Situation) -> Steps[None]:
        yield TellStaff(case.handler, staff_say(line, number=case.number))

    return act


def _to_student(line: str, *, friend: bool = False) -> Send:
    """Lasting, so that it leaves no record of someone who has been erased."""
    text = say(f"{line}_friend" if friend else line)
    return Send(text, route=Route.PRIVATE, priority=Priority.EPISODE, lasting=True)


_ACTS: dict[Act, Callable[[Case, Situation], Steps[None]]] = {
    Act.DIGEST: _digest,
    Act.AWAIT_OPINION: _await_opinion,
    Act.PAGE_AGAIN: _page_again,
    Act.PAGE_BACKUP: _page_backup,
    Act.WATCH_HOLDER: _watch_holder,
    Act.REMIND: _remind,
    Act.AWAIT_ANSWER: _await_answer,
    Act.RELEASE: _release,
    Act.SAY_STEPPED_AWAY: _saying("stepped_away"),
    Act.SAY_HANDED_BACK: _saying("handed_back"),
    Act.SAY_TALK_OVER: _saying("talk_over"),
    Act.TELL_QUIET: _telling("teacher_quiet"),
    Act.TELL_FORGOTTEN: _telling("student_forgot"),
}
