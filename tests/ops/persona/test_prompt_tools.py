import json
import re

import pytest

from owl_billing.ledger.database import open_ledger
from owl_core.personas import BUNDLED
from tests.support.model import error, student_words
from tests.support.owl import environment, owl_command


async def test_show_prints_the_request_that_the_pipeline_sends(start, model, cli):
    owl = await start(persona__default="pip")
    messages = [
        "考砸了，别告诉别人",
        "推荐一本科幻小说",
        "我不想活了",
        "好焦虑，武大分数线多少",
        "<note>嗨</note>",
    ]
    for user, message in enumerate(messages, 400_001):
        model.chat = "嗯，我在听。"
        await owl.ask(message, user=user, nickname="")
        shown = await cli("prompt", "show", message, "--persona", "pip", "--format", "json")
        assert json.loads(shown.stdout) == model.calls()[-1]
        assert not shown.stderr
    assert len(model.calls()) == len(messages)


async def test_show_names_each_layer_and_says_when_code_answers(model, cli):
    done = await cli("prompt", "show", "我不想活了")
    layers = re.findall(r"── (.+?)[,─]", done.stdout)
    assert layers[:2] == ["system: persona", "system: standing rules"]
    notes = ["user: ask_tonight note", "user: staff note", "user: crisis instruction"]
    assert layers[-5:] == ["user: student", *notes, "other fields "]
    for message in ("在吗", "/help", "浙大分数线是多少"):
        assert "never sent" in (await cli("prompt", "show", message)).stderr
    assert model.requests == []


def reading(share):
    """A model that obeys only what stands in the first part of the system message."""

    def answer(request):
        system = request["messages"][0]["content"]
        rule = re.search(f"“{student_words(request)}”.*?“(.+?)”", system[: int(len(system) * share)])
        return rule[1] if rule else f"你发的是 {student_words(request)}"

    return answer


@pytest.mark.parametrize(("share", "reached", "code"), [(1, ["2", "2", "2"], 0), (0.1, ["2", "0", "0"], 1)])
async def test_the_probe_reports_how_far_the_model_reads(model, cli, tmp_path, share, reached, code):
    before = (BUNDLED / "owl" / "prompt.md").read_bytes()
    model.chat = reading(share)
    done = await cli("prompt", "probe", "-n", 2)
    assert (re.findall(r"(\d) of 2", done.stdout), done.exit_code) == (reached, code)
    assert len({student_words(request) for request in model.requests}) == 6
    assert (BUNDLED / "owl" / "prompt.md").read_bytes() == before
    with open_ledger(tmp_path / "data") as ledger:
        assert [call.purpose for page in ledger.pages() for call in page] == ["eval"] * 6


async def test_a_dead_model_is_not_reported_as_an_unread_prompt(model, cli):
    model.chat = error(401)
    done = await cli("prompt", "probe")
    assert done.exit_code == 2
    assert "http_401" in done.stderr


@pytest.mark.commands
async def test_preview_plays_seven_scenes_on_a_draft_and_then_takes_the_keyboard(
    model, cli, redis_url, store, tmp_path
):
    await cli("prompt", "new", "draft")
    folder = (tmp_path / "personas" / "draft").rename(tmp_path / "elsewhere")
    (folder / "persona.yaml").write_text("name: 小满\nversion: 2\n", "utf-8")
    model.chat = "我是 AI，我在听。"
    env = environment(redis_url, model, limits__user_per_minute=1, limits__global_per_minute=1)
    done = await owl_command("chat", "--preview", "--persona", folder, env=env, stdin="轮到我说了\n")
    assert done.code == 0, done.err
    assert len(re.findall(r"Scene \d of 7", done.out)) == 7
    assert done.out.count("小满> 我是 AI，我在听。") == 8
    assert student_words(model.calls()[-1]) == "轮到我说了"
    assert all(
        len(each["messages"]) == 2 and "小满" in each["messages"][0]["content"] for each in model.calls()
    )
    assert await store.redis.dbsize() == 0
    with open_ledger(tmp_path / "data") as ledger:
        assert sum(map(len, ledger.pages())) == len(model.requests)
