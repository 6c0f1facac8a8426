from pathlib import Path

import pytest

from owl_core.errors import FileFault, StartupError
from owl_ops.cli.commands.settings import reference
from owl_ops.config.settings import fields, load_settings
from tests.support.owl import owl_command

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


def test_every_setting_is_described():
    assert [path for path, info in fields() if not info.description] == []


def test_the_reference_in_the_docs_is_current():
    page = Path(__file__).parents[2] / "docs" / "settings.md"
    assert page.read_text("utf-8").endswith(reference() + "\n")
