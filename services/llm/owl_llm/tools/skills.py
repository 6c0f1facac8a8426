"""Skills: folders with a SKILL.md. The model always knows the description, and asks for the body."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml
from pydantic import BaseModel

from owl_core.errors import FileFault
from owl_core.files.reloading import Reloading
from owl_core.files.textfile import read_text
from owl_core.text import narrow
from owl_llm.lines import DATA
from owl_llm.prompt import fences
from owl_llm.tools.tool import Tool, ToolContext, ToolFailure, typed_tool

BUNDLED = DATA / "skills"
MAX_SKILLS = 20
MAX_FILE_BYTES = 64 * 1024
MAX_NAME_CHARS = 64
MAX_DESCRIPTION_CHARS = 1024
MAX_BODY_CHARS = 6000

_TYPED_KEY = re.compile(r"^(name|description)[ \u3000\xa0]*[:：][ \u3000\xa0]*", re.IGNORECASE)


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str


class Wanted(BaseModel):
    name: str


def watch_skills(folder: Path) -> Reloading[tuple[Tool, ...]]:
    """`load_skill`, or nothing when the folder holds no skill."""

    def every_skill() -> tuple[Tool, ...]:
        skills, faults = _read_folder(folder)
        if faults:
            raise faults[0]
        return _tools(skills)

    return Reloading("skills", [folder], every_skill, lambda: _tools(_read_folder(folder)[0]))


def _tools(skills: dict[str, Skill]) -> tuple[Tool, ...]:
    async def load(wanted: Wanted, context: ToolContext) -> str:
        if (skill := skills.get(wanted.name.strip())) is None:
            raise ToolFailure("unknown_skill")
        context.results.append(skill.body)
        # The operator wrote it to be followed, so it is a note and not data.
        return fences.instruction(fences.escape(skill.body))

    listing = "".join(f"\n{skill.name}: {skill.description}" for skill in skills.values())
    return (typed_tool("load_skill", Wanted, load, skills=listing),) if skills else ()


def _read_folder(folder: Path) -> tuple[dict[str, Skill], list[FileFault]]:
    try:
        if not folder.is_dir():
            return {}, [FileFault(folder, "is not a folder; check OWL_TOOLS__SKILLS_DIR")]
        paths = sorted(folder.glob("*/[Ss][Kk][Ii][Ll][Ll].[Mm][Dd]"))
    except OSError as error:
        return {}, [FileFault(folder, f"cannot be read ({error.strerror})")]
    skills, faults = dict[str, Skill](), list[FileFault]()
    if len(paths) > MAX_SKILLS:
        faults.append(FileFault(folder, f"holds more than the limit of {MAX_SKILLS} skills"))
    for path in paths[:MAX_SKILLS]:
        try:
            skill = read_skill(path)
            if skills.setdefault(skill.name, skill) is not skill:
                raise FileFault(path, f"another skill is already named {skill.name}")
        except FileFault as fault:
            faults.append(fault)
    return skills, faults


def read_skill(path: Path) -> Skill:
    lines = [line.rstrip() for line in read_text(path, MAX_FILE_BYTES).split("\n")]
    rules = [at for at, line in enumerate(lines) if narrow(line).strip() == "---"]
    if len(rules) < 2 or any(lines[: rules[0]]):
        raise FileFault(path, "must begin with a `description:` line between two lines of ---", 1)
    start, end = rules[0] + 1, rules[1]
    front = _front_matter(path, lines[start:end], start)
    skill = Skill(
        name=str(front.get("name") or path.parent.name).strip(),
        description=" ".join(str(front.get("description") or "").split()),
        body="\n".join(lines[end + 1 :]).strip(),
    )
    for part, text, most, line in (
        ("name", skill.name, MAX_NAME_CHARS, start),
        ("description", skill.description, MAX_DESCRIPTION_CHARS, start),
        ("text after the second ---", skill.body, MAX_BODY_CHARS, end + 1),
    ):
        if not 0 < len(text) <= most:
            raise FileFault(path, f"the {part} must have 1 to {most:,} characters", line)
    return skill


def _front_matter(path: Path, lines: list[str], lines_before: int) -> dict[str, object]:
    text = "\n".join(_TYPED_KEY.sub(lambda key: f"{key[1].lower()}: ", line) for line in lines)
    try:
        front = yaml.load(text, yaml.BaseLoader)  # Every value stays the text that was typed.
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = lines_before + 1 + (mark.line if mark else 0)
        raise FileFault(path, "is not valid YAML; put quotes around a value with a colon", line) from None
    front = front if isinstance(front, dict) else {}
    if not all(isinstance(front.get(key, ""), str) for key in ("name", "description")):
        raise FileFault(path, "name and description must be plain text; put quotes around them", lines_before)
    return front
