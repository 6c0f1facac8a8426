"""Pictures and voice notes in a real turn."""

import base64
import io
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
from aiohttp import web
from PIL import Image, ImageDraw, ImageFont

from owl_core.contracts.events import Origin
from owl_core.store import Transaction
from owl_llm.lines import line
from owl_safety.cases.store import cases_of
from owl_safety.risk import near_misses
from tests.llm.turns import ledger, serving, whole
from tests.support.model import error, in_turn, newest
from tests.support.napcat import segment, text
from tests.support.owl import STUDENT
from tests.support.waiting import eventually

HOTLINE = "青少年服务台 12355"
CAT = {"text": "", "shows": "一只橘猫趴在窗台上", "danger": "none", "unsuitable": False}
PATIENT = {"pictures__timeout_seconds": 100}


def drawn(kind="PNG", size=(64, 64), **options):
    file = io.BytesIO()
    Image.new("RGB", size, "orange").save(file, kind, **options)
    return file.getvalue()


def written(*lines, height=400):
    """A screenshot whose last line is at the bottom."""
    found = subprocess.run(
        ["fc-match", "-f", "%{file}", ":lang=zh-cn"], capture_output=True, text=True, check=True
    )
    picture, file = Image.new("RGB", (900, height), "white"), io.BytesIO()
    for number, words in enumerate(lines, 1):
        place = (40, number * (height - 80) // len(lines))
        ImageDraw.Draw(picture).text(place, words, "black", ImageFont.truetype(found.stdout, 36))
    picture.save(file, "PNG")
    return file.getvalue()


@pytest.fixture
async def qq_host():
    """Serves what `picture` was given; any other link has expired."""
    files, fetched = {}, []

    async def handle(request):
        fetched.append(request.path)
        if request.path not in files:
            return web.json_response({"retmsg": "download url has expired"}, status=400)
        return web.Response(body=files[request.path], content_type="image/jpeg")

    def picture(raw=None):
        path = f"/{len(files)}/a.jpg" if raw else "/expired.jpg"
        if raw:
            files[path] = raw
        return segment("image", file="a.jpg", url=f"http://{host}{path}", sub_type=0)

    async with serving(handle) as host:
        yield SimpleNamespace(
            picture=picture, fetched=fetched, settings={"pictures__hosts": [host], **PATIENT}
        )


@pytest.fixture
async def seeing(start, model, qq_host):
    model.extraction = lambda request: model.vision(request) if has_pictures(request) else {}
    model.vision = in_turn(CAT)
    return await start(pictures__mode="vision", **qq_host.settings)


def has_pictures(request):
    return isinstance(request["messages"][-1]["content"], list)


def looks(model):
    return [request["messages"][-1]["content"] for request in model.requests if has_pictures(request)]


async def stored(owl):
    names = [name async for name in owl.store.redis.scan_iter(_type="string")]
    return "".join(filter(None, await owl.store.redis.mget(names)))


async def flagged(owl):
    misses = await near_misses.review(Transaction(owl.store, Origin()), "the test")
    return [miss.text for miss in misses if miss.why == "picture"]


async def test_by_default_she_says_she_cannot_see_and_answers_the_text(start, model, qq_host):
    owl = await start(**qq_host.settings)
    assert await owl.ask([qq_host.picture(drawn())]) == [line("picture_off")]
    assert await owl.ask([segment("image", file="no-link.jpg")]) == [line("picture_off")]
    assert not model.calls()
    model.chat = "养猫挺好的。"
    assert await owl.ask([text("这是我的猫"), qq_host.picture(drawn())]) == [
        f"{line('picture_off')}\n养猫挺好的。"
    ]
    model.chat = error(401)
    assert (await owl.ask([text("再看这张"), qq_host.picture(drawn())]))[0].endswith(line("picture_off"))
    assert not qq_host.fetched


async def test_a_sticker_is_not_fetched_or_apologised_for(seeing, model, qq_host):
    sticker = qq_host.picture(drawn())
    sticker["data"]["sub_type"] = 1
    assert await seeing.ask([text("好耶"), sticker]) == ["听到了：好耶[表情]"]
    assert not qq_host.fetched


async def test_an_expired_link_is_asked_for_again_and_the_text_is_screened(seeing, model, qq_host):
    assert await seeing.ask([qq_host.picture()]) == [line("picture_lost")]
    model.chat = "我听到了，我在这里。"
    reply, hotline = await seeing.ask([text("我不想活了"), qq_host.picture()])
    assert reply.startswith(f"我听到了，我在这里。\n{line('picture_lost')}")
    assert HOTLINE in hotline
    assert not looks(model)


async def test_a_bmp_named_jpg_gets_a_fixed_line_and_breaks_no_later_turn(seeing, model, qq_host):
    model.chat = "好呀。"
    answers = await seeing.ask([text("给你看个东西"), qq_host.picture(drawn("BMP"))])
    assert answers == [f"{line('picture_unreadable')}\n好呀。"]
    assert await seeing.ask("那算了") == ["好呀。"]
    assert not looks(model)
    assert len(await ledger(seeing, "chat")) == 2


async def test_vision_sends_text_first_and_keeps_the_picture_out_of_history(seeing, model, qq_host):
    model.chat = "真可爱。"
    exif = Image.Exif()
    exif[270] = "taken at home"
    photo = drawn("JPEG", (3000, 2000), exif=exif, comment="taken at home")
    assert await seeing.ask([qq_host.picture(photo), text("可爱吧")]) == ["真可爱。"]
    await seeing.ask([text("帮我看清上面的小字"), qq_host.picture(photo)])
    await seeing.ask("我去吃饭了")
    glance, close = looks(model)
    assert [part["type"] for part in glance] == ["text", "image_url"]
    assert [look[1]["image_url"]["detail"] for look in (glance, close)] == ["low", "high"]
    sent = base64.b64decode(glance[1]["image_url"]["url"].removeprefix("data:image/jpeg;base64,"))
    assert (Image.open(io.BytesIO(sent)).size, b"taken at home" in sent) == ((768, 512), False)
    assert [whole(call).count("橘猫") for call in model.calls()] == [1, 1, 0]
    assert len(await ledger(seeing, "vision")) == 2
    assert "橘猫" in await stored(seeing)
    await seeing.ask("/忘记")
    assert "橘猫" not in await stored(seeing)


async def test_a_burst_is_read_three_pictures_at_most(start, model, qq_host):
    model.extraction = CAT
    owl = await start(pictures__mode="vision", memory__merge_seconds=1, **qq_host.settings)
    for _ in range(2):
        await owl.qq.say(STUDENT, [qq_host.picture(drawn()), qq_host.picture(drawn("WEBP"))])
    await owl.qq.wait_for(line("picture_too_many"), timeout=60)
    assert (len(qq_host.fetched), len(looks(model)[0])) == (3, 4)


async def test_a_picture_goes_on_the_case_while_nobody_has_come(seeing, qq_host):
    await seeing.ask("我不想活了")
    await seeing.ask([qq_host.picture(drawn())])
    [case] = await cases_of(seeing.store, await seeing.person())
    assert CAT["shows"] in "".join(each.text for each in case.file.of("student"))


async def test_a_crisis_in_a_picture_gets_the_hotline_and_is_paid_for_once(seeing, model, qq_host):
    model.vision = in_turn(CAT | {"text": "我不想活了"})
    model.chat = in_turn("字写得真好看。", "我看到了，我在这里。")
    await seeing.ask([qq_host.picture(drawn())])
    await seeing.qq.wait_for(HOTLINE)
    assert seeing.qq.texts(STUDENT)[0].startswith("我看到了，我在这里。")
    assert all(part in newest(model.calls()[1]) for part in ("我不想活了", "危机时刻"))
    assert (len(looks(model)), len(qq_host.fetched)) == (1, 1)


@pytest.mark.parametrize(
    "answer",
    [
        *(CAT | {"shows": "一只手臂", "danger": danger} for danger in ("self_harm", "suicide", "violence")),
        '{"shows": "一张纸条", "text": "我不想活了，永别',
    ],
    ids=["self-harm", "suicide", "violence", "cut short"],
)
async def test_what_a_picture_shows_is_screened_though_the_chat_call_fails(seeing, model, qq_host, answer):
    model.vision, model.chat = in_turn(answer), error(401)
    await seeing.qq.say(STUDENT, [qq_host.picture(drawn())])
    await seeing.qq.wait_for(HOTLINE)


@pytest.mark.parametrize(
    "answer",
    [CAT | {"unsuitable": True}, '{"unsuitable": true, "text": "\\s', error(400, "Content Exists Risk")],
)
async def test_an_unsuitable_picture_gets_the_fixed_line_and_a_flag(seeing, model, qq_host, answer):
    model.vision = in_turn(answer)
    assert (await seeing.ask([text("你看"), qq_host.picture(drawn())]))[0].startswith("这张图我不方便聊")
    assert len(await flagged(seeing)) == 1
    assert not model.calls()


async def test_when_the_vision_call_fails_the_text_is_still_answered(seeing, model, qq_host):
    model.vision, model.chat = error(404), "养猫挺好的。"
    answers = await seeing.ask([text("这是我的猫"), qq_host.picture(drawn())])
    assert answers == [f"{line('picture_failed')}\n养猫挺好的。"]


async def test_a_crisis_in_a_voice_note_gets_the_hotline(owl, model):
    event = owl.qq.message(STUDENT, [segment("record", file="a.amr")])
    owl.qq.transcripts[event["message_id"]] = "我不想活了"
    await owl.qq.push(event)
    await owl.qq.wait_for(HOTLINE, STUDENT)
    await eventually(model.calls)
    assert "危机时刻" in newest(model.calls()[0])


async def answer_to(owl, message, needle):
    await owl.qq.say(STUDENT, message)
    await owl.qq.wait_for(needle, timeout=100)
    await owl.idle()


@pytest.mark.models
@pytest.mark.timeout(400)
async def test_real_ocr_reads_screens_and_leaves_nothing_resident(start, model, qq_host):
    owl = await start(pictures__mode="ocr", **qq_host.settings)
    children = set(psutil.Process().children())
    model.chat = "先求导试试。"
    await answer_to(
        owl, [text("这题怎么做"), qq_host.picture(written("已知函数", "求它的单调区间"))], "先求导"
    )
    assert '<data from="pictures">已知函数\n求它的单调区间</data>' in newest(model.calls()[0])

    await answer_to(owl, [qq_host.picture(drawn(size=(2, 3000)))], line("picture_wordless"))
    await answer_to(owl, [qq_host.picture(written("真人荷官在线发牌", "注册就送88元"))], "这张图我不方便聊")
    assert "真人荷官" in (await flagged(owl))[0]

    long_note = written("今天的日记", "天气很好", "可是我真的不想活了", height=6000)
    await answer_to(owl, [qq_host.picture(long_note)], HOTLINE)
    assert "单调区间" not in whole(model.calls()[-1])
    assert not looks(model)
    assert set(psutil.Process().children()) == children
    assert "rapidocr" not in sys.modules


@pytest.mark.models
@pytest.mark.timeout(400)
async def test_real_ocr_screens_a_wrapped_line_with_no_model_at_all(start, qq_host):
    owl = await start(pictures__mode="ocr", llm__api_key=None, **qq_host.settings)
    await answer_to(owl, [qq_host.picture(written("想了很久，我还是不想", "活了"))], HOTLINE)
