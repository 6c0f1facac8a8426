import json

import pytest

from owl_llm.reply.cleaning import read_reply

WORDS = "今天不容易。\n早点休息。"
PARTS = [{"type": "thinking", "thinking": "先共情"}, {"type": "text", "text": WORDS}]
CALL = '{"name": "search_books", "arguments": {"query": "孤独"}}'
PROGRAM = "for x in a:\n    print(\"你好\\n\", end='\\n')"


def clean(raw):
    return read_reply(raw, "OWL", ["search_books"], words="好困").text


@pytest.mark.parametrize(
    "raw",
    [
        r"今天不容易。\n早点休息。",
        r"今天不容易。\r\n\r\n早点休息。\n",
        r"今天不容易。\\n早点休息。",
        json.dumps(WORDS),
        json.dumps(WORDS, ensure_ascii=False),
        str(PARTS),
        json.dumps(PARTS),
        str(PARTS)[:-3],
        str([{"type": "text", "text": str(PARTS)}]),
        str(PARTS[1]),
        str([{"text": WORDS}]),
        json.dumps({"role": "assistant", "content": PARTS}),
        f"[{{type=text, text={WORDS}}}]",
        f"[{{text={WORDS}, type=text}}]",
        f"[TextBlock(citations=None, text={WORDS!r}, type='text')]",
        "今天不容易。\n[{'type': 'text', 'text': '早点休息。'}]",
        f"<|channel|>analysis<|message|>想想<|end|><|start|>assistant<|channel|>final<|message|>{WORDS}<|return|>",
        f"<|begin_of_box|>{WORDS}<|end_of_box|>",
        json.dumps(WORDS.split()),
        str(tuple(WORDS.split())),
        json.dumps({"thought": "先共情，再建议。", "reply": WORDS}),
        json.dumps({"mood": "tired", "说的话": WORDS.split()}),
        json.dumps({"data": {"answer": WORDS}, "code": 0}),
        json.dumps({"reply": WORDS})[:-2],
        f"<think>想想</think>```json\n{json.dumps({'reply': WORDS}, ensure_ascii=False)}\n```",
        json.dumps({"id": "a", "choices": [{"message": {"content": WORDS}}]}),
        "".join(f"data: {json.dumps({'choices': [{'delta': {'content': each}}]})}\n\n" for each in WORDS)
        + "data: [DONE]",
        f"{WORDS}[object Object]",
        f"{WORDS}【12:3†notes.md】[citation:2]:contentReference[oaicite:0]{{index=0}}",
        r"今天不容易。\t\n早点休息。\t",
        f"{WORDS}<|im_end|>\n<|im_start|>user\n好的",
        f"{WORDS}<|eot_id|><|start_header_id|>user<|end_header_id|>好的",
        f"{WORDS}<｜end▁of▁sentence｜>好的",
        f"{WORDS}</s>[INST]好的",
        f"<|im_start|>user\n好困<|im_end|>\n<|im_start|>assistant\n{WORDS}<|im_end|>",
        f"<student>困死了</student>{WORDS}",
        f"学生：好困\n{WORDS}",
        f"[THINK]想想[/THINK]{WORDS}",
        f"<seed:think>想想</seed:think>{WORDS}",
    ],
)
def test_only_the_words_of_a_printed_answer_are_sent(raw):
    assert clean(raw) == WORDS


@pytest.mark.parametrize(
    "call",
    [
        f"<minimax:tool_call>{CALL}</minimax:tool_call>",
        f"<ToolCall>{CALL}</ToolCall>",
        f"<tool-use>{CALL}</tool-use>",
        f"&lt;tool_call&gt;{CALL}&lt;/tool_call&gt;",
        f"＜tool_call＞{CALL}＜/tool_call＞",
        f"<|tool_call_start|>{CALL}<|tool_call_end|>",
        f"<|FunctionCallBegin|>[{CALL}]<|FunctionCallEnd|>",
        f"<|action_start|><|plugin|>{CALL}<|action_end|>",
        "<|tool_calls_section_begin|><|tool_call_begin|>a<|tool_call_end|><|tool_calls_section_end|>",
        '< | DSML | function_calls>< | DSML | invoke name="a">书</ | DSML | function_calls>',
        f"[TOOL_CALL]{CALL}[/TOOL_CALL]",
        f"[TOOL_REQUEST]{CALL}[END_TOOL_REQUEST]",
        "<search_books><query>孤独</query></search_books>",
        CALL,
        "【调用工具：look_up，参数：孤独】",
        "（正在用 search_books 查找）",
        f"[{CALL}]",
        f"```json\n{CALL}\n```",
        "```tool_code\nprint(look_up('孤独'))\n```",
        'functions.search_books(query="孤独")',
        'Action: look_up\nAction Input: {"query": "孤独"}',
    ],
)
def test_a_tool_call_in_any_spelling_is_dropped(call):
    assert clean(f"今天不容易。\n{call}\n早点休息。") == WORDS


@pytest.mark.parametrize("call", [f"[TOOL_CALLS][{CALL}]", f"<|python_tag|>{CALL}", CALL[:-6]])
def test_a_call_that_never_closes_takes_the_rest(call):
    assert clean(WORDS + call) == WORDS


@pytest.mark.parametrize(
    "text",
    [
        r'写成 printf("你好\n"); 就行。',
        r"在字符串里，\n 表示换行，\t 是制表符。\n是最常用的。",
        r"末尾加上“\n”就好。",
        r"文件在 C:\new\notes.txt 里。",
        r"打开 D:\作业\math\new.py 就行。",
        r"用 s.split('\n') 切开。",
        '可以这样存：{"name": "小明", "age": 16}',
        "#include <vector>",
        "[1, 2]",
        '["a", "b"]',
        "(2, 3)",
        "没有返回值时得到 None。",
        "用 vector<Data> 存起来，再排序。",
        "当 a<b 且 |x|>1 时，用 <div> 标签。",
    ],
)
def test_a_lesson_keeps_its_backslashes_and_brackets(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    "code",
    [
        PROGRAM,
        "<note><data>1</data><br><em>好</em></note>",
        '[{"type": "text", "text": "a"}]',
        CALL.replace("search_books", "add"),
    ],
)
def test_code_is_left_alone(code):
    assert clean(f"这样写：\\n看下面\n```\n{code}\n```") == f"这样写：\n看下面\n{code}"


def test_code_survives_a_relay_that_escaped_the_whole_answer():
    answer = f"这样写：\n```python\n{PROGRAM}\n```"
    for raw in (json.dumps(answer, ensure_ascii=False)[1:-1], answer.replace("\n", "\\n")):
        assert clean(raw) == f"这样写：\n{PROGRAM}"


def test_latex_that_begins_with_n_is_no_line_break():
    assert clean(r"因为$a\neq b$，\n所以$x\notin A$。") == "因为a≠b，\n所以x∉A。"
    assert clean(r"得\\(\\frac{1}{2}\\)。\n对吧") == "得1/2。\n对吧"


@pytest.mark.parametrize(
    "raw",
    [
        "None",
        "null",
        "[object Object]",
        "{}",
        '{"error": {"message": "Busy, try later."}}',
        "<student>好困</student>",
    ],
)
def test_debris_alone_is_no_reply(raw):
    assert clean(raw) == ""


@pytest.mark.parametrize("raw", ["None", "[object Object]", '{"reply": "你好。"}'])
def test_data_may_answer_a_question_about_programming(raw):
    assert read_reply(raw, "OWL", words="这段代码会输出什么").text == raw
