"""Whatever an operator's file holds, it loads or is refused with a FileFault, and quickly."""

import contextlib
import json
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import SecretStr

from owl_core.errors import FileFault
from owl_core.files.yamlfile import read_yaml
from owl_ops.config.files import as_typed, read_dotenv, read_toml
from tests.fuzz.inputs import made_of, seeded

SPACE = (" ", "\n", "\r\n", "\t", "\u3000", "\xa0")
YAML = made_of(
    *SPACE, *"-－:：[]{},?|>#'\"好a1", "- ", ": ", "a: ", "&x ", "*x", "<<: ", "---", "=", "0x_",
    "2026-13-45",
)  # fmt: skip
SETTINGS = made_of(*SPACE, *"=＝：#＃\"'“”‘’＂[]【】{},，、。.\\好1", "OWL_A", "export ", "a = ", "true")
names = st.text("abcxyz_", min_size=1, max_size=5)
words = st.text("你好同学：，－ab", max_size=6).map(lambda text: f"话{text}")
encodings = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "gb18030"])


def yaml_of(path):
    return read_yaml(path, dict[str, list[str]])


def load_or_refuse(read, path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    try:
        read(path)
    except FileFault as fault:
        return str(fault)
    return str(path)


@seeded
@given(content=YAML | st.binary(max_size=20))
def test_any_yaml_loads_or_is_refused_by_name(content, tmp_path):
    assert load_or_refuse(yaml_of, tmp_path / "file", content).startswith(str(tmp_path / "file"))


@pytest.mark.parametrize("read", [read_dotenv, read_toml])
@seeded
@given(content=SETTINGS | st.binary(max_size=20))
def test_any_settings_file_loads_or_is_refused_by_name(read, content, tmp_path):
    assert load_or_refuse(read, tmp_path / "file", content).startswith(str(tmp_path / "file"))


@seeded
@given(
    data=st.dictionaries(names, st.lists(words, min_size=1, max_size=3), min_size=1, max_size=3),
    colon=st.sampled_from([":", "：", "：\u3000"]),
    dash=st.sampled_from(["  - ", "\u3000－", "\t-\u3000", "\xa0\xa0－ "]),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=encodings,
)
def test_mending_yaml_changes_its_syntax_and_never_its_words(data, colon, dash, newline, encoding, tmp_path):
    lines = [
        line for name, items in data.items() for line in (name + colon, *(dash + item for item in items))
    ]
    (tmp_path / "file").write_bytes(newline.join(["# 说明", *lines]).encode(encoding))
    assert yaml_of(tmp_path / "file") == data


@seeded
@given(
    data=st.dictionaries(names, words, max_size=3),
    equals=st.sampled_from(["=", " = ", "＝", "\u3000＝\u3000"]),
    quotes=st.sampled_from(['""', "''", "“”", "＂＂"]),
)
def test_mending_settings_changes_their_syntax_and_never_their_words(data, equals, quotes, tmp_path):
    lines = [f"{name}{equals}{quotes[0]}{value}{quotes[1]}" for name, value in data.items()]
    (tmp_path / "file").write_text("\n".join(lines), "utf-8")
    assert read_dotenv(tmp_path / "file") == read_toml(tmp_path / "file") == data


@seeded
@given(SETTINGS, st.sampled_from([int, bool, list[str], dict[str, str], tuple[int, ...]]))
def test_a_variable_is_prepared_or_refused_and_a_secret_is_untouched(text, annotation):
    with contextlib.suppress(ValueError):
        json.dumps(as_typed(text, annotation))
    assert as_typed(text, SecretStr | None) == as_typed(text, Path) == text.strip()


@seeded
@given(st.sampled_from(["int", "bool", "float", "timestamp", "binary", "set", "omap", "python/name:x"]), YAML)
def test_a_value_that_does_not_fit_its_tag_is_refused_by_name(tmp_path, tag, value):
    assert load_or_refuse(yaml_of, tmp_path / "file", f"a: !!{tag} {value}").startswith(str(tmp_path))


@pytest.mark.parametrize("read", [yaml_of, read_dotenv, read_toml])
@pytest.mark.parametrize("piece", ["[", "{a: ", "- ", " ", "\u3000", "“", "=“", '\\"', "1", "\n"])
def test_a_long_run_of_one_thing_takes_little_time(read, piece, tmp_path):
    started = time.process_time()
    for start in ("a", "a = ", "a: ", ""):
        load_or_refuse(read, tmp_path / "file", start + piece * 20_000 + "!")
    assert time.process_time() - started < 3
