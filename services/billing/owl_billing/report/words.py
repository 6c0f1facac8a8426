import functools
from pathlib import Path

from owl_core.files.yamlfile import read_yaml


@functools.cache
def words() -> dict[str, dict[str, str]]:
    return read_yaml(Path(__file__).with_name("words.yaml"), dict[str, dict[str, str]])
