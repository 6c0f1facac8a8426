import ast
import re
from pathlib import Path

import pytest

from owl_core.files.wording import PLACEHOLDER
from owl_core.files.yamlfile import read_yaml
from owl_ops import language
from owl_ops.config.settings import fields
from tests.support.owl import environment, owl_command

ROOT = Path(__file__).parents[2]
CATALOGUE = read_yaml(language.CHINESE, dict[str, str])
CHINESE_LOCALE = {"LC_ALL": "", "LANG": "zh_CN.UTF-8"}


def literal_arguments(paths, places):
    """`places` maps a function's name to the place of its text."""
    for path in paths:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            place = places.get(getattr(getattr(node, "func", None), "id", None))
            if place is not None and isinstance(text := next(iter(node.args[place:]), None), ast.Constant):
                yield text.value


def english():
    settings = [*ROOT.glob("services/*/*/settings.py"), *ROOT.glob("[co]*/owl_*/**/settings.py")]
    return {
        *literal_arguments((ROOT / "ops").rglob("*.py"), {"tr": 0, "translatable": 0, "Finding": 1}),
        *literal_arguments(settings, {"ValueError": 0}),
        *(info.description for _, info in fields()),
    }


def test_the_catalogue_has_every_text_and_no_other():
    assert CATALOGUE.keys() == english()
    for text, chinese in CATALOGUE.items():
        assert set(PLACEHOLDER.findall(text)) == set(PLACEHOLDER.findall(chinese)), text


@pytest.mark.commands
@pytest.mark.parametrize(
    ("env", "dotenv", "chinese"),
    [
        (CHINESE_LOCALE, "", True),
        ({}, "OWL_LANGUAGE=zh_CN", True),
        (CHINESE_LOCALE, "OWL_LANGUAGE=en", False),
        ({}, "", False),
    ],
)
async def test_a_settings_error_follows_the_setting_or_else_the_locale(tmp_path, env, dotenv, chinese):
    (tmp_path / ".env").write_text(f"{dotenv}\nOWL_LIMITS__USER_PER_DAY=-1\nOWL_SAFETY__ON_CALL=老王\n")
    result = await owl_command("doctor", env=env)
    assert (result.code, len(result.err.splitlines())) == (2, 2)
    assert bool(re.search("[a-z]+ [a-z]+ [a-z]+", result.err)) != chinese


@pytest.mark.commands
async def test_doctor_speaks_chinese_throughout(redis_url, model):
    result = await owl_command("doctor", env=environment(redis_url, model) | CHINESE_LOCALE)
    assert (result.code, "夜里叫不醒任何人" in result.out) == (1, True)
    assert "还没有人值班" in result.out
    assert not re.search("[a-z]+ [a-z]+ [a-z]+", re.sub("`.*?`", "", result.out))
