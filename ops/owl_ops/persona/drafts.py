"""Finding a persona by its name or its folder, and making an editable copy."""

import re
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from owl_core.errors import StartupError
from owl_core.files.textfile import read_text
from owl_core.personas import Persona, Personas, own_dir, persona_folders
from owl_core.settings import PersonaSettings
from owl_llm.admin import Writer, open_writer
from owl_ops.config.settings import Settings

_PLAIN_NAME = re.compile(r"\w[\w.-]{0,59}")


def check_name(name: str) -> None:
    """Refuses a name that is not safe to give to a file or a folder."""
    if not _PLAIN_NAME.fullmatch(name):
        raise StartupError(f"{name!r} cannot be a name. Use up to 60 letters, digits, dots and dashes.")


def find_folder(settings: Settings, choice: str) -> Path:
    folders = persona_folders(settings.persona)
    choice = choice or settings.persona.default
    if choice in folders:
        return folders[choice]
    if (folder := Path(choice).expanduser()).is_dir():
        return folder
    raise StartupError(f"{choice} is neither a persona nor a folder. The personas are: {', '.join(folders)}.")


def choose(settings: Settings, choice: str) -> tuple[Settings, Persona]:
    """Settings under which this persona answers everyone. Raises FileFault if it does not load."""
    folder = find_folder(settings, choice).resolve()
    alone = PersonaSettings(dir=folder.parent, default=folder.name)
    return settings.model_copy(update={"persona": alone}), Personas(alone).get(folder.name)


def copy_persona(settings: Settings, name: str, source: str) -> Path:
    check_name(name)
    if not source and name == settings.persona.default:  # The settings name it before it is made.
        source = PersonaSettings().default
    original, copy = find_folder(settings, source), own_dir(settings.persona) / name
    if copy.exists():
        raise StartupError(f"{copy} already exists. Choose another name.")
    if name in persona_folders(settings.persona):
        raise StartupError(f"A draft called {name} would replace the persona of that name. Choose another.")
    texts = {path.name: read_text(path) for path in original.iterdir() if path.suffix in (".md", ".yaml")}
    copy.mkdir(parents=True)
    for file, text in texts.items():
        (copy / file).write_text(text, "utf-8")
    return copy


def writer_for(settings: Settings) -> AbstractAsyncContextManager[Writer]:
    personas = Personas(settings.persona)
    return open_writer(
        settings.llm, settings.knowledge, settings.tools, settings.pictures, personas, settings.data_dir
    )
