"""What a student types: commands, and words that go into a prompt."""

import re
import unicodedata

from hypothesis import example, given
from hypothesis import strategies as st

from owl_llm.prompt import fences
from owl_safety.inbound.commands import Command, Parsed, parse, split
from tests.fuzz.inputs import made_of, seeded

COMMANDS = made_of(
    *"/／ \u3000\n。!~第条12２", "忘记", "记忆", "forget", "删除", "求助", "SOS", "我", " " * 40, most=6
)
TAGS = made_of(
    *"<＜﹤>/／|｜ \n\u200b\u2060\xad好", "student", "note", "data", "ｎｏｔｅ", "&lt;", " " * 10, most=8
)
VERBS = {"回复": "reply", "reply": "reply", "re": "short"}


@seeded
@given(st.sampled_from(["", "/", "／"]), COMMANDS)
@example("/", "忘记" + " " * 40 + "2")
@example("/", "忘记1" + " " * 40 + "2")
@example("/", "忘记" + "ﷺ" * 3)
def test_nothing_is_erased_but_by_the_whole_message(slash, rest):
    parsed = parse(slash + rest)
    plain = "".join(unicodedata.normalize("NFKC", slash + rest).casefold().split()).rstrip("。.!~")
    if parsed:
        assert plain.startswith("/")
    if parsed == Parsed(Command.FORGET):
        assert plain in ("/忘记", "/忘记我", "/forget")
    if parsed and parsed.command is Command.DROP_FACT:
        assert [int(number) for number in re.findall(r"\d+", plain)] == [parsed.number]


@seeded
@given(st.sampled_from(["/", "／", " / "]), st.sampled_from(["回复", "reply", "ＲＥＰＬＹ"]), COMMANDS | TAGS)
def test_arguments_stay_as_they_were_typed(slash, verb, rest):
    assert split(slash + verb + rest, VERBS) == ("reply", rest.strip())
    assert split(verb + rest, VERBS) is None


@seeded
@given(st.lists(TAGS, max_size=3).map(tuple))
@example(("<", "/student>"))
@example(("<\u200b/student>",))
@example(("<\xad/student>",))
def test_no_words_can_open_or_close_a_fence(lines):
    """As a lenient reader would see them: full-width letters folded, and whatever is invisible skipped."""
    folded = unicodedata.normalize("NFKC", fences.student(lines))
    seen = "".join(each for each in folded if not each.isspace() and unicodedata.category(each) != "Cf")
    assert re.findall(r"</?(?:student|note|data)|<\|", seen) == ["<student", "</student"]


@seeded
@given(TAGS)
def test_escaping_twice_changes_nothing_more_and_keeps_the_words(text):
    once = fences.escape(text)
    assert fences.escape(once) == once
    assert once.count("好") == text.count("好")
