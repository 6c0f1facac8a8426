"""Memory's fixed words: instructions for the small model, and answers to commands."""

from pathlib import Path

from owl_core.files.wording import Wording

DATA = Path(__file__).parent / "data"

say = Wording(DATA / "lines.yaml")
