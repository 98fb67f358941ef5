"""The examples in docstrings run in an empty folder beside the sample, with `vocabdump` and `vocab` at hand."""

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
