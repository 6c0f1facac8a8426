"""The largest inputs that are allowed, each in a process of its own with a cap on its memory."""

import asyncio
import io
import random
import sys
import time

import pytest
from PIL import Image

from owl_core.contracts.events import Origin
from owl_core.store import Transaction
from owl_core.store.identity import Identities
from owl_llm.knowledge.folder import MAX_CHUNKS
from owl_memory.history.conversation import Conversation
from owl_ops.backup.archive import opened
from owl_ops.config.settings import load_settings
from owl_safety.cases import roster
from owl_safety.cases.case import Case
from owl_safety.cases.file import CaseFile, Words
from owl_safety.cases.store import OPEN, save
from owl_safety.settings import SafetySettings
from tests.support import lanes
from tests.support.owl import environment

pytestmark = [
    pytest.mark.faults,
    pytest.mark.timeout(600),
    pytest.mark.skipif(sys.platform != "linux", reason="/proc"),
]

CAPPED = """
import resource, sys
def status(name):
    return int(next(line for line in open("/proc/self/status") if line.startswith(name)).split()[1]) // 1024
{imports}
base = status("VmRSS")
resource.setrlimit(resource.RLIMIT_DATA, ((status("VmData") + {cap} + {stacks}) << 20,) * 2)
{work}
print(base, status("VmHWM") - base, file=sys.stderr)
"""


async def added_megabytes(imports, work, cap, stdin=b"", env=None, stacks=0):
    """`stacks` is room for threads, which reserve memory that they never use."""
    pipe, code = asyncio.subprocess.PIPE, CAPPED.format(imports=imports, work=work, cap=cap, stacks=stacks)
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", code, stdin=pipe, stdout=pipe, stderr=pipe, env=env
    )
    out, err = await process.communicate(stdin)
    assert process.returncode == 0, err.decode()
    base, added = map(int, err.split()[-2:])
    print(f"{base} MB, and {added} MB more")
    assert added <= cap
    return out


async def test_the_largest_knowledge_folder_is_reloaded(tmp_path):
    draw = random.Random(1)
    characters = [chr(0x4E00 + number) for number in range(3000)]
    weights = [1 / (rank + 10) for rank in range(3000)]
    for page in range(MAX_CHUNKS // 500):
        sections = (
            f"## 第{n}节\n{''.join(draw.choices(characters, weights, k=380))}。\n" for n in range(499)
        )
        (tmp_path / f"{page}.md").write_text("".join(sections), encoding="utf-8")
    work = f"for _ in range(3): index = Index.load(Path({str(tmp_path)!r}))\nprint(len(index.chunks))"
    imports = "from pathlib import Path\nfrom owl_llm.knowledge.index import Index"
    assert int(await added_megabytes(imports, work, cap=60)) > 0.99 * MAX_CHUNKS


@pytest.mark.parametrize(("form", "size"), [("PNG", (1080, 23000)), ("WEBP", (1080, 5500))])
async def test_the_largest_picture_is_shrunk(form, size):
    Image.new("RGBA", size, (200, 10, 10, 128)).save(file := io.BytesIO(), form)
    raw = file.getvalue()
    out = await added_megabytes(
        "from owl_llm.pictures.worker import main", f"main('high', '{len(raw)}')", 120, raw
    )
    assert b'"text"' in out


@lanes.WAITING
async def test_twenty_thousand_students_are_backed_up(store, redis_url, model, tmp_path):
    chat = Conversation(account="1").encode()
    for block in range(20):
        async with store.redis.pipeline(transaction=False) as pipe:
            for person in (f"{number:024x}" for number in range(block * 1000, block * 1000 + 1000)):
                pipe.set(f"owl:p:{person}:chat:private", chat, ex=3600)
                for name in ("p:{}:facts", "p:{}:standing", "p:{}:trend", "safety:pace:{}", "spend:{}"):
                    pipe.set("owl:" + name.format(person), '{"v": 1}', ex=3600)
            await pipe.execute()
    imports = "from owl_ops.cli.commands.backup import command"
    work = f"command([{str(tmp_path / 'all.zip')!r}], standalone_mode=False)"
    await added_megabytes(imports, work, 40, env=environment(redis_url, model), stacks=200)
    with opened(tmp_path / "all.zip", load_settings(), checked=False) as backup:
        assert backup.manifest.keys >= 120_000


async def test_the_largest_roster_and_3000_cases_are_imported_saved_restored_and_erased(
    store, redis_url, model, tmp_path
):
    rows = (
        f"示例{n},{10**8 + n},高二({n % 60})班,老师{n % 60},家长{n} {138 * 10**8 + n}" for n in range(50_000)
    )
    (tmp_path / "roster.csv").write_text("\n".join(["姓名,QQ,班级,班主任,家长", *rows]), "gbk")
    file, identities = CaseFile(), Identities(store)
    for at in range(40):
        file.add(Words(at=at, role="student", text="今天的事情我不知道该跟谁说" * 7))
    for account in map(str, range(10**8, 10**8 + 3000)):
        tx = Transaction(store, Origin(person=await identities.person("qq", account)))
        case = Case.begin(account[:1] + account[-5:], tx.cause, account, time.time())
        await save(tx, SafetySettings(), None, case.model_copy(update={"file": file}))
        await tx.commit()

    async def run(module, *words):
        print(module, end=": ")
        work = f"try: command({list(words)!r})\nexcept SystemExit as end: assert not end.code"
        imports = f"from owl_ops.cli.commands.{module} import command"
        await added_megabytes(imports, work, 40, env=environment(redis_url, model), stacks=200)

    await run("roster", "import", "roster.csv")
    await run("backup", "all.zip")
    await store.redis.flushall()
    await run("restore", "all.zip")
    assert (await roster.size(store), await store.redis.hlen(OPEN)) == (50_000, 3000)
    await run("privacy", "erase", str(10**8))


@pytest.mark.parametrize("row", [b"a,", b'"\n",,,,,'])
async def test_a_csv_of_one_huge_row_is_refused(row):
    imports = "from owl_ops.roster.reading import BadRoster, read"
    work = "try: read(sys.stdin.buffer.read())\nexcept BadRoster as refusal: print(refusal)"
    assert await added_megabytes(imports, work, 25, row * (10**7 // len(row))) == b"too_wide\n"
