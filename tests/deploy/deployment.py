"""The deployment's files, read as Docker would read them, for a machine that has no Docker engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
OURS = ("gateway", "safety", "memory", "llm", "billing", "console")
REQUIRED = ("OWL_ONEBOT__ACCESS_TOKEN", "REDIS_PASSWORD", "GRAFANA_ADMIN_PASSWORD", "NAPCAT_WEBUI_TOKEN")
IMAGE_FOLDERS = re.compile(r"(?<![\w.])/(?=(?:src|opt/owl|opt/uv)\b)")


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
    return int(re.fullmatch(r"(\d+)mb?", size)[1])


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    assert found, f"{names[0]} is not on PATH; `scripts/test deploy` installs it"
    return found


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_dotenv(folder, **values):
    """.env.example with the required secrets filled in, as an operator would."""
    values = {name: "secret" + name.replace("_", "").lower() for name in REQUIRED} | values
    text = (ROOT / ".env.example").read_text("utf-8")
    (folder / ".env").write_text(text + "".join(f"{name}='{value}'\n" for name, value in values.items()))


def compose_config(folder):
    """`docker compose config` on the .env in `folder`, with nothing from the developer's shell."""
    for file in ROOT.glob("docker-compose*.yml"):
        shutil.copy(file, folder)
    alone = shutil.which("docker-compose")
    command = [alone] if alone else [program("docker"), "compose"]
    env = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    return subprocess.run(
        [*command, "config", "--format", "json"], cwd=folder, env=env, capture_output=True, text=True
    )


def resolved_services(folder):
    done = compose_config(folder)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.replace("$$", "$"))["services"]


def dockerfile():
    """Each stage's (instruction, argument) pairs."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
    steps = [re.findall(r"^([A-Z]+) (.*)", stage, re.M) for stage in re.split(r"^FROM .*", text, flags=re.M)]
    return dict(zip(("preamble", "base", "build", "final"), steps, strict=True))


def assignments(argument):
    return {name: value.strip('"') for name, value in (pair.split("=", 1) for pair in argument.split())}


def image_environment():
    return assignments(" ".join(argument for step, argument in dockerfile()["final"] if step == "ENV"))


def replay_build(root):
    """Runs the build stage with `root` standing for /. Leaves only what the final stage copies."""
    # The base image's Python: one with pip and none of the project's packages.
    run(sys.executable, "-m", "venv", root / "base")
    env = os.environ | {"PATH": f"{root}/base/bin:{os.defpath}"}
    env.pop("VIRTUAL_ENV", None)
    for step, written in dockerfile()["build"]:
        argument = IMAGE_FOLDERS.sub(f"{root}/", written)
        if step == "ARG":
            env = assignments(argument) | env
        elif step == "ENV":
            env |= assignments(re.sub(r"\$\{(\w+)}", lambda found, env=env: env[found[1]], argument))
        elif step == "WORKDIR":
            (here := Path(argument)).mkdir()
        elif step == "COPY":
            *sources, target = argument.split()
            for source in map(ROOT.joinpath, sources):
                (shutil.copytree if source.is_dir() else shutil.copy)(source, here / target)
        else:
            assert step == "RUN", f"the replay does not know {step}"
            run("sh", "-c", argument, cwd=here, env=env)
    for discarded in ("src", "opt/uv"):
        shutil.rmtree(root / discarded)
    return root / "opt/owl"
