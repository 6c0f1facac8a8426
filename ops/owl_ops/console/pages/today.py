"""Whatever needs a person, then how the system is doing."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from owl_billing.admin import WARNING_SHARE, open_ledger
from owl_core import clock
from owl_core.clock import beijing_date
from owl_core.errors import StartupError
from owl_ops.console.rendering import label, say
from owl_ops.console.request import PageRequest
from owl_ops.console.teachers import Teacher
from owl_ops.health.overview import Overview, overview
from owl_safety.admin import read_rota, turned_away_today, watched_students, week_figures

LATE_HOTLINE_SECONDS = 30
LATE_STREAM_SECONDS = 60


@dataclass(frozen=True)
class Concern:
    text: str
    urgent: bool = False


async def show(request: PageRequest) -> web.Response:
    cases, now = await request.desk.open_cases() if request.counsellor else [], clock.now()
    state, date = await overview(request.settings, request.store, cases), beijing_date(now)
    found = concerns(state, counsellor=request.counsellor)
    try:
        turns = await asyncio.to_thread(_turns, request.settings.data_dir, date)
    except StartupError as fault:
        turns = {}
        found.append(Concern(say("file_fault", fault=fault)))
    rota, safety = await read_rota(request.store), request.settings.safety
    everyone = await request.teachers()
    return request.page(
        "today",
        phones=[state for each in everyone for state in each.phones],
        untested=[each for each in everyone if not each.has_tested],
        failing=[each for each in everyone if _states(each) == {"failed"}],
        partly_failing=[each for each in everyone if _states(each) > {"failed"}],
        week=await week_figures(request.store, cases, now) if request.counsellor else None,
        state=state,
        concerns=sorted(found, key=lambda concern: not concern.urgent),
        waiting=[case for case in cases if case.needs_us],
        follow_ups=await request.desk.follow_ups() if request.counsellor else [],
        watched=len(await watched_students(request.store, now))
        if request.counsellor and safety.across_days
        else 0,
        turned_away=await turned_away_today(request.store, now),
        on_duty=rota.people(safety, now),
        gaps=rota.gaps(safety, now) if rota.shifts else None,
        turns_today=turns.get(date, 0),
        turns_this_month=sum(turns.values()),
        now=now,
    )


def concerns(state: Overview, *, counsellor: bool) -> list[Concern]:
    found = [Concern(say(f"{name}_offline"), urgent=True) for name, on in state.channels.items() if not on]
    if state.storage.redis_lost:
        found.append(Concern(say("redis_lost"), urgent=True))
    if state.oldest_hotline_seconds > LATE_HOTLINE_SECONDS:
        found.append(Concern(say("hotline_late" if counsellor else "letters_late"), urgent=True))
    if down := [label("service", name) for name, each in state.services.items() if not each.replicas]:
        found.append(Concern(say("services_down", names="、".join(down)), urgent=True))
    faults = sorted(
        {fault for each in state.services.values() for fault in each.faults} - set(state.channels)
    )
    found += [Concern(say("check_fails", what=label("check", fault)), urgent=True) for fault in faults]
    if any(stream.lag_seconds > LATE_STREAM_SECONDS for stream in state.streams.values()):
        found.append(Concern(say("backlog")))
    for period, spent, budget in (
        ("day", state.spent_today_cny, state.daily_budget_cny),
        ("month", state.spent_this_month_cny, state.monthly_budget_cny),
    ):
        if budget and spent >= budget * WARNING_SHARE:
            line = "budget_spent" if spent >= budget else "budget_low"
            found.append(Concern(say(line, period=label("period", period)), urgent=spent >= budget))
    found += [Concern(say(name)) for name in state.missing]
    if state.dead_letters:
        found.append(Concern(say("dead_letters", count=state.dead_letters)))
    return found + [Concern(say("file_broken", fault=fault)) for fault in state.broken_files]


def _states(teacher: Teacher) -> set[str]:
    return {each.state for each in teacher.phones}


def _turns(data_dir: Path, date: str) -> dict[str, int]:
    with open_ledger(data_dir) as ledger:
        return {day: each.turns for day, each in ledger.turns(date[:7]).items()}
