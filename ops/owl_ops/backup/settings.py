"""The settings in a backup."""

import json
import os
from pathlib import Path
from typing import Any

from owl_core.errors import StartupError
from owl_core.files.textfile import replacing
from owl_ops.config import restored
from owl_ops.config.settings import (
    SECRETS_DIR,
    Settings,
    path_variables,
    secret_variables,
    settings_from,
    variables_of,
)

PAGING_SECRETS = "paging"
"""Under compose, the folder of secrets that only safety and the console can read."""


def to_save(settings: Settings) -> dict[str, Any]:
    """A setting that names a file comes back with its file, wherever that is put."""
    left_out = restored.OF_THE_HOST | path_variables()
    return {name: value for name, value in variables_of(settings).items() if name not in left_out}


def put_back(
    settings: Settings, saved: dict[str, Any], places: dict[str, str]
) -> tuple[list[str], list[str]]:
    """Adds those that are not set here. Returns their names, and those of any that could not be added."""
    here = variables_of(settings).keys() | restored.OF_THE_HOST | path_variables()
    missing = {name: value for name, value in saved.items() if name not in here}
    added = {name: value for name, value in missing.items() if _is_valid(saved, name)}
    shared = dict(added)
    # Every container reads the data folder, so no secret may go there.
    for name in secret_variables() & added.keys() if settings.container_services else ():
        value, folder = shared.pop(name), Path(os.environ.get(SECRETS_DIR, "/secrets"), PAGING_SECRETS)
        if name.startswith("OWL_SAFETY__") and os.access(folder, os.W_OK):
            with replacing(folder / name) as draft:
                draft.write_text(value if isinstance(value, str) else json.dumps(value), "utf-8")
        else:
            del added[name]
    if added or places:
        restored.add(settings.data_dir, shared | places)
    return sorted(added), sorted(missing.keys() - added.keys())


def _is_valid(saved: dict[str, Any], name: str) -> bool:
    """One that this release refuses would keep it from starting. Some need others of their section."""
    section = {each: value for each, value in saved.items() if each.split("__")[0] == name.split("__")[0]}
    for variables in (section, {name: saved[name]}):
        try:
            settings_from({"the backup": variables})
        except StartupError:
            continue
        return True
    return False
