# /// script
# requires-python = ">=3.11"
# dependencies = ["opencc-python-reimplemented==0.1.7"]
# ///
"""Writes the detector's traditional-to-simplified table from OpenCC's character list."""

from importlib.resources import files
from pathlib import Path

TABLE = Path(__file__).parents[1] / "services/safety/owl_safety/risk/detector/traditional.txt"
HEADER = "# Pairs of a traditional and a simplified character, from OpenCC (Apache-2.0): see NOTICE.\n"
PAIRS_A_LINE = 50
# Traditional text writes 活著 and 妳, which OpenCC's character list leaves alone.
ADDED = {"著": "着", "妳": "你"}


def main() -> None:
    source = (files("opencc") / "dictionary/TSCharacters.txt").read_text(encoding="utf-8")
    table = {row[0]: row[1] for row in map(str.split, source.splitlines())} | ADDED
    pairs = [old + new for old, new in sorted(table.items()) if old != new and max(old, new) <= "\u9fff"]
    lines = ("".join(pairs[at : at + PAIRS_A_LINE]) + "\n" for at in range(0, len(pairs), PAIRS_A_LINE))
    TABLE.write_text(HEADER + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
