"""What each container is given, according to Compose itself."""

import shutil

import pytest

from owl_core.runtime.process import DRAIN_SECONDS
from owl_ops.config.settings import fields, secret_variables, settings_from, variable
from tests.deploy.deployment import OURS, ROOT, SELF_MADE, resolved_services, write_dotenv
from tests.support.owl import owl_command

pytestmark = pytest.mark.deploy

SECRET_SETTINGS = secret_variables()
OWNERS = {
    "OWL_LLM": {"llm"},
    "OWL_KNOWLEDGE": {"llm"},
    "OWL_TOOLS": {"llm"},
    "OWL_SAFETY": {"safety", "console"},  # The console takes the backups.
    "OWL_SAFETY__ALIYUN_SECRET": {"safety"},
    "OWL_BACKUP": {"console"},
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
SECRET_VOLUMES = {
    "redis-secret": {*OURS, "redis"},
    "onebot-secret": {"gateway", "napcat"},
    "grafana-secret": {"grafana"},
    "napcat-secret": {"napcat"},
    "backup-secret": {"console"},
}
RESTORED_VOLUMES = {"backups": {"console"}, "paging-secret": {"console", "safety"}}
CHARTS = ("prometheus", "alertmanager", "grafana")


def running(services):
    return {name: each for name, each in services.items() if each.get("deploy", {}).get("replicas") != 0}


def public_ports(services):
    ports = [(name, port) for name, each in running(services).items() for port in each.get("ports", [])]
    return {(name, port["published"]) for name, port in ports if port.get("host_ip") != "127.0.0.1"}


@pytest.mark.parametrize("from_example", [False, True])
def test_with_nothing_set_it_starts_on_loopback_with_no_napcat_and_no_fixed_password(tmp_path, from_example):
    if from_example:
        write_dotenv(tmp_path)
    services = resolved_services(tmp_path)
    assert running(services).keys() == {"secrets", "redis", *OURS, *CHARTS}
    assert public_ports(services) == set()
    given = [each.get("environment", {}) for each in services.values()]
    assert not any(env.get(name) for env in given for name in (*SELF_MADE, "OWL_REDIS_URL"))
    settings = settings_from({"gateway": services["gateway"]["environment"]})
    assert settings.web_chat.enabled
    assert (settings.web_chat.proxy_host, settings.console.proxy_host) == ("", "")


def test_an_address_publishes_caddy_and_nothing_else(tmp_path):
    write_dotenv(tmp_path, PUBLIC_ADDRESS="owl.example.org", COMPOSE_PROFILES="napcat")
    services = resolved_services(tmp_path)
    assert public_ports(services) == {("caddy", "80"), ("caddy", "443")}
    (network,) = services["caddy"]["networks"]
    reached = {name for name, each in services.items() if network in each.get("networks", {})}
    assert reached == {"caddy", "gateway", "console", "grafana"}
    assert services["grafana"]["environment"]["GF_SERVER_ROOT_URL"] == "https://owl.example.org/grafana/"


def test_the_charts_can_be_left_out_and_the_alerts_stay(tmp_path):
    write_dotenv(tmp_path, COMPOSE_FILE="docker-compose.yml:docker-compose.no-charts.yml")
    assert resolved_services(tmp_path).keys() & set(CHARTS) == {"prometheus", "alertmanager"}


def test_a_dotenv_that_names_the_old_file_for_the_official_bot_still_works(tmp_path):
    write_dotenv(tmp_path, COMPOSE_FILE="docker-compose.yml:docker-compose.official.yml")
    assert running(resolved_services(tmp_path)).keys() == {"secrets", "redis", *OURS, *CHARTS}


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
    assert all(int(services[name]["stop_grace_period"].removesuffix("s")) > DRAIN_SECONDS for name in OURS)


async def test_init_starts_the_schools_own_napcat_or_leaves_it_out(tmp_path):
    assert (await owl_command("init", "--yes", "--no-test", "--with-napcat")).code == 0
    assert resolved_services(tmp_path)["napcat"]["pull_policy"] == "never"
    official = ("--official-app-id", "102000001", "--official-secret", "s3cret", "--official-only")
    assert (await owl_command("init", "--yes", "--no-test", *official)).code == 0
    services = resolved_services(tmp_path)
    assert set(OURS) <= services.keys()
    assert "napcat" not in services
    assert all(
        settings_from({name: services[name]["environment"]}).qq_channels == ["official"] for name in OURS
    )


def test_each_secret_reaches_only_its_owners(tmp_path):
    names = SECRET_SETTINGS | {name for name in OWNERS if not name.startswith("OWL_")}
    write_dotenv(tmp_path, COMPOSE_PROFILES="napcat", **{name: f"<{name}>" for name in names})
    services = resolved_services(tmp_path)
    holders = {name: {each for each in services if f"<{name}>" in str(services[each])} for name in names}
    assert holders == {name: OWNERS.get(name) or OWNERS[name.partition("__")[0]] for name in names}
    for service in services.values():
        lines = str([service.get(key) for key in ("entrypoint", "command", "healthcheck")])
        assert not [name for name in names if f"<{name}>" in lines]
    mounted = {name: {each["source"] for each in services[name]["volumes"]} for name in services}
    assert mounted.pop("secrets") == SECRET_VOLUMES.keys()
    for volume, owners in (SECRET_VOLUMES | RESTORED_VOLUMES).items():
        assert {name for name in mounted if volume in mounted[name]} == owners


def test_a_password_in_dotenv_is_the_one_that_the_services_use(tmp_path):
    write_dotenv(tmp_path, REDIS_PASSWORD="mine")
    services = resolved_services(tmp_path)
    assert {services[name]["environment"]["OWL_REDIS_URL"] for name in OURS} == {"redis://:mine@redis:6379"}


def test_every_other_setting_reaches_every_service_unless_the_container_fixes_it(tmp_path):
    names = {variable(path) for path, _ in fields()} - SECRET_SETTINGS
    write_dotenv(tmp_path, **dict.fromkeys(names, "我的 value"))
    services = resolved_services(tmp_path)
    fixed = {"OWL_DATA_DIR", "OWL_HTTP__HOST", "OWL_HTTP__PORT", "OWL_ONEBOT__HOST", "OWL_ONEBOT__PORT"}
    fixed |= {"OWL_KNOWLEDGE__UPLOADS_DIR", "OWL_CONTAINER_SERVICES"}
    fixed |= {"OWL_WEB_CHAT__PROXY_HOST", "OWL_CONSOLE__PROXY_HOST"}
    own = {"memory": {"OWL_REDIS_FILES_DIR"}, "console": {"OWL_BACKUP__DIR"}}
    for service in OURS:
        changed = {name for name in names if services[service]["environment"][name] != "我的 value"}
        assert changed == fixed | own.get(service, set())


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
    pulled = [each["image"] for each in services.values() if each.get("pull_policy") != "never"]
    assert [image.partition("/")[0] for image in pulled] == ["images.example"] * 5
    assert {"images.example", "https://pypi.example/simple"} <= {
        *services["secrets"]["build"]["args"].values()
    }


def test_one_container_has_the_five_services_and_their_secrets(tmp_path):
    secrets = {name: f"<{name}>" for name in SECRET_SETTINGS}
    write_dotenv(tmp_path, **secrets)
    apart = resolved_services(tmp_path)
    write_dotenv(tmp_path, COMPOSE_FILE="docker-compose.yml:docker-compose.single.yml", **secrets)
    merged = resolved_services(tmp_path)
    assert set(merged["gateway"]["command"][2:]) == set(apart) - set(merged) | {"gateway"}
    assert {name: merged["gateway"]["environment"][name] for name in secrets} == secrets | {
        "OWL_BACKUP__KEY": ""
    }
    mounted = [
        {each["source"] for each in services["volumes"]} for services in (apart["safety"], merged["gateway"])
    ]
    assert mounted[0] <= mounted[1]
