import itertools
from datetime import date

import pytest
from prometheus_client import REGISTRY

from owl_core.errors import FileFault
from owl_llm.knowledge.folder import MAX_CHUNKS, read_folder
from owl_llm.knowledge.passage import MAX_PASSAGE_CHARS
from tests.llm.knowledge.shelves import book, library_of, write_folder
from tests.support.waiting import eventually

SHELF = "# 书单\n\n" + book("甲") + book("乙")


def read(tmp_path, files):
    return read_folder(write_folder(tmp_path, files))


@pytest.mark.parametrize(
    "saved",
    [
        SHELF.encode("utf-8-sig"),
        SHELF.encode("utf-16"),
        SHELF.replace("\n", "\r\n").encode("gbk"),
        SHELF.replace("：", ": "),
        SHELF.replace("：", " : "),
        SHELF.replace("- ", "－\u3000"),
        SHELF.replace("- ", "  * "),
        SHELF.replace("- ", ""),
        SHELF.replace("- ", "- **").replace("：", "**："),
        SHELF.replace("### ", "###").replace("\n", " \u200b\n"),
        SHELF.replace("### 甲", "### 1. 《甲》").replace("读过：读完", "读过：已读完（2025 年）"),
        *(SHELF.replace("读过：读完", f"读过：{word}") for word in ("是", "看过了", "已读", "Yes", "✅")),
    ],
    ids=itertools.count(),
)
def test_a_shelf_reads_the_same_however_it_was_saved(tmp_path, saved):
    def books(content):
        chunks, findings = read(tmp_path, {"books.md": content})
        assert findings.faults == findings.notices == []
        return [chunk.passage(1) for chunk in chunks]

    assert books(saved) == books(SHELF)
    assert len(books(SHELF)) == 2


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (book("甲") + book("乙").replace("- 作者：佚名\n", ""), 8, "has no 作者"),
        (book("甲") + book("《甲》"), 8, "already on line 1"),
        (book("甲") + book("乙").replace("### 乙\n", ""), 8, "作者 appears twice"),
        (book("甲").replace("###", "##"), 2, "belongs to no book"),
        (book("甲").replace("提醒：", "提醒 "), 5, "with its colon"),
        (book("甲", extra="- 有效期至：01/02/2027"), 7, "not a date"),
        (book("甲", extra="- 有效期至：2027-02-30"), 7, "not a date"),
        (book("甲", extra="- 有效期从：2027-02-02\n- 有效期至：2027-02-01"), 8, "before it starts"),
        (book("甲") + "<!-- 没写完", 8, "no closing"),
        (book("甲").encode("gbk") + b"\xff\xff", 8, "not UTF-8"),
    ],
    ids=itertools.count(),
)
def test_a_faulty_entry_is_named_by_file_and_line(tmp_path, content, line, cause):
    with pytest.raises(FileFault, match=rf"books\.md:{line}: .*{cause}"):
        library_of(tmp_path, {"books.md": content})


def test_what_is_left_out_gets_a_notice(tmp_path):
    files = {
        "books.md": book("甲", read="在读") + book("乙", extra="- 出版社：某社"),
        "a.md": "看[这里](gone.md)\n去年分数线 600",
        "b.md.txt": "记事本加的后缀",
        ".hidden/c.md": b"\xff\xff",
    }
    chunks, findings = read(tmp_path, files)

    assert findings.faults == []
    assert {(notice.path.name, notice.line) for notice in findings.notices} == {
        *(("books.md", 1), ("books.md", 14), ("a.md", 1), ("a.md", 2), ("b.md.txt", None))
    }
    assert "出版社：某社" in chunks[-1].text


@pytest.mark.parametrize(("word", "line"), [("否", 1), ("读过一半", 1), ("还没看完", 1), ("大概", 6)])
def test_a_book_that_may_not_have_been_read_is_named_and_not_offered(tmp_path, word, line):
    chunks, findings = read(tmp_path, {"books.md": book("甲", read=word)})
    assert (chunks, [notice.line for notice in findings.notices]) == ([], [line])


@pytest.mark.parametrize(
    "line",
    [
        "有效期：2020-01-10 至 2020-01-20",
        "- **有效期**: 2020/1/10~2020/1/20",
        "有效期：2020年1月10日—2020年1月20日",
        "有效期：自2020.1.10起至2020.1.20止",
        "有效期 2020-01-10 - 2020-01-20",
    ],
)
def test_a_period_is_read_as_people_write_it(tmp_path, line):
    (chunk,), _ = read(tmp_path, {"a.md": f"# 放假\n{line}\n初八返校。"})
    assert (chunk.validity.first, chunk.validity.last) == (date(2020, 1, 10), date(2020, 1, 20))
    assert chunk.text == "放假\n初八返校。"


def test_a_period_that_cannot_be_read_is_named(tmp_path):
    with pytest.raises(FileFault, match=r"a\.md:2: .*not a date"):
        library_of(tmp_path, {"a.md": "# 放假\n有效期：1月10日至20日\n初八返校。"})


def test_front_matter_pictures_and_contents_make_no_passage(tmp_path):
    page = (
        "---\ntitle: 手册\ntags:\n  - 校园\n---\n# 手册\n[TOC]\n![校门](img/gate.png)\n"
        "## 目录\n- [宿舍](#宿舍)\n  1. [食堂](food.md)\n"
        '## 宿舍\n<img src="a.png">十点半熄灯。![](b.jpg)\n[回到顶部](#手册)\n'
    )
    chunks, findings = read(tmp_path, {"a.md": page})
    assert [(chunk.line, chunk.text) for chunk in chunks] == [(12, "手册 > 宿舍\n十点半熄灯。")]
    assert findings.faults == findings.notices == []


def test_notes_split_by_heading_and_keep_their_path(tmp_path):
    note = (
        "# 校园\n开头。\n## 宿舍\n### 熄灯\n十点半。\n```\n# 不是标题\n```\n<!-- 备注\n-->\n## 食堂\n六点。"
    )
    chunks, _ = read(tmp_path, {"a.md": note})

    assert [(chunk.line, chunk.text) for chunk in chunks] == [
        (1, "校园\n开头。"),
        (4, "校园 > 宿舍 > 熄灯\n十点半。\n# 不是标题"),
        (11, "校园 > 食堂\n六点。"),
    ]


@pytest.mark.parametrize("end", ["。", "\n", ""])
def test_a_long_section_is_cut_with_overlap_and_nothing_is_lost(tmp_path, end):
    sentences = [f"第{number:03}句话写在这里" for number in range(200)]
    chunks, _ = read(tmp_path, {"a.md": "# 长\n" + end.join(sentences)})

    assert all(len(chunk.text) <= MAX_PASSAGE_CHARS and chunk.text.startswith("长\n") for chunk in chunks)
    assert all(any(sentence in chunk.text for chunk in chunks) for sentence in sentences)
    assert all(after.text[2:12] in before.text for before, after in itertools.pairwise(chunks))


def test_a_long_book_is_capped_and_keeps_its_caution(tmp_path):
    (chunk,), _ = read(tmp_path, {"books.md": book("甲", "长" * 2000).replace("提醒：无", "提醒：很沉重")})

    assert len(chunk.passage(1).text) == MAX_PASSAGE_CHARS
    assert "很沉重" in chunk.passage(1).text


def test_a_folder_that_is_missing_or_too_large_is_refused(tmp_path):
    assert "not a folder" in str(read_folder(tmp_path / "nowhere")[1].faults[0])
    assert "limit of 5,000" in str(read(tmp_path, {"a.md": "# a\nb\n" * (MAX_CHUNKS + 1)})[1].faults[0])


async def test_edits_are_picked_up_and_a_broken_one_keeps_the_last_good_index(tmp_path):
    library = library_of(tmp_path, {"books.md": book("甲")})

    write_folder(tmp_path, {"books.md": "### 乙\n"})
    await eventually(
        lambda: library.titles() and REGISTRY.get_sample_value("owl_file_broken", {"what": "knowledge"})
    )
    assert library.titles() == {"甲"}

    write_folder(tmp_path, {"books.md": book("乙")})
    await eventually(lambda: library.titles() == {"乙"})
