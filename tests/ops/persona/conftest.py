import asyncio

import pytest
from click.testing import CliRunner

from owl_ops.cli.root import owl
from tests.support.model import SMALL_MODEL
from tests.support.owl import API_KEY


@pytest.fixture
def cli(model, monkeypatch):
    """Runs `owl` against the scripted model, on a thread because the command has an event loop of its own."""
    monkeypatch.setenv("OWL_LLM__BASE_URL", model.url)
    monkeypatch.setenv("OWL_LLM__API_KEY", API_KEY)
    monkeypatch.setenv("OWL_LLM__SMALL_MODEL", SMALL_MODEL)
    return lambda *words: asyncio.to_thread(CliRunner().invoke, owl, list(map(str, words)))
