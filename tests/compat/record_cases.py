"""Run inside f05c328 by make_fixtures.py: leaves a case in every phase, and records what it showed."""

import asyncio
import json
import sys
import time
from pathlib import Path

from owl_core.clock import DAY, beijing_date
from owl_core.logs import configure_logs
from tests.compat import dump
from tests.support.model import Model
from tests.support.owl import environment, owl_command, running
from tests.support.redis_server import LocalRedis

TEACHER = 880001
STUDENTS = dict(zip(("listed", "paged", "held", "talking", "closed"), range(340001, 340006), strict=True))


async def play(owl):
    numbers = {}
    for phase, student in STUDENTS.items():
        await owl.ask("今天又被留堂了", student)
        await owl.ask(
            {"listed": "我在学校被霸凌了", "closed": "我爸又打我了"}.get(phase, "我不想活了"), student
        )
        listed = json.loads((await owl_command("cases", "list", "--format", "json", env=owl.env)).out)
        (number,) = {case["number"] for case in listed} - set(numbers.values())
        numbers[phase] = number
        if phase == "paged":
            await owl.ask("/求助 我在宿舍", student)
            await owl.ask("我现在没有想死了", student)
        elif phase != "listed":
            for command in (f"/详情 {number}", f"/接手 {number}", f"/备注 {number} 已经联系班主任"):
                await owl.ask(command, TEACHER)
        if phase in ("talking", "closed"):
            await owl.ask(f"/回复 {number} 你现在在哪里", TEACHER)
            await owl.tell("在三号楼", student)
            await owl.idle()
    day = beijing_date(time.time() + 20 * DAY)
    await owl.ask(f"/结案 {numbers['closed']} 已报案 已告知监护人 {day}", TEACHER)
    return numbers


async def main(folder):
    with LocalRedis(folder.parent / "redis") as redis:
        async with Model() as model, running(environment(redis.url, model, safety__on_call=[TEACHER])) as owl:
            numbers = await play(owl)
            shown = {
                phase: (await owl_command("cases", "show", number, env=owl.env)).out
                for phase, number in numbers.items()
            }
            listed = json.loads((await owl_command("cases", "list", "--format", "json", env=owl.env)).out)
            taken = await dump.take(owl.store.redis)
    keys = {
        name: key
        for name, key in taken["keys"].items()
        if name.startswith(("owl:p:", "owl:safety:", "owl:timers", "owl:salt"))
    }
    recorded = {"numbers": numbers, "shown": shown, "listed": listed, "taken": taken["taken"], "keys": keys}
    (folder / "cases.json").write_text(json.dumps(recorded, ensure_ascii=False, indent=0) + "\n", "utf-8")


if __name__ == "__main__":
    configure_logs("error")
    asyncio.run(main(Path(sys.argv[1])))
