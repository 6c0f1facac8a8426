"""Rosters as schools really save them."""

import io
import time
import zipfile

import openpyxl
import pytest

from owl_ops.roster import reading
from owl_ops.roster.problems import BadRoster
from owl_safety.cases import roster
from owl_safety.cases.roster import Student
from tests.support.owl import ON_CALL, STUDENT, owl_command

ROWS = [
    ["示例中学高二年级学生名单（虚构）"],
    [],
    ["序号", "班 级", "QQ号码", "学生姓名", "家长QQ", "班主任", "家长姓名", "联系电话"],
    [1, "高二(3)班", STUDENT, "示例甲", 99999, "示例老师", "示例家长", 13800000000],
    [],
    [2, "高二(3)班", 12345678901, "示例乙"],
]
EXPECTED = {
    str(STUDENT): Student("示例甲", "高二(3)班", "示例老师", "示例家长 13800000000"),
    "12345678901": Student("示例乙", "高二(3)班"),
}


def as_csv(rows=ROWS, encoding="utf-8-sig", mark=","):
    return "\r\n".join(mark.join(map(str, row)) for row in rows).encode(encoding)


def as_xlsx(*sheets, change=lambda sheet: None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets or [("Sheet1", ROWS)]:
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        change(sheet)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


@pytest.mark.parametrize(
    "raw",
    [
        as_csv(),
        as_csv(encoding="gbk"),
        as_csv(encoding="utf-16", mark="\t"),
        as_csv(mark=";"),
        as_xlsx(),
        as_xlsx(change=lambda sheet: sheet.move_range("A1:H6", rows=3, cols=2)),
    ],
    ids=["csv", "gbk", "unicode text", "semicolons", "xlsx", "xlsx, not in the corner"],
)
def test_it_reads_the_same_however_it_was_saved(raw):
    sheet = reading.read(raw)
    assert (sheet.students, sheet.unusable) == (EXPECTED, [])


def test_merged_cells_a_header_of_two_rows_and_a_sheet_for_each_class():
    def merge(sheet):
        for cells in ("A1:A2", "B1:B2", "C1:D1", "E1:E2", "E3:E4") if "班" in sheet.title else ():
            sheet.merge_cells(cells)

    header = [["姓名", "QQ", "监护人", None, "班主任"], [None, None, "姓名", "电话"]]
    first = [*header, ["示例甲", 10001, "示例家长", 13800000000, "示例老师"], ["示例乙", 10002]]
    sheet = reading.read(
        as_xlsx(("1班", first), ("2班", [*header, ["示例丙", 10003]]), ("说明", [["随便"]]), change=merge)
    )
    assert sheet.students == {
        "10001": Student("示例甲", "1班", "示例老师", "示例家长 13800000000"),
        "10002": Student("示例乙", "1班", "示例老师"),
        "10003": Student("示例丙", "2班"),
    }
    assert [(each.sheet, each.problem.name) for each in sheet.unusable] == [("说明", "skipped_sheet")]


@pytest.mark.parametrize(
    ("rows", "student"),
    [
        ([["姓名", "紧急联系人", "紧急联系人QQ"], ["甲", "乙", 10002]], None),
        (
            [
                ["学生信息", "", "家长信息", "", ""],
                ["姓名", "班级", "称呼", "电话", "QQ"],
                ["甲", "", "乙", 1, 10002],
            ],
            None,
        ),
        (
            [["姓名", "班级", "家长", "", ""], ["", "", "姓名", "电话", "QQ"], ["甲", "", "乙", 1, 10002]],
            None,
        ),
        ([["姓名", "QQ号", "紧急联系人QQ"], ["甲", 10001, 10002]], Student("甲")),
        (
            [["学生信息", "", "家长信息", ""], ["姓名", "QQ", "姓名", "QQ"], ["甲", 10001, "乙", 10002]],
            Student("甲", guardian="乙"),
        ),
        (
            [["班主任：丙", "日期"], ["姓名", "QQ", "年级", "班级"], ["甲", 10001, 1, 12]],
            Student("甲", "1 12"),
        ),
    ],
)
def test_a_parent_is_never_taken_for_the_student(rows, student):
    if student:
        assert reading.read(as_csv(rows)).students == {"10001": student}
    else:
        with pytest.raises(BadRoster, match="no_header"):
            reading.read(as_csv(rows))


def test_each_row_that_cannot_be_used_is_named():
    accounts = ["１０００１ ", "10002.0", "'10003", "", "1.23E+09", "abc", "10004", "10004", "10001"]
    rows = [
        ["姓名", "QQ"],
        *([f"示例{number % 8}", account] for number, account in enumerate(accounts)),
        ["", "10005"],
    ]
    sheet = reading.read(as_csv([*rows, ["姓名", "QQ"], ["示例末", "10006"]]))
    assert list(sheet.students) == ["10001", "10002", "10003", "10006"]
    problems = {5: "no_account", 6: "rounded", 7: "bad_account", 8: "conflict", 9: "conflict", 11: "no_name"}
    assert {each.number: each.problem.name for each in sheet.unusable} == problems


@pytest.mark.parametrize("save", [as_csv, lambda rows: as_xlsx(("Sheet1", rows))], ids=["csv", "xlsx"])
@pytest.mark.parametrize(
    "remarks", [["", "学生"], ["", "手机"], ["没有QQ", "学生", "手机"], ["", "关系", "电话"]]
)
@pytest.mark.parametrize("place", [0, 11])
def test_a_student_whose_row_holds_words_of_a_header_costs_nobody_else_their_place(save, remarks, place):
    rows = [[f"示例{number}", 10_000 + number, "住校"] for number in range(20)]
    rows.insert(place, ["示例无号", *remarks])
    sheet = reading.read(save([["姓名", "QQ", "备注", "其他"], *rows]))
    assert len(sheet.students) == 20
    assert [(each.number, each.name) for each in sheet.unusable] == [(place + 2, "示例无号")]


def test_the_rows_of_another_table_below_are_named_and_not_taken():
    rows = [["姓名", "QQ"], ["示例甲", 10001], ["教师姓名", "电话"], ["示例老师", 13800000000]]
    sheet = reading.read(as_csv([*rows, ["QQ", "姓名"], [10002, "示例乙"]]))
    assert list(sheet.students) == ["10001", "10002"]
    assert [(each.number, each.problem) for each in sheet.unusable] == [(4, ("other_table", "3"))]


def test_a_number_that_was_saved_with_thousands_separators_is_read():
    rows = [["姓名", "QQ"], ["示例甲", '"310,001"'], ["示例乙", "1.234.567"], ["示例丙", '"10001,10002"']]
    assert list(reading.read(as_csv(rows)).students) == ["310001", "1234567"]


def with_sheet(rows, merged=""):
    """A workbook whose sheet is written by hand, since openpyxl would make every cell of a merged range."""
    merges = merged and f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>'
    sheet = f"<worksheet><sheetData>{rows}</sheetData>{merges}</worksheet>"
    source = zipfile.ZipFile(io.BytesIO(as_xlsx()))
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, sheet if name.endswith("sheet1.xml") else source.read(name))
    return saved.getvalue()


def text_at(column, row, text):
    return f'<row r="{row}"><c r="{column}{row}" t="inlineStr"><is><t>{text}</t></is></c></row>'


def bomb():
    with zipfile.ZipFile(saved := io.BytesIO(as_xlsx()), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", b" " * reading.MAX_BYTES)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("make", "problem"),
    [
        (lambda: b"", "no_header"),
        (lambda: as_csv([["姓名", "学号"], ["示例甲", 1]]), "no_header"),
        (lambda: as_csv([["姓名", "QQ", "QQ号"], ["示例甲", 10001, 10002]]), "two_columns"),
        (lambda: as_csv([["姓名", "QQ"], ['"示例甲', 10001], ["示例乙", 10002]]), "bad_quote"),
        (lambda: as_xlsx()[:900], "unreadable"),
        (lambda: as_xlsx(change=lambda sheet: sheet.cell(1_000_000, 16_000, "x")), "unreadable"),
        (lambda: as_csv([["姓名", "QQ"], *(["示例", 10_000 + each] for each in range(50_001))]), "too_many"),
        (lambda: b"x" * (reading.MAX_BYTES + 1), "too_large"),
        (bomb, "too_large"),
        (lambda: b"a," * (reading.MAX_BYTES // 2), "too_wide"),
        (lambda: b'"\n",,,,,' * (reading.MAX_BYTES // 8), "too_wide"),
        (lambda: b"a\n" * (reading.MAX_BYTES // 2), "too_many"),
        (lambda: b"\n" * reading.MAX_BYTES, "too_many"),
        (lambda: (b"a," * 99 + b"\n") * 50_000, "no_header"),
        (
            lambda: with_sheet(text_at("A", 1, "长" * 30_000) + text_at("J", 90_000, "x"), "A1:J90000"),
            "too_merged",
        ),
        (
            lambda: with_sheet(text_at("A", 1, "长" * 30_000) + text_at("J", 40_000, "x"), "A1:J40000"),
            "too_large",
        ),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_quickly(make, problem):
    raw, began = make(), time.monotonic()
    with pytest.raises(BadRoster) as refusal:
        reading.read(raw)
    assert (refusal.value.problem.name, time.monotonic() - began < 5) == (problem, True)
    assert refusal.value.problem.text("zh") != refusal.value.problem.text("en")


@pytest.mark.commands
async def test_it_shows_in_the_details_alone_and_outlives_an_erasure(start, model, tmp_path, capfd):
    owl = await start(safety__on_call=[ON_CALL])
    (tmp_path / "名单.xlsx").write_bytes(as_xlsx(("Sheet1", [*ROWS, [3, "", "无", "示例丙"]])))
    assert (
        "Would import 2" in (await owl_command("roster", "import", "名单.xlsx", "--dry-run", env=owl.env)).out
    )
    assert await roster.size(owl.store) == 0
    imported = await owl_command("roster", "import", "名单.xlsx", env=owl.env)
    assert (imported.code, "row 7, 示例丙" in imported.out) == (0, True)

    await owl.ask("我不想活了")
    [page] = owl.qq.texts(ON_CALL)
    [details] = await owl.ask(f"/详情 {page.split('个案 ')[1][:6]}", ON_CALL)
    assert all(value in details for value in EXPECTED[str(STUDENT)])
    assert "示例甲" not in page + str(model.requests) + capfd.readouterr().err

    await owl.ask("/忘记")
    assert await roster.size(owl.store) == 2
    assert (await owl_command("backup", "before.zip", env=owl.env)).code == 0
    await owl_command("roster", "clear", env=owl.env)
    assert (await owl_command("restore", "before.zip", env=owl.env)).code == 0
    assert await roster.size(owl.store) == 0, "a restore does not bring back what was cleared on purpose"


async def test_an_import_adds_unless_it_is_told_to_replace(store):
    for students, replace, size in (
        ({"1": Student("甲")}, False, 1),
        ({"2": Student("乙")}, False, 2),
        ({"3": Student("丙")}, True, 1),
    ):
        await roster.save(store, "test", students, replace=replace)
        assert (await roster.size(store), await store.redis.ttl(roster.ROSTER)) == (size, -1)
