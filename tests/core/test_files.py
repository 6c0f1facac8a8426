"""Operators' files are read as they were written."""

import pytest
from pydantic import BaseModel

from owl_core.files.textfile import decode
from owl_core.files.yamlfile import read_yaml


class Sample(BaseModel):
    name: str = ""
    lines: list[str] = []
    count: int = 0


def read(tmp_path, text):
    (path := tmp_path / "file.yaml").write_text(text, "utf-8")
    return read_yaml(path, Sample)


@pytest.mark.parametrize("value", ["1.10", "010", "10:30", "no", "0x1F", "1e3", "2027-01-31", "OK：好"])
@pytest.mark.parametrize("colon", [": ", "："])
def test_a_value_is_read_as_written_whether_or_not_the_file_needs_mending(value, colon, tmp_path):
    found = read(tmp_path, f"name{colon}{value}\nlines{colon}\n  - {value}\ncount{colon}010\n")
    assert found == Sample(name=value, lines=[value], count=10)


@pytest.mark.parametrize("colon", [": ", "："])
def test_a_block_of_text_is_never_mended(colon, tmp_path):
    found = read(tmp_path, f"name: |\n  Tips：早点睡\n  －别熬夜\ncount{colon}1\n")
    assert found.name == "Tips：早点睡\n－别熬夜\n"


@pytest.mark.parametrize("text", ["想kms", "→→", "(╯°□°）╯︵ ┻━┻", "今天的晚自习好长"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_short_unicode_is_never_taken_for_gbk(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_gbk_is_read():
    assert decode("name: 今天的晚自习好长\r\n".encode("gbk")) == "name: 今天的晚自习好长\n"
