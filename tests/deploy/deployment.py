"""The deployment's files, as written and as Compose resolves them. Nothing here needs a Docker engine."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import yaml

from tests.support.compose import compose_program

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
OURS = ("gateway", "safety", "memory", "llm", "billing", "console")
SELF_MADE = ("OWL_ONEBOT__ACCESS_TOKEN", "REDIS_PASSWORD", "GRAFANA_ADMIN_PASSWORD", "NAPCAT_WEBUI_TOKEN")


def read_yaml(path):
    return yaml.safe_load(path.read_text("utf-8"))


def services():
    """As written, before any variable is filled in."""
    return read_yaml(ROOT / "docker-compose.yml")["services"]


def alert_rules():
    return [
        rule for group in read_yaml(DEPLOY / "prometheus/alerts.yml")["groups"] for rule in group["rules"]
    ]


def dashboards():
    files = sorted((DEPLOY / "grafana/dashboards").glob("*.json"))
    return {path.stem: json.loads(path.read_text("utf-8")) for path in files}


def queries(dashboard):
    return [(panel["title"], each["expr"]) for panel in dashboard["panels"] for each in panel["targets"]]


def megabytes(size):
    """Of a size, or of a variable's default."""
    return int(re.search(r"(\d+)mb?}?$", size)[1])


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"{names[0]} is not on PATH; `scripts/test deploy` installs it"
    return found


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_checkout(folder):
    """What a clone would hold, with the changes not yet committed."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    return folder


def write_dotenv(folder, **values):
    """.env.example with some values added, as an operator would."""
    text = (ROOT / ".env.example").read_text("utf-8")
    (folder / ".env").write_text(text + "".join(f"{name}='{value}'\n" for name, value in values.items()))


def resolved_services(folder):
    """`docker compose config` on any .env in `folder`, with nothing from the developer's shell."""
    for file in ROOT.glob("docker-compose*.yml"):
        shutil.copy(file, folder)
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    resolved = run(*compose_program(), "config", "--format", "json", cwd=folder, env=env)
    return json.loads(resolved.replace("$$", "$"))["services"]
