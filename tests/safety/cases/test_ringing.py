import random
import time
from functools import partial
from itertools import pairwise

import pytest

from owl_core.clock import DAY, HOUR, MINUTE
from owl_core.contracts.channels import QQ, Address
from owl_core.contracts.events import Origin, RingDue
from owl_core.contracts.levels import Kind
from owl_safety.cases import phones, ringing, rota
from owl_safety.cases.desk import Desk
from owl_safety.cases.made_up import make_up_case
from owl_safety.cases.ringing import Circle
from owl_safety.pagers import ring_providers
from owl_safety.pagers.ring_providers import BadRingAddress
from owl_safety.settings import SafetySettings
from tests.support.owl import ON_CALL, metric
from tests.support.phones import SECRET, over_caps
from tests.support.waiting import eventually

COLLEAGUE, BACKUP, MOBILE, TOKEN = 880002, 880003, "13800138000", "a1" * 16
BARK = "barks://api.day.app/KEY?redirect=no&level=critical&call=yes&volume=10&image=no"
NTFY = "ntfys://ntfy.sh/topic?redirect=no&priority=max&image=no"
PUSHPLUS = f"pushplus://{TOKEN}?redirect=no&channel=voice"
SCHOOL = SafetySettings(aliyun_key_id="id", ring_servers=["ntfys://push.school.test"])
CALLS = ring_providers.operators(MOBILE).caps


@pytest.mark.parametrize(
    ("pasted", "url"),
    [
        (" https://api.day.app/KEY/这里改成你自己的推送内容", BARK),
        ("bark://api.day.app/KEY?level=passive&volume=0&icon=http://elsewhere.test/", BARK),
        ("https://ntfy.sh/topic?priority=min&attach=http://elsewhere.test/", NTFY),
        ("ntfy://topic", NTFY),
        ("https://push.school.test/topic", NTFY.replace("ntfy.sh", "push.school.test")),
        (TOKEN, PUSHPLUS),
        (f"https://www.pushplus.plus/send?token={TOKEN}&channel=wechat", PUSHPLUS),
        (f"pushplus://{TOKEN}?callback=http://elsewhere.test/", PUSHPLUS),
        ("+86 138-0013-8000", f"tel:{MOBILE}"),
        ("１３８００１３８０００", f"tel:{MOBILE}"),
    ],
)
def test_whatever_a_teacher_pastes_is_made_loud_and_keeps_only_its_key(pasted, url):
    assert ring_providers.teachers(pasted, SCHOOL).url == url
    assert ring_providers.operators(url).url == url, "it is read back as it was stored"


@pytest.mark.parametrize(
    "pasted",
    [
        *("", "12345", "https://api.day.app/", "https://[", "json://ntfy.sh/topic", "pushplus://short"),
        *("barks://elsewhere.test/KEY", "https://api.day.app@elsewhere.test/KEY", "https://ntfy.sh:8080/a"),
        *("https://ntfy.sh.elsewhere.test/topic", "barks://push.school.test/KEY", "ntfys://ntfy.sh/a,b"),
    ],
)
def test_a_teacher_cannot_name_any_other_server(pasted):
    with pytest.raises(BadRingAddress):
        ring_providers.teachers(pasted, SCHOOL)


def night(asks):
    """The times of the calls that are made, of (time, new_case, repeat) that are asked for."""
    made = []
    for now, new_case, repeat in asks:
        recent = [at for at in made if now - at < DAY + MINUTE]
        if now >= CALLS.next_ring(recent, new_case=new_case, repeat=repeat):
            assert not over_caps(made, now)
            made.append(now)
    return made


@pytest.mark.parametrize("repeat", [True, False])
def test_three_days_of_ringing_never_silence_a_telephone_or_shut_out_a_new_case(repeat):
    made = night((at, not at, repeat) for at in range(0, int(3 * DAY), 150))
    assert sum(at < HOUR for at in made) >= 4
    assert sum(at < 6 * HOUR for at in made) >= 10
    assert max(after - before for before, after in pairwise([*made, 3 * DAY])) < (4 if repeat else 5) * HOUR
    for count, last in enumerate(made, 1):
        recent = [at for at in made[:count] if last - at < DAY]
        assert CALLS.next_ring(recent, new_case=True, repeat=False) < last + 2 * MINUTE


def test_no_mix_of_rings_passes_the_caps():
    chance = random.Random(1)
    assert night((at, chance.random() < 0.1, chance.random() < 0.5) for at in range(0, int(2 * DAY), 20))


class School:
    def __init__(self, owl):
        self.owl, self.store, self.settings = owl, owl.store, owl.assembly.settings.safety

    async def add(self, owner, pasted):
        owner = f"qq:{owner}" if isinstance(owner, int) else owner
        work = partial(phones.add, settings=self.settings, by="test", owner=owner, pasted=pasted)
        return await self.store.transact(Origin(), work)

    async def case(self):
        work = partial(make_up_case, settings=self.settings, account="1001", kind=Kind.SUICIDE, said="原话")
        return (await self.store.transact(Origin(person=Origin().id), work)).number

    async def ring(self, case, circle=Circle.ON_DUTY, **fields):
        await self.store.publish(RingDue(cause=Origin(), case=case, circle=circle, **fields))
        await self.owl.idle()


@pytest.fixture
async def school(start, providers):
    async def school(**changes):
        staff = {"safety__on_call": [ON_CALL, COLLEAGUE], "safety__backup": [BACKUP]}
        return School(await start(["safety", "gateway"], **staff | providers.settings | changes))

    return school


async def test_each_provider_rings_loudly_with_the_number_alone(school, providers, capfd):
    here = await school(safety__ring=[f"bark://{providers.host}/shared-key?level=passive"])
    await here.add(ON_CALL, f"ntfy://{providers.host}/own-topic")
    await here.add(ON_CALL, MOBILE)
    await here.add("console:same", MOBILE)
    await here.ring(number := await here.case())

    (bark,), (ntfy,) = providers.rings["shared-key"], providers.rings["own-topic"]
    assert (bark["level"], bark["call"], bark["volume"], ntfy["priority"]) == ("critical", 1, 10, "max")
    assert all(number in text for text in (bark["title"], bark["body"], ntfy["title"], ntfy["message"]))
    assert (providers.rings[MOBILE], providers.throttled) == ([{"number": number}], 0)
    assert "原话" not in str(providers.rings)
    audit = await here.store.redis.lrange("owl:safety:audit", 0, -1)
    seen = "".join(capfd.readouterr()) + str(audit) + str(await phones.states(here.store, here.settings))
    assert not [secret for secret in (MOBILE, SECRET, "own-topic", "shared-key") if secret in seen]


async def test_the_circle_widens_and_holds_a_console_holder(school, providers):
    here = await school()
    people = {"duty": ON_CALL, "colleague": COLLEAGUE, "backup": BACKUP, "desk": "console:li", "left": 880009}
    for topic, owner in people.items():
        await here.add(owner, f"ntfy://{providers.host}/{topic}")
    on = partial(rota.change, settings=here.settings, who=Address(QQ, str(ON_CALL)), now=time.time(), on=True)
    await here.store.transact(Origin(), on)
    number = await here.case()
    for circle, holder, rung in (
        (Circle.HOLDER, "console:li", {"desk"}),
        (Circle.ON_DUTY, "", {"duty"}),
        (Circle.HOLDER, "console:no-phone", {"duty"}),
        (Circle.BACKUPS, "", {"duty", "colleague", "desk", "backup"}),
    ):
        providers.rings.clear()
        await here.ring(number, circle, holder=holder)
        assert {topic: len(got) for topic, got in providers.rings.items()} == dict.fromkeys(rung, 1)


async def test_a_ring_that_fails_is_told_retried_and_passed_on(school, providers, monkeypatch):
    monkeypatch.setattr(ringing, "RETRY_SECONDS", 0.5)
    here, failed = await school(), metric("owl_rings_total", provider="bark", outcome="failed")
    await here.add(ON_CALL, f"bark://{providers.host}/stale")
    await here.add(BACKUP, f"ntfy://{providers.host}/backup")
    providers.unknown.add("stale")
    await here.ring(number := await here.case())

    assert len(providers.rings["backup"]) == 1
    assert metric("owl_rings_total", provider="bark", outcome="failed") > failed
    assert (await phones.states(here.store, here.settings))[0].history.problem == "it answered HTTP 400"
    await eventually(lambda: [each for each in here.owl.qq.sent if f"{number} 的响铃没能" in each.text])
    providers.unknown.clear()
    await eventually(lambda: providers.rings["stale"])


async def test_a_second_case_waits_out_the_minute_unless_a_teacher_comes(clock, school, providers):
    here = await school(safety__ring=[MOBILE])
    first, second, third = [await here.case() for _ in range(3)]
    for number, repeat in ((first, False), (first, True), (second, False), (third, False)):
        await here.ring(number, repeat=repeat)
    assert providers.rings[MOBILE] == [{"number": first}]
    await Desk(here.store, here.settings, f"qq:{ON_CALL}").take(second)

    await clock.run(here.owl, 3 * MINUTE)
    assert (providers.rings[MOBILE][1:], providers.throttled) == ([{"number": third}], 0)


async def test_a_wrong_secret_is_named_and_spends_none_of_the_allowance(school, providers):
    here = await school(safety__ring=[MOBILE], safety__aliyun_secret="wrong")
    await here.ring(await here.case())
    ((_, history),) = await phones.states(here.store, here.settings)
    assert (history.problem, history.rings) == ("it refused the call with SignatureDoesNotMatch", [])
