"""Every default maximum at once, with the whole stack under one limit. `-s` prints the figures."""

import asyncio
import contextlib
import io
import random
import re

import aiohttp
import openpyxl
import pytest
from reportlab.lib.pagesizes import A3

from owl_core.store.redis_memory import HISTORY_GIVES_WAY
from owl_llm.settings import KnowledgeSettings
from tests.containers.cgroups import MB, Cgroup
from tests.containers.outside import REPLY
from tests.containers.school import HOTLINE
from tests.containers.stack import PATIENCE, slowly
from tests.gateway.web.visitor import CRISIS
from tests.ops.knowledge.papers import pdf, word
from tests.support.owl import scaled, variables

pytestmark = [pytest.mark.containers, pytest.mark.timeout(1500)]

HOST_MB, GRAFANA_MB = 1400, 512
MOST_OF_LIMIT = 0.7
IDLE_SECONDS, MOST_REREADS_A_SECOND = 10, 10
RUSH, ESSAYS, ESSAY_CHARS = 600, 60, 20_000
ROSTER_ROWS = 50_000
DOCUMENTS, PARAGRAPHS, PARAGRAPH_CHARS = 4, 292, 300
# Each of these lets more work in at once than the defaults do.
SETTINGS = variables(
    limits__global_per_minute=0,
    web_chat__address_per_minute=0,
    web_chat__new_visitors_per_hour=0,
    onebot__send_gap_seconds=scaled()["onebot__send_gap_seconds"],
)
COMMON_CHARACTERS = [
    bytes([row, cell]).decode("gb2312") for row in range(0xB0, 0xD7) for cell in range(0xA1, 0xFF)
]


def prose(length):
    """Random characters share few pairs, so they make a larger index than real writing does."""
    return "".join("".join(random.choices(COMMON_CHARACTERS, k=19)) + "。" for _ in range(length // 20))


def documents():
    """A Word file and a PDF of about the longest allowed, and text for the rest of the passages."""
    parts = [[prose(PARAGRAPH_CHARS) for _ in range(PARAGRAPHS)] for _ in range(DOCUMENTS)]
    texts = {f"通知{number}.txt": "\n\n".join(part).encode() for number, part in enumerate(parts[2:])}
    return texts | {"学生手册.docx": word(parts[0]), "校规.pdf": pdf(parts[1], pagesize=A3)}


def roster():
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(["姓名", "QQ", "班级"])
    for number in range(ROSTER_ROWS - 1):
        sheet.append(["".join(random.choices(COMMON_CHARACTERS, k=3)), 100_000 + number, f"{number % 40}班"])
    book.save(file := io.BytesIO())
    return file.getvalue()


async def upload(teacher, name, content):
    form = aiohttp.FormData({"csrf": teacher.csrf}, quote_fields=False)
    form.add_field("file", content, filename=name)
    return "已添加" in (await teacher.request("POST", "/knowledge", data=form)).words


async def fill_redis(stack):
    """To where it starts to drop old chats, which is as full as ordinary use makes it."""
    info = dict(line.split(":") for line in (await stack.redis("info", "memory")).split() if ":" in line)
    room = HISTORY_GIVES_WAY * int(info["maxmemory"]) - int(info["used_memory"])
    # A little at a time, since Redis buffers all that one command writes.
    script = "for _ = 1, 100 do redis.call('SET', 'ballast:' .. redis.call('INCR', 'ballast'), ARGV[1]) end"
    await stack.redis("-r", int(room / 110_000), "eval", script, 0, "x" * 1000)


@contextlib.asynccontextmanager
async def peak_heaps(groups):
    peaks = dict.fromkeys(groups, 0)

    async def sample():
        while True:
            peaks.update({name: max(peaks[name], group.heap()) for name, group in groups.items()})
            await asyncio.sleep(0.05)

    sampling = asyncio.create_task(sample())
    try:
        yield peaks
        assert not sampling.done(), sampling.exception()
    finally:
        sampling.cancel()


async def rush_on_qq(qq):
    users = range(100_000, 100_000 + RUSH)
    for user in users:
        await qq.say(user, CRISIS if user % 200 == 0 else "宿舍几点熄灯？今天考试没考好")

    async def answered():
        """On a slow machine some are told that she is busy, but most must reach the model."""
        replies = sum(REPLY in sent.text for sent in qq.sent)
        return replies > RUSH / 2 and {sent.user for sent in qq.sent} >= set(users)

    await slowly(answered, 3 * PATIENCE)


async def rush_on_the_web(school):
    """Past 256 open streams a visitor is turned away, with the hotline."""
    said = [prose(ESSAY_CHARS) for _ in range(ESSAYS)] + ["宿舍几点熄灯？"] * (RUSH - ESSAYS)
    bodies = [f'{{"text": "{text}"}}'.encode() for text in said]
    answers = await asyncio.gather(*(school.student().request(data=body) for body in bodies))
    assert {answer.status for answer in answers} <= {200, 429}
    assert all(answer.results for answer in answers)


async def test_no_heap_nears_its_limit_and_all_fit_the_host(school):
    stack, files, names = school.stack, documents(), roster()
    containers = await stack.containers()
    groups = {
        name: Cgroup.of(each) for name, each in containers.items() if each["HostConfig"]["CgroupParent"]
    }
    assert containers.keys() - groups.keys() <= {"grafana", "outside"}
    limits = {name: containers[name]["HostConfig"]["Memory"] / MB for name in groups}
    whole = groups["gateway"].parent()
    assert whole.folder.name == f"{stack.project}.slice"
    await whole.limit(HOST_MB - GRAFANA_MB)

    async with peak_heaps(groups | {"all": whole}) as peaks, school.qq() as qq, school.teacher() as teacher:
        *first, last = files.items()
        for name, content in first:
            assert await upload(teacher, name, content), name
        await stack.owl("roster", "import", "-", stdin=names)
        await fill_redis(stack)
        added, doctor, *_ = await asyncio.gather(
            upload(teacher, *last),
            stack.inside("console", "owl", "doctor", "--test-page", check=False),
            rush_on_qq(qq),
            rush_on_the_web(school),
        )
        # On a slow machine either may run out of time in the rush, but neither may be killed.
        assert added or await upload(teacher, *last)
        assert doctor.code in (0, 1), doctor
        await slowly(school.cases_paged)
        await qq.wait_for(HOTLINE, user=100_200)
        await asyncio.gather(
            stack.owl("privacy", "erase", 100_001), stack.inside("console", "owl", "backup", "-")
        )

    passages = int(re.search(r"passages: (\d+)", await stack.owl("kb", "check"))[1])
    assert passages > 0.95 * KnowledgeSettings().max_passages
    print("Peak heaps in MB:", {name: round(peak) for name, peak in peaks.items()})
    assert (await stack.restarted(), [name for name, group in groups.items() if group.kills()]) == ([], [])
    assert {name: peaks[name] for name in groups if not 0 < peaks[name] < MOST_OF_LIMIT * limits[name]} == {}

    async def settled():
        """What the rush pushed out is read back once. A squeezed service never stops reading its own code."""
        before = whole.rereads()
        await asyncio.sleep(IDLE_SECONDS)
        return whole.rereads() - before < MOST_REREADS_A_SECOND * IDLE_SECONDS

    await slowly(settled)
