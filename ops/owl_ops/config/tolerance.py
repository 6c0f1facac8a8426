"""A service starts in spite of a bad setting, and reports it. The hotline must not wait for a typo's mend."""

import contextlib
import json
import os
from collections.abc import Mapping
from typing import Any

from owl_core.errors import StartupError
from owl_core.files.textfile import replacing
from owl_ops.config.settings import BadSettings, SettingFault, Settings, fields, settings_from, variable
from owl_ops.language import tr

NEEDED = ("OWL_REDIS_URL", "OWL_DATA_DIR")
"""With a guess at either, OWL would run on empty data, apart from its other services."""
CAUTIOUS = {
    "OWL_SAFETY__CONSENT": True,
    "OWL_SAFETY__WORDS_OVER_QQ": False,
    "OWL_SAFETY__ACROSS_DAYS": False,
    "OWL_MEMORY__FACTS": False,
}
"""Where the default shares or keeps more of a student's words than the school may have meant."""
PAGED = ("on_call", "backup", "webhooks", "backup_webhooks", "ring")
PAGED_FILE = "paged-by.json"


def settings_despite_faults(layers: Mapping[str, Mapping[str, Any]]) -> tuple[Settings, list[str]]:
    """Without what is bad, and what is wrong with that. Raises StartupError only for the NEEDED."""
    left = {source: {name.upper(): value for name, value in each.items()} for source, each in layers.items()}
    faults: list[SettingFault] = []
    while True:
        try:
            settings_from(left)
        except BadSettings as error:
            faults.append(fault := error.faults[0])
            if fault.name in NEEDED or fault.name not in left.get(fault.source, ()):
                raise
            if fault.rest:
                left[fault.source][fault.name] = fault.rest
            else:
                del left[fault.source][fault.name]
        else:
            break
    given = {name for each in left.values() for name, value in each.items() if value != ""}
    for fault in (each for each in faults if each.meant not in given):
        if fault.meant in NEEDED:
            raise StartupError(fault.text)
        _take_care(fault.meant, left)
    return settings_from(left), list(dict.fromkeys(fault.text for fault in faults))


def _take_care(name: str, layers: dict[str, dict[str, Any]]) -> None:
    if name in CAUTIOUS:
        next(iter(layers.values()))[name] = CAUTIOUS[name]
    elif name.endswith("_URL"):  # Or a key and students' words would go to the default provider.
        section = name.partition("__")[0]
        keys = {variable(path) for path, _ in fields() if path[-1].endswith("api_key")}
        for layer in layers.values():
            for key in keys & layer.keys():
                if key.startswith(section):
                    del layer[key]


def emptied_by_compose(settings: Settings) -> list[str]:
    """Of a name that `.env` gives twice, compose passes on the last value, and no container sees the file.

    So safety remembers which ways of reaching staff were set. `[]` empties one on purpose.
    """
    if "safety" not in settings.container_services:
        return []
    path = settings.data_dir / PAGED_FILE
    names = {variable(("safety", name)): getattr(settings.safety, name) for name in PAGED}
    try:
        before = json.loads(path.read_bytes())
    except (OSError, ValueError):
        before = []
    lost = [name for name in before if not names.get(name) and os.environ.get(name) == ""]
    with contextlib.suppress(OSError), replacing(path) as draft:  # A full disk must not stop safety.
        draft.write_text(json.dumps([name for name, value in names.items() if value or name in lost]))
    return [
        tr(
            "{name} was set, and is now empty. If .env names it twice, compose takes the last: "
            "`grep -n {name} .env` shows the lines. To empty it on purpose, set it to [].",
            name=name,
        )
        for name in lost
    ]
