"""What the deployment's files promise, checked by reading them."""

import json
import os
import re
import subprocess
import zipfile

import pytest

from owl_gateway.settings import REVERSE_PATH
from owl_ops.config.files import read_dotenv
from owl_ops.config.settings import settings_from
from owl_ops.storage.private_redis import OPTIONS
from tests.deploy.deployment import (
    DEPLOY,
    OURS,
    ROOT,
    SELF_MADE,
    alert_rules,
    dashboards,
    megabytes,
    queries,
    read_yaml,
    services,
)

SERVICES = services()


@pytest.mark.parametrize("name", [name for name in SERVICES if name != "secrets"])
def test_a_service_is_pinned_watched_and_bounded(name):
    service = SERVICES[name]
    assert re.search(r":v?\d+\.\d+\.\d+(-\w+)?}?$", service["image"])
    assert service["healthcheck"]["test"]
    assert service["restart"] == "unless-stopped"
    assert service["logging"]["options"].keys() == {"max-size", "max-file"}
    assert megabytes(service["mem_limit"])
    assert "service_healthy" not in str(service.get("depends_on")), "nothing may wait for another's health"
    binds = [volume.split(":") for volume in service["volumes"] if volume.startswith(".")]
    assert all((ROOT / source).exists() and mode == "ro" for source, _, mode in binds)


def test_redis_is_as_careful_as_the_private_one_and_can_fork():
    _, *words = SERVICES["redis"]["command"]
    given = {name.removeprefix("--"): value for name, value in zip(words[::2], words[1::2], strict=True)}
    wanted = {name: OPTIONS[name] for name in OPTIONS.keys() - {"port", "unixsocketperm", "maxmemory"}}
    assert wanted.items() <= given.items()
    assert megabytes(SERVICES["redis"]["mem_limit"]) > 2 * megabytes(given["maxmemory"])


def test_the_example_holds_real_settings_and_no_secret(tmp_path):
    text = (ROOT / ".env.example").read_text("utf-8")
    (tmp_path / ".env").write_text(re.sub(r"(?m)^# (?=\w+=)", "", text))
    example = read_dotenv(tmp_path / ".env")
    assert settings_from({"the example": example}).persona.dir.as_posix() == "deploy/site/personas"
    assert {example[name] for name in SELF_MADE} == {""}
    used = set(re.findall(r"(?<!\$)\$\{(\w+)", (ROOT / "docker-compose.yml").read_text()))
    assert {name for name in used ^ example.keys() if not name.startswith(("OWL_", "COMPOSE_"))} == set()


def test_the_image_is_built_from_the_allowed_files_only():
    copies = re.findall(r"(?m)^COPY (?!--from)(.*) \S+$", (ROOT / "Dockerfile").read_text())
    copied = set(" ".join(copies).split())
    ignore = (ROOT / ".dockerignore").read_text().splitlines()
    assert "*" in ignore
    assert copied == {line[1:] for line in ignore if line.startswith("!")}


def test_prometheus_scrapes_every_service():
    (job,) = read_yaml(DEPLOY / "prometheus/prometheus.yml")["scrape_configs"]
    ports = {name: SERVICES[name]["environment"]["OWL_HTTP__PORT"] for name in OURS}
    assert job["static_configs"] == [{"targets": [f"{name}:{port}" for name, port in ports.items()]}]


def test_every_panel_is_explained_and_uses_the_provisioned_source():
    (source,) = read_yaml(DEPLOY / "grafana/provisioning/datasources/prometheus.yml")["datasources"]
    assert dashboards().keys() == {"operations", "safety", "cost"}
    for dashboard in dashboards().values():
        cells = []
        for panel in dashboard["panels"]:
            assert panel["description"]
            assert panel["datasource"]["uid"] == source["uid"]
            x, y, width, height = (panel["gridPos"][key] for key in "xywh")
            cells += [(x + right, y + down) for right in range(width) for down in range(height)]
        assert len(cells) == len(set(cells)), "panels overlap"


def test_cost_panels_read_no_counter_that_a_restart_would_reset():
    assert [query for _, query in queries(dashboards()["cost"]) if "_total" in query] == []


def test_every_alert_has_a_runbook_entry_and_a_test_that_fires_it():
    names = {rule["alert"] for rule in alert_rules()}
    assert names == set(re.findall(r"(?m)^### (\w+)$", (ROOT / "docs/runbook.md").read_text("utf-8")))
    for rule in alert_rules():
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{rule['alert'].lower()}"
    tested = (ROOT / "tests/deploy/alert_cases.yml").read_text("utf-8")
    assert names - {"Heartbeat"} == set(re.findall(r'labels: \'\{alertname="(\w+)"', tested))


@pytest.fixture
def start_napcat(tmp_path):
    """Runs our start script in a folder laid out like NapCat's image."""
    (tmp_path / "napcat/config").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "NapCat.Shell.zip", "w") as package:
        package.writestr("napcat.mjs", "")
        package.writestr("config/napcat.json", '{"fileLog": true, "consoleLog":true, "o3HookMode": 1}')
    # The image's entry point unpacks over the settings unless NapCat is already there.
    (tmp_path / "entrypoint.sh").write_text("test -f napcat/napcat.mjs")

    def start(**changes):
        env = SERVICES["napcat"]["environment"] | {"PATH": os.environ["PATH"]} | changes
        subprocess.run(["bash", DEPLOY / "napcat/start.sh"], cwd=tmp_path, env=env, check=True)
        return {path.name: json.loads(path.read_text()) for path in (tmp_path / "napcat/config").iterdir()}

    return start


@pytest.mark.deploy
def test_napcat_starts_pointed_at_the_gateway_with_its_log_off(start_napcat):
    config = start_napcat(ONEBOT_TOKEN='a"b\\c&d')
    (client,) = config["onebot11.json"]["network"]["websocketClients"]
    port = SERVICES["gateway"]["environment"]["OWL_ONEBOT__PORT"]
    assert (client["url"], client["token"]) == (f"ws://gateway:{port}{REVERSE_PATH}", 'a"b\\c&d')
    assert config["napcat.json"] == {"fileLog": False, "consoleLog": False, "o3HookMode": 1}


@pytest.mark.deploy
def test_new_tokens_and_the_silence_reach_an_account_that_has_logged_in(start_napcat, tmp_path):
    earlier = {"onebot11_10001": {}, "napcat_10001": {"consoleLog": True}, "webui": {"token": "old"}}
    for name, content in earlier.items():
        (tmp_path / f"napcat/config/{name}.json").write_text(json.dumps(content))
    assert "webui.json" in start_napcat(WEBUI_TOKEN="old")
    config = start_napcat(WEBUI_TOKEN="new")
    assert config.keys() == {"napcat.json", "napcat_10001.json", "onebot11.json"}
    assert config["napcat_10001.json"] == {"consoleLog": False}
