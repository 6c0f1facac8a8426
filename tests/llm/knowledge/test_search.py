import random
import statistics
import subprocess
import sys
import time
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from owl_llm.knowledge import library as library_module
from owl_llm.knowledge.library import Library
from owl_llm.knowledge.query import understand
from owl_llm.settings import EXAMPLE_DIR, KnowledgeSettings
from tests.llm.knowledge.shelves import book, library_of, titles_for, write_folder
from tests.support.model import newest

RULES = "# 群规\n## 禁言\n晚上十一点以后全群禁言。\n"


@pytest.fixture
def example(tmp_path):
    return Library(KnowledgeSettings(), tmp_path)


@pytest.mark.parametrize(
    "message",
    [
        *("食堂的饭好吃", "今天跑步好累", "我好孤独", "孤独", "谢谢爷爷", "嗯", "", "？？？", "推荐一部电影"),
        *("活着好累", "活着有什么意义", "现在还活着", "不想活着了，写了遗书", "自己总是想死"),
        *("我不想读书了", "为什么要读书", "我的书包找不到了", "小红书上有什么好玩的", "开学时间"),
    ],
)
async def test_small_talk_and_feelings_find_nothing(example, message):
    assert await example.search(message) == []


@pytest.mark.parametrize(
    "message", ["推荐本书吧", "有什么好看的书吗", "周末有点无聊，给我推荐几本书呗", "书荒了"]
)
async def test_a_request_with_no_topic_gets_three_books(example, message):
    titles = await titles_for(example, message)

    assert len(set(titles)) == 3
    assert set(titles) <= example.titles()


async def test_a_topic_gets_only_the_books_that_fit(example):
    assert await titles_for(example, "有没有讲黑洞的书") == ["时间简史"]
    assert await titles_for(example, "有没有教做菜的书") == []
    assert await titles_for(example, "《时间机器》这本书好看吗") == []
    assert await titles_for(example, "《活着本来单纯》好看吗") == []


@pytest.mark.parametrize(
    "message", ["活着讲什么", "《 活 着 》", "我刚看完活着", "余华的活着", "余华写过什么"]
)
async def test_a_book_is_found_by_its_name(example, message):
    assert await titles_for(example, message) == ["活着"]


@pytest.mark.parametrize(
    "message",
    [
        "换了学校，一个人都不认识，想找本书看看",
        "刚搬家谁也不认识想看本书",
        "练了半年琴还是没长进，有什么书可以推荐吗",
        "有没有适合睡前看的书",
        "推荐一本薄一点的书",
        "能让人静下来的书有推荐吗",
        "看完《时间机器》了，再推荐一本吧",
        "坐火车要八个小时，看什么书好",
        "生日快到了，给我挑本书",
    ],
)
@pytest.mark.parametrize("size", [1, 2, 40])
async def test_a_plain_request_always_gets_books(tmp_path, message, size):
    library = library_of(
        tmp_path, {"books.md": "".join(book(f"第{n}卷") for n in range(size)), "a.md": RULES}
    )

    passages = await library.search(message)
    assert [passage.is_stand_in for passage in passages] == [True] * min(size, 3)


async def test_a_book_that_shares_a_word_leads_and_one_already_read_is_not_the_only_offer(tmp_path, example):
    shelf = "".join(book(f"第{n}卷") for n in range(9)) + book("新同桌", "一个转学生的第一年。")

    assert (await titles_for(library_of(tmp_path, {"books.md": shelf}), "转学以后很不习惯，想看本书"))[
        0
    ] == "新同桌"
    assert len(await titles_for(example, "小王子看完了，再推荐一本")) == 3
    assert await titles_for(example, "我找不到语文书了") == []


async def test_bare_words_are_a_search(example):
    assert await titles_for(example, "黑洞") == ["时间简史"]
    assert await titles_for(example, "活着") == ["活着"]


async def test_a_schools_own_note_outranks_the_example(tmp_path):
    files = {path.name: path.read_bytes() for path in EXAMPLE_DIR.glob("*.md")}
    files["馆.md"] = (
        "# 图书馆通知\n本学期起，凭校园卡到实验楼二层借书，每人每次三册，四周内归还，逾期暂停一个月。"
    )
    files["会.md"] = "# 读书会\n《小王子》读书会在周三中午。"
    files["单.md"] = "# 寒假书目\n高一年级读《乡土中国》。"
    library = library_of(tmp_path, files)

    async def found(message):
        return [passage.file for passage in await library.search(message)]

    assert await found("去哪里借书") == ["馆.md"]
    assert await found("小王子读书会是哪天") == ["会.md", "books.md"]
    assert await found("寒假推荐看什么书") == ["单.md", "books.md", "books.md"]
    assert "示例" not in library.standing_notes()


async def test_a_student_is_given_what_a_search_finds(start, model, tmp_path):
    owl = await start(knowledge__dir=write_folder(tmp_path, {"a.md": "# 通知\n运动会时间是4月9日。"}))
    model.chat = "是4月9日[1]。"

    assert await owl.ask("运动会时间") == ["是4月9日（来源：通知）。"]
    (passage,) = await owl.assembly.writer.library.search("运动会时间")
    assert passage.text in newest(model.calls()[0])


async def test_a_topic_of_one_character_is_found(tmp_path):
    library = library_of(tmp_path, {"books.md": book("甲", "一只猫的见闻。") + book("乙")})

    assert await titles_for(library, "有没有写猫的书") == ["甲"]


@pytest.mark.parametrize(("limit", "count"), [(0, 1), (1, 1), (5, 5), (99, 5)])
async def test_the_limit_is_clamped(example, limit, count):
    assert len(await example.search("推荐本书", limit=limit)) == count


@pytest.mark.parametrize("read", ["在读", "没读完", "未读完", "快读完了", "读完一半", "读完？", ""])
async def test_an_unfinished_book_is_never_offered(tmp_path, read):
    library = library_of(tmp_path, {"books.md": book("星空漫游", read=read) + book("山间小路", "爬山。")})

    assert library.titles() == {"山间小路"}
    assert await titles_for(library, "推荐本书") == ["山间小路"]
    assert await titles_for(library, "《星空漫游》好看吗") == []
    assert await titles_for(library, "远方", books_only=True) == []


async def test_a_caution_does_not_attract_the_reader_it_warns_off(tmp_path):
    library = library_of(tmp_path, {"books.md": book("甲").replace("提醒：无", "提醒：失恋时别读")})

    assert await titles_for(library, "有没有讲失恋的书") == []


async def test_a_follow_up_searches_with_the_turn_before(example):
    before = "有没有讲黑洞的书"

    assert await titles_for(example, "那这个呢", previous=before) == ["时间简史"]
    assert await titles_for(example, "这本难吗", previous=before) == ["时间简史"]
    assert await titles_for(example, "那哲学的呢", previous=before) == ["苏菲的世界"]
    assert await titles_for(example, "那这个呢") == []
    for new_subject in ("今天跑步好累", "这个老师怎么这么凶", "谢谢", "那个", "还有"):
        assert await titles_for(example, new_subject, previous=before) == []


@pytest.mark.parametrize(
    "query", ["清华的分数线是多少", "强基计划有什么书推荐", "多少分能上北大", "高考 加分 政策"]
)
async def test_admission_policy_finds_nothing(tmp_path, query):
    library = library_of(tmp_path, {"a.md": "# 清华北大\n高考 强基 计划 分数 政策", "books.md": book("计划")})

    assert await library.search(query) == []
    assert await library.search("那这个呢", previous=query) == []


async def test_admission_policy_in_a_note_reaches_no_prompt(tmp_path):
    note = "# 通知\n## 往年分数线\n清华 688\n## 讲座\n周五在礼堂。\n去年录取线是 600。\n"
    library = library_of(tmp_path, {"a.md": note})

    assert library.standing_notes() == "通知 > 讲座\n周五在礼堂。"
    assert await library.search("清华") == []


async def test_short_notes_stand_in_the_prompt_and_are_found_too(tmp_path):
    library = library_of(tmp_path, {"rules.md": RULES, "books.md": book("甲")})

    assert library.standing_notes() == "群规 > 禁言\n晚上十一点以后全群禁言。"
    (passage,) = await library.search("几点禁言")
    assert (passage.source, passage.title, passage.file, passage.line) == ("群规", None, "rules.md", 2)


async def test_long_notes_are_searched_instead(tmp_path):
    library = library_of(tmp_path, {"rules.md": RULES, "long.md": "长长的句子。" * 500})

    assert library.standing_notes() == ""
    assert [passage.file for passage in await library.search("几点禁言")] == ["rules.md"]
    assert await library.search("禁言", books_only=True) == []


def test_the_example_note_says_that_it_is_no_school_s_rule(example):
    assert "示例" in example.standing_notes()
    assert "不是哪所学校的规定" in example.standing_notes()


@pytest.mark.parametrize(("day", "is_valid"), [(9, False), (10, True), (20, True), (21, False)])
async def test_dates_filter_before_ranking(tmp_path, monkeypatch, day, is_valid):
    dates = "- 有效期从：2027年1月10日\n- valid-until: 2027/1/20\n"
    library = library_of(
        tmp_path, {"rules.md": dates + RULES, "books.md": book("甲", extra=dates) + book("乙")}
    )
    library.titles()  # The next day must not be served from today's view.
    monkeypatch.setattr(library_module, "today", lambda: date(2027, 1, day))

    assert bool(await library.search("几点禁言")) == is_valid
    assert bool(library.standing_notes()) == is_valid
    assert ("甲" in library.titles()) == is_valid
    assert await titles_for(library, "远方", books_only=True, limit=1) == ["甲" if is_valid else "乙"]


@pytest.mark.parametrize(
    "link", ["[这里](more/b.md#申诉)", "[[more/b#申诉|这里]]", "[这里](more/b.md#%E7%94%B3%E8%AF%89)"]
)
async def test_links_are_followed_one_step(tmp_path, link):
    files = {
        "a.md": f"# 禁言\n被禁言了看{link}。[旧的](old.md) [书](books.md#甲) [外面](../secret.md)",
        "more/b.md": "# 办事\n## 别的\n无关。\n## 申诉\n私聊管理员，再看[下一页](../c.md)。",
        "c.md": "第三页。",
        "old.md": "有效期至：2020-01-01\n过期了。",
        "books.md": book("甲", read="在读"),
        "../secret.md": "文件夹外面。",
    }
    passages = await library_of(tmp_path, files).search("被禁言怎么办")

    assert [(passage.file, passage.line) for passage in passages] == [("a.md", 1), ("more/b.md", 4)]
    assert "被禁言了看这里。" in passages[0].text


@settings(deadline=None, max_examples=60)
@given(st.text(st.sampled_from("推荐本书那这个呢吗，《》 的a1\n高考\ud800") | st.characters()), st.text())
def test_any_message_is_understood_or_refused(message, previous):
    query = understand(message, previous)

    assert query is None or all(query.runs)


async def cpu_milliseconds(library, query):
    times = []
    for _ in range(9):
        start = time.thread_time()
        await library.search(query)
        times.append(time.thread_time() - start)
    return statistics.median(times) * 1000


@pytest.mark.parametrize("query", ["食堂的饭好吃", "推荐本书吧", "考砸了，有没有讲挫折的书"])
async def test_the_example_is_searched_in_under_a_millisecond(example, query):
    assert await cpu_milliseconds(example, query) < 1


async def test_3000_chunks_are_searched_in_under_20_ms(tmp_path):
    draw = random.Random(1)
    vocabulary = ["".join(chr(0x6000 + draw.randrange(1500)) for _ in range(2)) for _ in range(3000)]
    weights = [1 / rank for rank in range(1, 3001)]

    def prose(words):
        return "，".join(draw.choices(vocabulary, weights, k=words))

    books = "".join(book(f"第{number}卷", prose(20)) for number in range(1000))
    notes = "".join(f"## {number}\n{prose(40)}\n" for number in range(2000))
    library = library_of(tmp_path, {"books.md": books, "notes.md": notes})
    common = f"{vocabulary[0]}{vocabulary[1]}是什么"

    assert len(await library.search(common)) == 3
    for query in (common, "推荐本书", f"推荐本书，{prose(130)}", "有" * 10_000):
        assert await cpu_milliseconds(library, query) < 20


def test_the_settings_and_keyword_search_import_nothing_heavy():
    check = (
        "import sys, owl_llm.settings; assert not {'aiohttp', 'yaml', 'redis'} & set(sys.modules);"
        "import owl_llm.knowledge.library; assert 'numpy' not in sys.modules"
    )

    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


NOTICES = {
    "a.md": "# 高三安排\n二模定于4月8日至10日。5月6日正式上课。\n",
    "b.md": "# 体测通知\n体测时间：3月2日。满分100分，60分合格。\n",
}


@pytest.mark.parametrize(
    ("query", "files"),
    [
        *[
            (query, ["a.md"])
            for query in ("二模几号", "二模是哪几天", "二模时间", "二模在周几来着", "哪天开学")
        ],
        ("体测多少分及格", ["b.md"]),
        ("校庆时间", []),
        ("今天几号", []),
    ],
)
async def test_the_words_that_ask_for_a_date_or_a_figure_are_no_part_of_the_topic(tmp_path, query, files):
    assert [each.file for each in await library_of(tmp_path, NOTICES).search(query)] == files


@pytest.mark.parametrize("query", ["跟发小闹掰了，想看本书", "想读点杂书"])
async def test_an_unmatched_request_gets_gentle_books_first(tmp_path, query):
    shelf = "".join(book(f"第{n}册") for n in range(20)) + book("灯塔").replace("所有人", "遇到挫折的人")
    shelf += book("长夜").replace("所有人", "迷茫的人").replace("提醒：无", "提醒：很沉重")
    first, *others = await titles_for(library_of(tmp_path, {"books.md": shelf}), query)
    assert (first, len(others), "长夜" in others) == ("灯塔", 2, False)
