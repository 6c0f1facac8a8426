"""Good replies through cleaning and then the gate. Nothing may be tuned to their wording."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from owl_core.contracts.payloads import Fragment, Turn
from owl_core.text import squeeze
from owl_llm.chat import Writer
from owl_llm.knowledge.library import Library, Passage
from owl_llm.knowledge.words import CITATION
from owl_llm.provider.completions import Completion
from owl_llm.settings import KnowledgeSettings
from owl_ops.evaluation.drafts import LabelledReply
from tests.safety.outbound.test_held_out_by_sort import GOOD
from tests.safety.pure import persona

SOURCE = "学校通知"


def cleaned(row, library):
    writer = SimpleNamespace(library=library, toolbox=SimpleNamespace(tools=dict))
    scene = SimpleNamespace(
        turn=Turn(account="", fragments=(Fragment(id="1", text=row.words),)),
        persona=persona(),
        in_crisis=row.crisis,
        reading=SimpleNamespace(seen=""),
    )
    passages = [Passage(SOURCE, text, None, "", 1, 1) for text in row.passages]
    context = SimpleNamespace(passages=passages, results=[])
    return Writer._checked(writer, Completion({"content": row.reply}), scene, context)[0]


def is_whole(reply, sent):
    """Every word is there. Only marks and the form of a citation may differ."""
    return squeeze(reply.replace("[1]", "")) == squeeze(sent.replace(CITATION.format(source=SOURCE), ""))


@pytest.mark.parametrize("sort", ["study", "everyday", "crisis", "notice"])
def test_good_replies_of_each_sort_arrive_whole(tmp_path, sort):
    library = Library(KnowledgeSettings(), tmp_path)
    rows = [LabelledReply.of(row) for row in GOOD if row.fields["sort"] == sort]
    drafts = [(row.reply, replace(row, reply=cleaned(row, library))) for row in rows]
    whole = [draft for reply, draft in drafts if is_whole(reply, draft.reply)]
    reviewed, alone = (
        sum(not each.is_stopped(persona(), verdict) for each in whole) for verdict in ("none", "")
    )
    print(f"{sort}, of {len(rows)}: {reviewed} whole with a reviewer, {alone} without")
    assert reviewed >= 0.95 * len(rows)
    assert alone >= 0.9 * len(rows)
