"""Questions that a page may offer as buttons, and the little that each may say about its visitor."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from owl_core.contracts.payloads import Aside
from owl_core.files.reloading import Reloading
from owl_core.files.wording import PLACEHOLDER, Wording, fill
from owl_core.files.yamlfile import YamlFile, read_good_entries
from owl_core.settings import Section
from owl_gateway.text import storable

BUNDLED = Path(__file__).with_name("presets.yaml")
MAX_PRESETS = 20
MAX_FIELD_CHARS = {"name": 40, "city": 40, "weather": 80, "last_answer": 400}

lines = Wording(Path(__file__).with_name("lines.yaml"))


class Preset(Section):
    question: Annotated[str, Field(min_length=1, max_length=200)]
    fields: tuple[Literal["name", "city", "weather", "last_answer"], ...] = ()
    reply: Annotated[str, Field(max_length=1000)] = ""
    """With one, the preset needs no model."""

    def allowed(self, context: Mapping[str, str]) -> dict[str, str]:
        """Only what it declares, each on one short line."""
        given = {name: " ".join(context.get(name, "").split()) for name in self.fields}
        return {name: kept for name, text in given.items() if (kept := storable(text, MAX_FIELD_CHARS[name]))}

    def local_reply(self, context: Mapping[str, str]) -> str:
        """Empty when the model must answer, as it must if the page left out a field that the reply uses."""
        known = self.allowed(context)
        return fill(self.reply, **known) if set(PLACEHOLDER.findall(self.reply)) <= set(known) else ""

    def asides(self, context: Mapping[str, str]) -> tuple[Aside, ...]:
        facts = [lines(f"context_{name}", value=value) for name, value in self.allowed(context).items()]
        return (Aside(kind="page", text="\n".join(facts)),) if facts else ()


def load_presets(path: Path) -> dict[str, Preset]:
    return _presets(YamlFile(path))


def watch_presets(own: Path | None) -> Reloading[dict[str, Preset]]:
    path = own or BUNDLED
    return Reloading(
        "web chat presets",
        [path],
        lambda: load_presets(path),
        lambda: read_good_entries(path, _presets, depth=1) or load_presets(BUNDLED),
    )


def _presets(file: YamlFile) -> dict[str, Preset]:
    presets = file.parse(dict[str, Preset])
    if len(presets) > MAX_PRESETS:
        raise file.fault([list(presets)[MAX_PRESETS]], f"there may be {MAX_PRESETS} presets at most")
    for name, preset in list(presets.items()):
        reply = preset.reply.replace("｛", "{").replace("｝", "}")
        if undeclared := set(PLACEHOLDER.findall(reply)) - set(preset.fields):
            raise file.fault([name, "reply"], f"{name}.reply uses {{{min(undeclared)}}}; list it in fields")
        presets[name] = preset.model_copy(update={"reply": reply})
    return presets
