"""Settings that a restore put back. They lie in the data folder, and every other source overrides them."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from owl_core.errors import FileFault
from owl_core.files.textfile import read_text, replacing
from owl_ops.language import tr

FOLDER, FILE = "restored", "restored-settings.json"
OF_THE_HOST = {
    *("OWL_DATA_DIR", "OWL_REDIS_URL", "OWL_REDIS_FILES_DIR", "OWL_CONTAINER_SERVICES"),
    *("OWL_BACKUP__KEY", "OWL_BACKUP__DIR", "OWL_WEB_CHAT__PROXY_HOST", "OWL_CONSOLE__PROXY_HOST"),
    *("OWL_HTTP__HOST", "OWL_HTTP__PORT", "OWL_ONEBOT__HOST", "OWL_ONEBOT__PORT"),
}
"""Never in a backup, since they would be wrong or unsafe on another host."""


def read(data_dir: Path, paths: Collection[str] = ()) -> dict[str, Any]:
    """The settings named in `paths` are relative to the data folder."""
    if not (file := data_dir / FILE).is_file():
        return {}
    try:
        stored = dict(json.loads(read_text(file)))
        return {name: str(data_dir / value) if name in paths else value for name, value in stored.items()}
    except (ValueError, TypeError):
        raise FileFault(
            file, tr("write it as JSON, such as {example}", example='{"name": "value"}')
        ) from None


def add(data_dir: Path, variables: Mapping[str, Any]) -> None:
    with replacing(data_dir / FILE) as draft:
        draft.write_text(json.dumps(read(data_dir) | dict(variables), ensure_ascii=False, indent=2), "utf-8")


def changed_at(data_dir: Path) -> int:
    return file.stat().st_mtime_ns if (file := data_dir / FILE).is_file() else 0
