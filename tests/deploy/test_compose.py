"""What each container is given, according to Compose itself."""

import shutil

import pytest

from owl_core.runtime.process import DRAIN_SECONDS
from owl_ops.config.settings import fields, settings_from, variable
from tests.deploy.deployment import OURS, REQUIRED, ROOT, compose_config, resolved_services, write_dotenv
from tests.deploy.stack import Stack
from tests.support.owl import owl_command
from tests.support.waiting import eventually

pytestmark = pytest.mark.deploy

SECRET_SETTINGS = {variable(path) for path, info in fields() if "Secret" in str(info.annotation)}
SECRET_SETTINGS.add("OWL_TOOLS__MCP_SERVERS")  # Each server's own secrets are inside it.
OWNERS = {
    "OWL_LLM": {"llm"},
    "OWL_KNOWLEDGE": {"llm"},
    "OWL_TOOLS": {"llm"},
    "OWL_SAFETY": {"safety"},
    "OWL_ONEBOT": {"gateway", "napcat"},
    "OWL_QQ_OFFICIAL": {"gateway"},
    "OWL_REDIS_URL": set(OURS),
    "REDIS_PASSWORD": {"redis"},
    "GRAFANA_ADMIN_PASSWORD": {"grafana"},
    "NAPCAT_WEBUI_TOKEN": {"napcat"},
    "ALERT_SMTP_PASSWORD": {"alertmanager"},
    "ALERT_WEBHOOK_URL": {"alertmanager"},
    "HEARTBEAT_URL": {"alertmanager"},
}


@pytest.mark.parametrize("from_example", [False, True])
async def test_what_init_writes_is_enough(tmp_path, from_example):
    if from_example:
        shutil.copy(ROOT / ".env.example", tmp_path / ".env")
    assert (
        await owl_command(
            "init", "--yes", "--no-test", "--api-key", "sk-a$b#c", "--on-call", "880001，880002"
        )
    ).code == 0
    services = resolved_services(tmp_path)
    settings = {name: settings_from({name: services[name]["environment"]}) for name in OURS}
    assert settings["llm"].llm.api_key.get_secret_value() == "sk-a$b#c"
    assert list(map(str, settings["safety"].safety.on_call)) == ["880001", "880002"]
    password = services["redis"]["environment"]["REDISCLI_AUTH"]
    assert settings["memory"].redis_url.get_secret_value() == f"redis://:{password}@redis:6379"
    assert all(int(services[name]["stop_grace_period"].removesuffix("s")) > DRAIN_SECONDS for name in OURS)


async def test_the_official_bot_alone_runs_without_napcat(tmp_path):
    official = ("--official-app-id", "102000001", "--official-secret", "s3cret", "--official-only")
    assert (await owl_command("init", "--yes", "--no-test", *official)).code == 0
    services = resolved_services(tmp_path)
    assert set(OURS) <= services.keys()
    assert "napcat" not in services
    assert all(
        settings_from({name: services[name]["environment"]}).qq_channels == ["official"] for name in OURS
    )


@pytest.mark.parametrize("name", REQUIRED)
def test_there_is_no_default_password(tmp_path, name):
    write_dotenv(tmp_path, **{name: ""})
    done = compose_config(tmp_path)
    assert done.returncode != 0
    assert name in done.stderr
    assert "owl init" in done.stderr


def test_each_secret_reaches_only_its_owners(tmp_path):
    names = SECRET_SETTINGS | {name for name in OWNERS if not name.startswith("OWL_")}
    write_dotenv(tmp_path, **{name: f"<{name}>" for name in names})
    services = resolved_services(tmp_path)
    holders = {name: {each for each in services if f"<{name}>" in str(services[each])} for name in names}
    assert holders == {name: OWNERS[name.partition("__")[0]] for name in names}


def test_every_other_setting_reaches_every_service_unless_the_container_fixes_it(tmp_path):
    names = {variable(path) for path, _ in fields()} - SECRET_SETTINGS
    write_dotenv(tmp_path, **dict.fromkeys(names, "我的 value"))
    services = resolved_services(tmp_path)
    fixed = {"OWL_DATA_DIR", "OWL_HTTP__HOST", "OWL_HTTP__PORT", "OWL_ONEBOT__HOST", "OWL_ONEBOT__PORT"}
    fixed.add("OWL_KNOWLEDGE__UPLOADS_DIR")
    for service in OURS:
        assert {name for name in names if services[service]["environment"][name] != "我的 value"} == fixed


def test_only_the_console_may_write_the_uploads(tmp_path):
    write_dotenv(tmp_path)
    services = resolved_services(tmp_path)
    folder = services["llm"]["environment"]["OWL_KNOWLEDGE__UPLOADS_DIR"]
    mounts = {name: each for name in OURS for each in services[name]["volumes"] if each["target"] == folder}
    assert mounts["llm"]["source"] == mounts["console"]["source"]
    assert [name for name, mount in mounts.items() if not mount.get("read_only")] == ["console"]
    assert f"--mode 700 /data {folder}" in (ROOT / "Dockerfile").read_text()


def test_a_dotenv_saved_on_windows_gives_the_same_containers(tmp_path):
    write_dotenv(tmp_path)
    plain, dotenv = resolved_services(tmp_path), tmp_path / ".env"
    dotenv.write_text(dotenv.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert resolved_services(tmp_path) == plain


def test_mirrors_replace_every_download(tmp_path):
    write_dotenv(tmp_path, IMAGE_MIRROR="images.example", PYPI_MIRROR="https://pypi.example/simple")
    services = resolved_services(tmp_path)
    assert all(services[name]["image"].startswith("images.example/") for name in services.keys() - set(OURS))
    assert {"images.example", "https://pypi.example/simple"} <= {
        *services["gateway"]["build"]["args"].values()
    }


async def test_redis_starts_by_deleting_what_a_killed_rewrite_left(tmp_path):
    write_dotenv(tmp_path)
    with Stack(tmp_path) as stack:
        (files := tmp_path / "redis" / "appendonlydir").mkdir(parents=True)
        for folder in (files, files.parent):
            (folder / "temp-1.rdb").write_text("erased words")
        stack.start("redis")
        await eventually(lambda: list(files.glob("*.manifest")))
        assert not list(files.parent.rglob("temp-1.rdb"))


def test_one_container_has_the_five_services_and_their_secrets_in_the_same_memory(tmp_path):
    secrets = {name: f"<{name}>" for name in SECRET_SETTINGS}
    write_dotenv(tmp_path, **secrets)
    apart = resolved_services(tmp_path)
    write_dotenv(tmp_path, COMPOSE_FILE="docker-compose.yml:docker-compose.single.yml", **secrets)
    merged = resolved_services(tmp_path)
    assert set(merged["gateway"]["command"][2:]) == set(apart) - set(merged) | {"gateway"}
    assert {name: merged["gateway"]["environment"][name] for name in secrets} == secrets
    before, after = (sum(int(each["mem_limit"]) for each in both.values()) for both in (apart, merged))
    assert after <= before
    assert all(
        int(merged[name]["mem_limit"]) > int(apart[name]["mem_limit"]) for name in ("napcat", "grafana")
    )
    assert merged["napcat"]["mac_address"]
