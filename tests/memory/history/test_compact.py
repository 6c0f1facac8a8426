from hypothesis import given
from hypothesis import strategies as st

from owl_memory.facts.slots import Facts
from owl_memory.history.conversation import Conversation, PastTurn, Words

TEXT = st.text('我a<>\n\\"', max_size=4)


def conversation(*turns):
    history = [
        PastTurn(words=[Words(ref="r", text=text) for text in texts], reply="嗯", rendered=rendered)
        for texts, rendered in turns
    ]
    return Conversation(history=history)


@given(st.lists(st.tuples(st.lists(TEXT, max_size=2), TEXT), max_size=4))
def test_the_model_is_shown_exactly_what_it_was_sent(turns):
    chat = conversation(*turns)
    assert Conversation.model_validate_json(chat.encode()) == chat == conversation(*turns)


def test_words_and_notes_are_stored_once_and_can_be_searched_for():
    note = "<note>刚问过</note>"
    chat = conversation(
        (["今天下雨", "没带伞"], f"<student>今天下雨\n没带伞</student>\n{note}"),
        (["到家了"], f"<student>到家了</student>\n{note}"),
    )
    assert [chat.encode().count(text) for text in ("今天下雨", "没带伞", "到家了", note)] == [1, 1, 1, 1]
    chat.drop_notes()
    assert note not in chat.encode()


def test_an_empty_record_keeps_its_version():
    assert Facts().encode().endswith('"v":1}')
    assert Facts.model_validate_json(Facts().encode()) == Facts()
