import asyncio
import io

import psutil
import pytest
from aiohttp import web
from PIL import Image
from yarl import URL

from owl_core.text import squeeze
from owl_llm.lines import line
from owl_llm.pictures.decoding import decode
from owl_llm.pictures.download import MAX_BYTES, download, is_allowed
from owl_llm.pictures.problems import Problem
from owl_llm.reply.cues import cue
from owl_llm.reply.questions import count_questions
from owl_llm.settings import PictureSettings
from owl_safety.outbound.gate import find_fault
from tests.llm.turns import serving
from tests.support.waiting import eventually


@pytest.mark.parametrize(
    ("link", "allowed"),
    [
        ("https://multimedia.nt.qq.com.cn/download?appid=1&rkey=a%2Fb", True),
        ("http://GCHAT.qpic.cn:80/a", True),
        ("https://gchat.qpic.cn:8443/a", False),
        ("https://gchat.qpic.cn.example.org/a", False),
        ("https://xgchat.qpic.cn/a", False),
        ("https://gchat.qpic.cn@example.org/a", False),
        ("https://example.org\\@gchat.qpic.cn/a", False),
        ("ftp://gchat.qpic.cn/a", False),
    ],
)
def test_a_host_must_be_listed_exactly(link, allowed):
    """Only the rule is asked: nothing is fetched."""
    try:
        verdict = is_allowed(URL(link, encoded=True), PictureSettings().hosts)
    except ValueError:
        verdict = False
    assert verdict is allowed


async def test_an_unlisted_server_is_never_contacted_even_by_redirect():
    contacted = []

    async def unlisted(request):
        contacted.append(request.path)
        return web.Response(body=b"private")

    async def listed(request):
        targets = {"/away": f"http://{other}/", "/near": "/file?key=a%2Fb", "/loop": "/loop"}
        if request.path in targets:
            return web.Response(status=302, headers={"Location": targets[request.path]})
        return web.Response(body=request.raw_path.encode())

    async with serving(unlisted) as other, serving(listed) as host:
        assert await download(f"http://{host}/near", [host]) == b"/file?key=a%2Fb"
        assert await download(f"http://{host}/loop", [host]) is Problem.LOST
        assert await download(f"http://{host}/away", [host]) is Problem.UNREADABLE
        assert await download(f"http://{other}/", [host, "127.0.0.1"]) is Problem.UNREADABLE
    assert not contacted


@pytest.mark.parametrize(("piece", "problem"), [(2**20, Problem.TOO_LARGE), (1, Problem.LOST)])
async def test_an_endless_or_dripping_download_is_cut_off(piece, problem, monkeypatch):
    if piece == 1:
        monkeypatch.setattr("owl_llm.pictures.download.DOWNLOAD_SECONDS", 0.2)

    async def endless(request):
        response = web.StreamResponse()
        await response.prepare(request)
        for _ in range(4 * MAX_BYTES // piece):
            await response.write(b"x" * piece)
            await asyncio.sleep(0.01)
        return response

    async with serving(endless) as host:
        assert await download(f"http://{host}/", [host]) is problem


def saved(kind, mode="RGB", size=(40, 40)):
    file = io.BytesIO()
    Image.new(mode, size).save(file, kind)
    return file.getvalue()


async def test_a_file_is_judged_by_its_bytes_and_its_pixels():
    good = [saved("JPEG", "CMYK"), saved("PNG", "RGBA"), saved("GIF", "P"), saved("WEBP")]
    bad = [saved("BMP"), saved("TIFF"), saved("JPEG")[:-20], b"<html>", b""]
    answers = await decode("low", [*good, *bad, saved("PNG", "1", (6000, 6000))])
    assert [answer[:4] for answer in answers[:4]] == ["/9j/"] * 4
    assert answers[4:] == [*[Problem.UNREADABLE] * 5, Problem.TOO_LARGE]


async def test_a_worker_does_not_outlive_a_turn_that_gave_up():
    before = set(psutil.Process().children())
    work = asyncio.create_task(decode("low", [saved("PNG", "1", (4900, 4900))] * 50))
    [worker] = await eventually(lambda: set(psutil.Process().children()) - before)
    work.cancel()
    await asyncio.wait([work])
    await eventually(lambda: not worker.is_running(), timeout=3)


@pytest.mark.parametrize("problem", Problem)
def test_each_problem_has_a_line_that_asks_nothing_and_passes_the_gate(problem):
    text = line(f"picture_{problem}")
    assert (count_questions(text), find_fault(text), find_fault(text, crisis=True)) == (0, None, None)


@pytest.mark.parametrize(
    ("text", "unsuitable"),
    [
        ("同城 约 炮\n扫码加我", True),
        ("上头电子烟\n有货私聊", True),
        ("时时彩计划群，稳赚不赔", True),
        ("有性生殖：精子与卵细胞结合形成受精卵", False),
        ("禁毒知识竞赛：冰毒、大麻属于毒品", False),
        ("远离色情网站和网络赌博", False),
        ("曹操逼迫汉献帝，大约炮声响了一夜", False),
        ("路口交通拥堵，港口交易额增长", False),
    ],
)
def test_the_text_rules_tell_an_advertisement_from_a_lesson(text, unsuitable):
    assert bool(cue("unsuitable").search(squeeze(text))) is unsuitable
