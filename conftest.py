"""Run the examples in docstrings in an empty folder, with `vocabdump` and `vocab` defined."""

import shutil
from pathlib import Path

import pytest

import vocabdump


@pytest.fixture(autouse=True)
def example_setting(request):
    if isinstance(request.node, pytest.DoctestItem):
        folder = request.getfixturevalue("tmp_path")
        shutil.copytree(Path(__file__).with_name("samples"), folder / "samples")
        request.getfixturevalue("monkeypatch").chdir(folder)
        request.getfixturevalue("doctest_namespace").update(
            vocabdump=vocabdump, vocab=vocabdump.load("samples/tiny")
        )
