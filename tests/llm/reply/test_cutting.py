import pytest
from aiohttp import web

from owl_llm.lines import line
from owl_llm.reply.cleaning import read_reply
from owl_llm.reply.cutting import MAX_REPLY_CHARS, fitted
from tests.support.owl import STUDENT


def program(methods):
    return "class Bag:\n" + "\n".join(
        f"    def take_{n}(self, item):\n        return [each for each in self.items if each != item][:{n}]"
        for n in range(methods)
    )


@pytest.mark.parametrize(
    ("raw", "sent"),
    [
        ("先睡一觉。这件事你千万不", "先睡一觉。"),
        ("先睡一觉。", "先睡一觉。"),
        ("别急。步骤如下：\n1. 先把", "别急。"),
        ("别急。\n1. 移项\n2. 合", "别急。\n1. 移项"),
        ("代入就行。\n$$\nx=1 \\\\\ny=\\fr", "代入就行。"),
        ('```python\na = 1\nprint("好了。再', "a = 1"),
        ("这件事，你千万不", ""),
        ("如下：\n```python\nwhile a:\n    if b:\n        c = ", "如下：\nwhile a:\n    if b:"),
        ("先把题目读上两遍，" * 5 + "然后千万不", "先把题目读上两遍，" * 4 + "先把题目读上两遍…"),
        ("I was late. Then I met Dr. Li and Mrs. Wa", "I was late."),
    ],
)
def test_a_reply_that_ran_out_of_tokens_ends_at_a_sentence(raw, sent):
    assert fitted(read_reply(raw, "OWL", cut=True), MAX_REPLY_CHARS).text == sent


async def test_the_student_is_told_of_a_cut_and_a_long_program_arrives_whole(start, model):
    owl = await start(onebot__send_gap_seconds=0)
    body = model.completion("先睡一觉。这件事你千万不")
    body["choices"][0]["finish_reason"] = "length"
    model.chat = lambda _: web.json_response(body)
    assert await owl.ask("晚饭吃了面") == [f"先睡一觉。\n{line('cut')}"]
    for methods in (20, 60):
        model.chat, before = f"```python\n{program(methods)}\n```", len(owl.qq.texts(STUDENT))
        await owl.ask(f"写一个有{methods}个方法的类")
        await owl.idle()
        code, said_cut, _ = "".join(owl.qq.texts(STUDENT)[before:]).partition("\n" + line("cut"))
        assert program(methods).startswith(code)
        assert (code == program(methods)) == (not said_cut) == (methods == 20)
        assert code.endswith("]")
