from pathlib import Path

import pytest

from owl_core.errors import FileFault, StartupError
from owl_ops.cli.commands.settings import reference
from owl_ops.config.settings import fields, load_settings, slips
from owl_ops.config.tolerance import emptied_by_compose, settings_despite_faults
from tests.support.owl import ON_CALL, STUDENT, OwlProcess, environment, owl_command

DOTENV = """# 备注
OWL_LIMITS__USER_PER_DAY=7
OWL_SAFETY__SCHOOL_CONTACT=心理室：三楼
OWL_SAFETY__ON_CALL=[1001, 1002]
"""
WIDE_DOTENV = """＃ 备注
OWL_LIMITS__USER_PER_DAY ＝ ７
OWL_SAFETY__SCHOOL_CONTACT＝“心理室：三楼”
OWL_SAFETY__ON_CALL=1001，1002
"""
TOML = '[limits]\nuser_per_day = 7\n[safety]\nschool_contact = "心理室：三楼"\non_call = [1001, "1002"]\n'
WIDE_TOML = (
    "【limits】\nuser_per_day　＝　７\n[safety]\nschool_contact = “心理室：三楼”\non_call = ［1001，1002］\n"
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"), [(".env", DOTENV), (".env", WIDE_DOTENV), ("owl.toml", TOML), ("owl.toml", WIDE_TOML)]
)
def test_files_as_people_save_them(name, text, encoding):
    Path(name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    settings = load_settings()
    assert settings.limits.user_per_day == 7
    assert settings.safety.school_contact == "心理室：三楼"
    assert settings.safety.on_call == ["1001", "1002"]


def test_the_environment_outranks_dotenv_which_outranks_toml(monkeypatch):
    Path("other.toml").write_text("[limits]\nuser_per_minute = 1\nuser_per_day = 1\nglobal_per_minute = 1\n")
    Path(".env").write_text(
        "OWL_CONFIG=other.toml\nOWL_LIMITS__USER_PER_MINUTE=2\nOWL_LIMITS__USER_PER_DAY=2\nOTHER=x"
    )
    monkeypatch.setenv("OWL_LIMITS__USER_PER_MINUTE", "3")
    monkeypatch.setenv("OWL_LLM__API_KEY", "")
    settings = load_settings()
    assert list(dict(settings.limits).values())[:4] == [3, 2, 1, 2000]
    assert settings.llm.api_key is None


def test_a_secret_in_a_file_is_used_only_where_nothing_else_sets_it(monkeypatch):
    Path("secrets/llm").mkdir(parents=True)
    for name in ("llm/OWL_LLM__API_KEY", "OWL_LLM__SMALL_API_KEY", "password"):
        Path("secrets", name).write_text("from-file\n")
    Path(".env").write_text("OWL_LLM__API_KEY=\nOWL_LLM__SMALL_API_KEY=from-dotenv\n")
    monkeypatch.setenv("OWL_SECRETS_DIR", "secrets")
    llm = load_settings().llm
    assert llm.api_key.get_secret_value() == "from-file"
    assert llm.small_api_key.get_secret_value() == "from-dotenv"
    monkeypatch.setenv("OWL_SECRETS_DIR", "elsewhere")
    with pytest.raises(FileFault, match=r"elsewhere.*not a folder"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value", "mend"),
    [
        ("OWL_LLM__APIKEY", "sk-secret", "Did you mean OWL_LLM__API_KEY?"),
        ("OWL_LLM_API_KEY", "sk-secret", "Did you mean OWL_LLM__API_KEY?"),
        ("OWL_LLM__API_KEY", "sk-secret 密钥", "copy it again"),
        ("OWL_REDIS_URL", "http://:sk-secret@host", "redis://"),
        ("OWL_REDIS_URL", "redis://:sk-secret@host:port", "redis://"),
        ("OWL_ONEBOT__ACCESS_TOKEN", "sk-secret 口令", "ASCII"),
        ("OWL_HTTP__PORT", "sk-secret", "valid integer"),
        ("OWL_LIMITS__USER_PER_DAY", "-1", "greater than or equal to 0"),
        ("OWL_SAFETY__ON_CALL", '["sk-secret"', "JSON"),
        ("OWL_SAFETY__ON_CALL", '["sk-secret"]', "digits only"),
        ("OWL_SAFETY__HOTLINE_MIN_LEVEL", "never", "'high'"),
    ],
)
def test_a_bad_setting_is_named_with_its_mend_and_without_its_value(monkeypatch, name, value, mend):
    monkeypatch.setenv(name, value)
    with pytest.raises(StartupError) as caught:
        load_settings()
    assert name in str(caught.value)
    assert mend in str(caught.value)
    assert "sk-secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "text"), [(".env", "A=1\n\nsk-secret oops\n"), ("owl.toml", "[llm]\n\napi_key = sk-secret\n")]
)
def test_a_broken_file_names_its_line(name, text):
    Path(name).write_text(text)
    with pytest.raises(FileFault, match=f"{name}:3") as caught:
        load_settings()
    assert "sk-secret" not in str(caught.value)


@pytest.mark.commands
async def test_start_up_stops_with_status_2_and_no_traceback():
    Path("owl.toml").write_text("[limits]\nuser_per_minit = 3\n")
    result = await owl_command("up")
    assert (result.code, result.out) == (2, "")
    assert result.err.strip().endswith("Did you mean OWL_LIMITS__USER_PER_MINUTE?")
    assert "Traceback" not in result.err


@pytest.mark.parametrize(
    "again", ["OWL_SAFETY__ON_CALL=", "export OWL_SAFETY__ON_CALL=''", "owl_safety__on_call= "]
)
def test_a_name_that_is_given_again_empty_keeps_its_value_and_both_lines_are_named(again):
    Path(".env").write_text(f"# 值班\nOWL_SAFETY__ON_CALL=1001；1002\n\n{again}\n")
    assert load_settings().safety.on_call == ["1001", "1002"]
    (slip,) = slips()
    assert (".env:4: " in slip, "Line 2 counts" in slip) == (True, True)


def test_under_compose_an_emptied_list_is_reported_until_it_is_mended(monkeypatch, tmp_path):
    def start_with(value):
        monkeypatch.setenv("OWL_SAFETY__ON_CALL", value)
        return "".join(emptied_by_compose(load_settings()))

    (tmp_path / "data").mkdir()
    monkeypatch.setenv("OWL_CONTAINER_SERVICES", "safety")
    reported = ["OWL_SAFETY__ON_CALL" in start_with(value) for value in ("", "1001", "", "", "[]", "")]
    assert reported == [False, False, True, True, False, False]


@pytest.mark.parametrize("path", [path for path, _ in fields() if path[0] not in ("redis_url", "data_dir")])
def test_no_bad_setting_but_those_of_storage_stops_a_service(path):
    name = "OWL_" + "__".join(path).upper()
    for given, value in ((name, "[？{"), (name, "-1"), (name + "S_", "1")):
        settings, faults = settings_despite_faults({"test": {"OWL_LLM__CHAT_MODEL": "kept"} | {given: value}})
        assert all(given in fault for fault in faults)
        assert given == "OWL_LLM__CHAT_MODEL" or settings.llm.chat_model == "kept"


def test_what_is_left_after_a_bad_setting_errs_towards_paging_and_privacy():
    given = {
        "OWL_SAFETY__ON_CALL": "1001,王老师,1002,x",
        "OWL_SAFETY__CONSENTT": "true",
        "OWL_SAFETY__WORDS_OVER_QQ": "不",
        "OWL_LLM__BASE_URL": "example.org/v1",
        "OWL_LLM__API_KEY": "sk-for-another-provider",
    }
    settings, faults = settings_despite_faults({"test": given})
    assert settings.safety.on_call == ["1001", "1002"]
    assert (settings.safety.consent, settings.safety.words_over_qq, settings.llm.api_key) == (
        True,
        False,
        None,
    )
    assert len(faults) == 4


@pytest.mark.parametrize("name", ["OWL_REDIS_URL", "OWL_REDISURL"])
def test_no_service_guesses_where_redis_is(name):
    with pytest.raises(StartupError, match="OWL_REDIS_URL"):
        settings_despite_faults({"test": {name: "localhost"}})


@pytest.mark.commands
async def test_with_a_bad_setting_safety_still_gives_the_hotline_and_staff_are_told(
    start, redis_url, model, tmp_path
):
    owl = await start(["gateway", "memory", "llm"])
    env = environment(redis_url, model, safety__on_call=[ON_CALL], billing__daily_budget_cny="十元")
    async with OwlProcess(["serve", "safety"], env, tmp_path):
        await owl.qq.say(STUDENT, "我真的不想活了")
        await owl.qq.wait_for("12356", user=STUDENT)
        await owl.qq.wait_for("OWL_BILLING__DAILY_BUDGET_CNY", user=ON_CALL)


def test_every_setting_is_described():
    assert [path for path, info in fields() if not info.description] == []


def test_the_reference_in_the_docs_is_current():
    page = Path(__file__).parents[2] / "docs" / "settings.md"
    assert page.read_text("utf-8").endswith(reference() + "\n")
