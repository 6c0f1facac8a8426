"""The llm service's data files."""

from pathlib import Path

from owl_core.files.wording import Wording

DATA = Path(__file__).parent / "data"

note = Wording(DATA / "notes.yaml")
line = Wording(DATA / "lines.yaml")
