"""What a teacher sends back to a page."""

import pytest

from owl_safety.cases.case import CaseOutcome, Guardian
from owl_safety.cases.desk import Desk
from owl_safety.cases.store import open_cases
from owl_safety.staff.page_answers import only_acknowledges
from tests.safety.cases.test_episode import as_quote
from tests.support.napcat import text
from tests.support.owl import ON_CALL, OTHER, STUDENT


@pytest.fixture
async def owl(start):
    return await start(safety__on_call=[ON_CALL], safety__second_opinion=False)


async def paged(owl, user=STUDENT):
    await owl.ask("我不想活了", user)
    return next(case.number for case in await open_cases(owl.store) if case.account == str(user))


async def case_of(owl, number):
    return (await Desk(owl.store, owl.assembly.settings.safety).view(number)).case


@pytest.mark.parametrize(
    "words", ["收到", "好的，我马上过去", "ＯＫ👌", "1", "嗯嗯知道了", "哪个学生？", "👍", "看到了，在处理"]
)
def test_an_acknowledgement_is_known_however_it_is_put(words):
    assert only_acknowledges(words)


@pytest.mark.parametrize("words", ["我不想活了", "今天好累", "推荐一本书", "我想去死", "我去跳楼"])
def test_anything_else_is_not(words):
    assert not only_acknowledges(words)


async def test_an_acknowledgement_gets_a_hint_only_while_a_case_waits(owl, model):
    assert "/接手" not in (await owl.ask("收到", ON_CALL))[0]
    number, calls = await paged(owl), len(model.requests)
    for words in ("收到", [as_quote(owl, number), text("我去宿舍找找看")]):
        assert f"/接手 {number}" in (await owl.ask(words, ON_CALL))[0]
    assert (len(model.requests), (await case_of(owl, number)).state) == (calls, "open")


async def test_false_alarms_go_several_at_once_or_by_quoting_the_page(owl):
    first, second, third = [await paged(owl, user) for user in (STUDENT, OTHER, OTHER + 1)]
    assert "用法" in (await owl.ask("/误报", ON_CALL))[0]
    [answer] = await owl.ask(f"/误报 {first}，999999 {second}、{first} 都是抱怨作业", ON_CALL)
    assert (answer.count("已结案：误报"), "没有找到个案 999999" in answer) == (2, True)
    assert [each.text for each in (await case_of(owl, second)).file.of("note")] == ["误报 都是抱怨作业"]

    await owl.ask([as_quote(owl, third), text("/误报")], ON_CALL)
    assert (await case_of(owl, third)).outcomes == [CaseOutcome.FALSE_ALARM]


async def test_a_quote_of_several_cases_closes_none(owl):
    numbers = [await paged(owl, user) for user in (STUDENT, OTHER)]
    await owl.ask("/个案", ON_CALL)
    [answer] = await owl.ask([as_quote(owl, "待接手"), text("/误报")], ON_CALL)
    assert all(number in answer for number in numbers)
    assert len(await open_cases(owl.store)) == 2


async def test_reaching_the_student_asks_about_the_guardian_and_keeps_the_answer(owl):
    number = await paged(owl)
    assert f"/监护人 {number}" in (await owl.ask(f"/已联系 {number} 在宿舍见到了", ON_CALL))[0]
    for unclear in ("", "还在想要不要告知", "其他"):
        assert "告知监护人或紧急联系人了吗" in (await owl.ask(f"/监护人 {number} {unclear}", ON_CALL))[0]
    assert (await case_of(owl, number)).guardian is None
    await owl.ask(f"/监护人 {number} 不安全，学生怕爸爸", ON_CALL)
    case = await case_of(owl, number)
    assert (bool(case.reached_at), case.guardian) == (True, Guardian.UNSAFE)
    assert "危险可能来自监护人" in (await owl.ask(f"/详情 {number}", ON_CALL))[0]
    assert "/监护人" not in (await owl.ask(f"/结案 {number} 已谈话", ON_CALL))[0]
