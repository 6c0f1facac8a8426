import asyncio
import json
import re
import subprocess
import sys

import pytest

from owl_ops.console import authentication, logins
from owl_ops.console.logins import BadLogin, Role
from owl_safety import audit
from owl_safety.cases.store import open_cases
from tests.ops.console.staff import PASSWORD, raise_case
from tests.support.owl import STUDENT, owl_command

FOR_TECHNICIANS = re.compile(r"(/|/login|/logout|/privacy|/(limits|report|trial|knowledge)(/.*)?|/nowhere)?")


@pytest.fixture
async def console(start):
    return await start(services=["console"])


def every_route(owl, number):
    """From the router itself, so that a route added in any way is walked."""
    values = {
        "number": [number],
        "action": ["acknowledge", "take-over", "note", "write", "hand-back", "close", "reopen", "reached"],
        "deed": ["test", "remove"],
        "verdict": ["who", "open", "harmless", "missed"],
        "step": ["open", "seen"],
        "edit": ["shifts", "overrides", "remove"],
        "form": ["csv", "json", "html"],
        "unknown": ["nowhere"],
    }
    found = []
    for route in owl.assembly.runtime.web.router.routes():
        path = route.resource.canonical
        if path.startswith("/console") and path != "/console/static":
            paths = [path.removeprefix("/console")]
            for name in re.findall(r"\{(\w+)\}", path):
                paths = [each.replace(f"{{{name}}}", value) for each in paths for value in values[name]]
            found += [(route.method, each) for each in paths]
    assert len(found) > 25
    return sorted(found, key=lambda route: route[1] == "/logout")


async def walk(staff, routes):
    return {(m, path): await (staff.get(path) if m == "GET" else staff.post(path)) for m, path in routes}


async def test_every_route_as_nobody_and_as_each_role(owl, arrive, counsellor, technician):
    case = await raise_case(owl)
    await counsellor.post(f"/cases/{case.number}/note", note="已经联系班主任")
    routes = every_route(owl, case.number)

    for (_, path), seen in (await walk(await arrive(owl), routes)).items():
        assert path in ("/login", "/privacy") or (seen.status, seen.headers["Location"][:14]) == (
            303,
            "/console/login",
        )

    for (_, path), seen in (await walk(technician, routes)).items():
        assert (seen.status != 403) == bool(FOR_TECHNICIANS.fullmatch(path)), path
        for secret in (case.number, str(STUDENT), "团子", "自杀", "班主任", "接手", "/console/cases"):
            assert secret not in seen.text, path
    assert [each.state for each in await open_cases(owl.store)] == ["open"]

    for (_, path), seen in (await walk(counsellor, routes)).items():
        assert seen.status in (200, 303, 400, 401) or path in ("/nowhere", "/knowledge/original"), path
        assert seen.headers["Cache-Control"] == "no-store"
        assert seen.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert "unsafe" not in seen.headers["Content-Security-Policy"]


async def test_every_post_needs_this_sessions_token_from_this_site(console, arrive):
    staff, other = await arrive(console, "counsellor"), await arrive(console, "counsellor")
    for path in [path for method, path in every_route(console, "123456") if method == "POST"]:
        for token in ("", other.csrf, "令牌"):
            assert (await staff.post(path, csrf=token)).status == 403, path
        assert (await staff.post(path, {"Sec-Fetch-Site": "same-site"})).status == 403, path
    stranger = await arrive(console)
    assert (await stranger.post("/login", name="counsellor", password=PASSWORD)).status == 403


async def test_the_cookie_is_guarded_and_redis_holds_no_secret(console, arrive, store):
    seen = await (await arrive(console)).log_in(" Ｃounsellor ", headers={"Origin": "https://owl.example"})
    cookie = seen.headers["Set-Cookie"]
    assert all(part in cookie for part in ("HttpOnly", "SameSite=Strict", "Secure", "Path=/console"))
    keys = await store.redis.keys("owl:console:*")
    held = repr([keys, await store.redis.mget(keys)])
    assert re.search(r"owl_session=([^;]+)", cookie)[1] not in held
    assert "lantern" not in held
    (session,) = await store.redis.keys("owl:console:session:*")
    assert 11 * 3600 < await store.redis.ttl(session) <= 12 * 3600


async def test_a_login_returns_to_the_page_asked_for_but_never_to_another_site(console, arrive):
    staff = await arrive(console)
    login = (await staff.get("/cases/123456")).headers["Location"].removeprefix("/console")
    assert (await staff.log_in("counsellor", path=login)).headers["Location"] == "/console/cases/123456"
    for wanted in ("//other.example", "/../x", "https://other.example"):
        assert (await staff.get(f"/login?next={wanted}")).headers["Location"] == "/console/"


async def test_guesses_are_throttled_even_when_sent_together(console, arrive, store):
    staff = await arrive(console)
    await staff.get("/login")
    for name in ("counsellor", "nobody"):
        guesses = [staff.post("/login", name=name, password=f"guess {n}") for n in range(8)]
        statuses = [seen.status for seen in await asyncio.gather(*guesses)]
        assert (statuses.count(401), statuses.count(429)) == (authentication.TRIES_PER_NAME_AND_ADDRESS, 3)
    assert (await staff.log_in("counsellor")).status == 429
    await logins.change_password(store, "test", "counsellor", "a new pass phrase")
    assert (await staff.log_in("counsellor", "a new pass phrase")).status == 303


async def test_guessing_from_one_address_does_not_lock_out_another(start, arrive):
    console = await start(services=["console"], console__trusted_proxies=["127.0.0.1"])
    staff = await arrive(console)
    for _ in range(authentication.TRIES_PER_NAME_AND_ADDRESS + 1):
        seen = await staff.log_in("counsellor", "wrong", headers={"X-Forwarded-For": "203.0.113.1"})
    assert seen.status == 429
    assert (await staff.log_in("counsellor", headers={"X-Forwarded-For": "203.0.113.2"})).status == 303


async def test_sessions_end_with_a_logout_a_new_password_or_a_removal(console, arrive, store):
    leaving, changed, removed = [await arrive(console, n) for n in ("counsellor", "counsellor", "technician")]
    await leaving.post("/logout")
    assert len(await store.redis.keys("owl:console:session:*")) == 2
    assert (await changed.get("/limits")).status == 200
    await logins.change_password(store, "test", "counsellor", "a new pass phrase")
    await logins.remove(store, "test", "technician")
    await logins.add(store, "test", "technician", Role.COUNSELLOR, PASSWORD)
    assert [(await each.get("/limits")).status for each in (leaving, changed, removed)] == [303] * 3


@pytest.mark.parametrize(
    ("name", "password", "cause"),
    [
        ("Counsellor", PASSWORD, "already has a login"),
        ("a b", PASSWORD, "A name is"),
        ("new", "short", "10 to 200"),
        ("new", "1111111111", "too easy"),
    ],
)
async def test_a_bad_login_is_refused_with_its_cause(store, name, password, cause):
    with pytest.raises(BadLogin, match=cause):
        await logins.add(store, "test", name, Role.TECHNICIAN, password)


@pytest.mark.commands
async def test_the_command_makes_a_login_from_stdin(console, arrive, store):
    added = await owl_command(
        "console",
        "user",
        "add",
        "心理组",
        "--role",
        "counsellor",
        env=console.env,
        stdin=f"\ufeff{PASSWORD}\r\n",
    )
    assert added.code == 0, added.err
    assert (await (await arrive(console, "心理组")).get("/cases")).status == 200
    assert (await audit.entries(store, "console.user.add"))[0].target == "心理组"
    listed = await owl_command("console", "user", "list", "--format", "json", env=console.env)
    assert [each["name"] for each in json.loads(listed.out)] == ["counsellor", "technician", "心理组"]
    assert "scrypt" not in listed.out


async def test_without_redis_the_console_says_so(start, arrive, own_redis):
    console = await start(services=["console"], redis_url=own_redis.url)
    await logins.add(console.store, "test", "counsellor", Role.COUNSELLOR, PASSWORD)
    staff = await arrive(console, "counsellor")
    own_redis.kill()
    seen = await staff.get("/")
    assert (seen.status, "owl doctor" in seen.words) == (503, True)


def test_the_console_loads_neither_the_detector_nor_a_model_client():
    script = "import sys, owl_ops.console.service; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "owl_ops.health.overview" in loaded.split()
    assert {"numpy", "openai", "owl_safety.risk.detector"} & set(loaded.split()) == set()
