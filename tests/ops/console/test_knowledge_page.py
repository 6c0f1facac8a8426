import re

import aiohttp

from tests.ops.knowledge.papers import EXAM, MOVED, MOVED_TITLE, drafting, word
from tests.support.waiting import eventually


async def upload(staff, name, content, **fields):
    form = aiohttp.FormData({"csrf": staff.csrf} | fields, quote_fields=False)
    form.add_field("file", content, filename=name)
    return await staff.request("POST", "/knowledge", data=form)


def value(seen, action, name="seen"):
    return re.search(
        rf'action="/console/knowledge{action}".*?name="{name}" value="(\w+)"', seen.text, re.DOTALL
    )[1]


async def test_a_console_without_the_key_drafts_through_llm_and_a_person_decides(start, arrive, model):
    await start(services=["llm"])
    staff = await arrive(await start(services=["console"], llm__api_key=None), "technician")
    model.knowledge = drafting()
    assert "2026-10-08 发布" in (await upload(staff, "期中.docx", word(EXAM))).words
    assert "没有找到发布日期" in (await upload(staff, "改期<b>.txt", "\n".join(MOVED[:2]).encode())).words
    await staff.post("/knowledge/compile")

    async def drafted():
        return "等你批准" in (seen := await staff.get("/knowledge")).words and seen

    page = await eventually(drafted)
    seen = value(page, "/approve")
    assert "请先回答" in (await staff.post("/knowledge/approve", seen=seen)).words
    answer = {re.search(r'name="(answer-[^"]+)"', page.text)[1]: "new"}
    assert (await staff.post("/knowledge/approve", seen=seen, **answer)).status == 303

    page = await staff.post("/knowledge/ask", question="期中考试哪天举行")
    first = re.search(
        r'class="passage">(.*?)</blockquote><small>来源：<a href="/console(.*?)">(.*?)<', page.text, re.DOTALL
    )
    assert ("改为11月17日至19日举行。" in first[1], first[3], "11月10日" in page.words) == (
        True,
        MOVED_TITLE,
        False,
    )
    original = await staff.get(first[2])
    assert (original.text, "attachment" in original.headers["Content-Disposition"]) == (
        "\n".join(MOVED[:2]),
        True,
    )

    await staff.post("/knowledge/remove", seen=first[2].partition("=")[2])
    page = await staff.get("/knowledge")
    assert ("11月17日" in page.words, "11月10日" in page.words) == (False, True)
    await staff.post("/knowledge/undo", seen=value(page, "/undo"))
    assert "等你批准" in (await staff.get("/knowledge")).words


async def test_a_list_of_students_waits_for_a_second_word_and_a_bad_file_says_what_to_do(start, arrive):
    staff = await arrive(await start(services=["console"]), "counsellor")
    assert "另存为 .docx" in (await upload(staff, "旧.doc", b"\xd0\xcf\x11\xe0" + bytes(99))).words
    assert "10 MB" in (await upload(staff, "大.pdf", bytes(11 * 2**20))).words
    await staff.get("/knowledge")
    warned = await upload(
        staff, "<i>获奖.txt", "姓名\n张甲\n李乙\n王丙\n<script>".encode(), issued="2026-09-01"
    )
    assert ("像是一份学生名单" in warned.words, "<script>" in warned.text) == (True, False)
    assert "没有找到相关" in (await staff.post("/knowledge/ask", question="张甲")).words
    added = await staff.post("/knowledge", held=value(warned, "", "held"), issued="2026-09-01")
    assert "已添加《_i_获奖》（2026-09-01 发布）" in added.words
