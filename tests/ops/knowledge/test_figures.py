from datetime import date

import pytest

from owl_ops.knowledge.figures import unsupported, whole_date

SOURCE = """《秋游通知》2026年10月8日
秋游在11月10日（周二）至12日，早上七点半集合，17:00返校。高一每人交１２０元，三天内交齐。
押金（元）：1,000。请带“安全承诺书”，详见 https://school.example/trip ，电话 010-55501234。"""


@pytest.mark.parametrize(
    "claim",
    [
        "11月12日结束，十一月十日出发，也就是2026年11月10日，星期二。",
        "7:30集合，17点返校。",
        "高一每人120块，3天内交齐，押金1000元。",
        "一定要统一带一个“安全承诺书”，这十分重要，请早一点到。",
        "打010-55501234，或者看https://school.example/trip。",
    ],
)
def test_the_same_figure_may_be_written_another_way(claim):
    assert unsupported(claim, SOURCE) == []


@pytest.mark.parametrize(
    ("claim", "invented"),
    [
        ("11月17日出发", "11月17日"),
        ("10月12日结束", "10月12日"),
        ("2027年11月10日出发", "2027年11月10日"),
        ("11月10日至13日", "13日"),
        ("周三出发", "周三"),
        ("7点集合", "7点"),
        ("每人交12元", "12元"),
        ("每人交两百元", "200元"),
        ("三周内交齐", "3周"),
        ("高二也去", "高二"),
        ("电话010-55501235", "55501235"),
        ("请带“免责协议”", "免责协议"),
        ("详见 https://elsewhere.example/trip", "https://elsewhere.example/trip"),
    ],
)
def test_an_invented_figure_is_named(claim, invented):
    assert unsupported(claim, SOURCE) == [invented]


@pytest.mark.parametrize(
    ("line", "day"),
    [
        ("二○二六年十二月三十一日", date(2026, 12, 31)),
        ("示例中学办公室 2026 年 3 月 1 日印发", date(2026, 3, 1)),
        ("发布日期：２０２６－０３－０１", date(2026, 3, 1)),
        ("考试时间：2026年3月1日", None),
        ("报名截止到2026年3月1日", None),
        ("2026年2月30日", None),
    ],
)
def test_only_a_signature_dates_a_notice(line, day):
    assert whole_date(line) == day
