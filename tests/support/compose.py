"""Finds a Docker Compose that can read OWL's files, in the way that scripts/setup.sh does."""

import functools
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROGRAMS = (("docker", "compose"), (str(ROOT / ".tools/conda/bin/docker-compose"),), ("docker-compose",))
TRIAL = ("--project-directory", ROOT / "deploy", "--file", ROOT / "docker-compose.yml", "config")


@functools.cache
def compose_program():
    refusals = []
    for words in (words for words in PROGRAMS if shutil.which(words[0])):
        done = subprocess.run([*words, *TRIAL], capture_output=True, text=True)
        if done.returncode == 0:
            return words
        refusals.append(done.stderr)
    raise AssertionError(f"No Compose here reads our file; `scripts/test deploy` installs one. {refusals}")
