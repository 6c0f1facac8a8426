"""`python -m tests.compat.make_fixtures RELEASE` runs that release from git, and keeps what it writes.

A failing test is no reason to run it: the fixtures stand for what operators already hold.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
SCRIPTS = {"b461d46": ("record_data", "record_surface"), "f05c328": ("record_cases",)}


def main(release):
    with tempfile.TemporaryDirectory() as folder:
        tree = Path(folder)
        git = ["git", "archive", release]
        archive = subprocess.run(git, cwd=HERE.parents[1], check=True, stdout=subprocess.PIPE).stdout
        subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
        shutil.copytree(
            HERE, tree / "tests/compat", ignore=shutil.ignore_patterns(*SCRIPTS), dirs_exist_ok=True
        )
        sources = [tree, tree / "core", tree / "ops", *tree.glob("services/*")]
        env = {name: value for name, value in os.environ.items() if not name.startswith("OWL_")}
        env |= {"PYTHONPATH": os.pathsep.join(map(str, sources)), "OWL_DATA_DIR": str(tree / "data")}
        (made := tree / "made").mkdir()
        for script in SCRIPTS[release]:
            words = [sys.executable, "-m", f"tests.compat.{script}", made]
            subprocess.run(words, cwd=tree, env=env, check=True)
        shutil.copytree(made, HERE / release, dirs_exist_ok=True)


if __name__ == "__main__":
    main(sys.argv[1])
