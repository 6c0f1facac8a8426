import pytest

from owl_core.contracts.payloads import Exchange, Fragment, Profile, Turn
from owl_llm.tools.privacy import impersonal

TURN = Turn(
    account="310001",
    fragments=(Fragment(id="1", text="我同桌叫周子涵她也在看"),),
    history=(Exchange(words=("我叫林小满",), reply="你好。"),),
    profile=Profile(nickname="Sky酱"),
)


@pytest.mark.parametrize(
    "detail",
    [
        "13800138000",
        "138 0013 8000",
        "１３８００１３８０００",
        "QQ号310001",
        "微信: xiaoman_08",
        "11010520080101002X",
        "xiaoman@example.com",
        "https://example.com/me?id=1",
        "杭州第二中学",
        "衡水一中",
        "高二(3)班",
        "16岁",
        "文三路88号",
        "我住在西湖区",
        "我的班主任王建国",
        "林小满",
        "周子涵",
        "sky酱",
    ],
)
def test_a_personal_detail_is_taken_out(detail):
    assert impersonal(f"{detail} 三体 作者", TURN) == "三体 作者"
    assert impersonal(detail, TURN) == ""


@pytest.mark.parametrize(
    "query",
    [
        "《我是猫》 作者",
        "1984 奥威尔 出版年份",
        "赛博朋克2077 结局",
        "《十七岁的单车》 导演",
        "原神 5.0 更新",
    ],
)
def test_a_question_about_a_work_is_left_whole(query):
    assert impersonal(query, TURN) == query


def test_a_title_cannot_carry_a_number_or_the_students_name_out():
    assert impersonal("《林小满13800138000的日记》", TURN) == "《 的日记》"


def test_a_nickname_that_the_student_also_gave_as_a_title_stays():
    turn = Turn(
        account="1", fragments=(Fragment(id="1", text="《三体》哪年出的"),), profile=Profile(nickname="三体")
    )
    assert impersonal("《三体》 出版年份", turn) == "《三体》 出版年份"
