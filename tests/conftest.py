import io
import json
import os
import random
import shutil
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import vocabdump
from tests.fetch_corpus import CACHE
from tests.mirror import Mirror
from tests.support import BITS, ROOT, SAMPLE, Result
from vocabdump.cli import run
from vocabdump.sources import inputs

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def no_earlier_inputs(monkeypatch):
    """A process remembers every input, and checks each output against them all."""
    for name in ("_paths", "_identities", "_folders"):
        monkeypatch.setattr(inputs, name, set())


@pytest.fixture(autouse=True)
def special_without_transformers(request, monkeypatch):
    """`special` runs transformers where it is installed, which takes seconds each time."""
    if "transformers" not in request.fixturenames:
        monkeypatch.setattr("vocabdump.tools.special.file_checks.find_spec", lambda name: None)


@pytest.fixture
def transformers():
    return pytest.importorskip("transformers")


@pytest.fixture(scope="session")
def sample():
    return vocabdump.load(SAMPLE)


@pytest.fixture
def folder(tmp_path):
    """A copy of the sample model, to edit."""
    return Path(shutil.copytree(SAMPLE, tmp_path / "model"))


@pytest.fixture
def cli(monkeypatch):
    """Runs the command inside this process."""

    def call(*arguments, stdin=b""):
        streams = {
            "stdin": stdin.encode() if isinstance(stdin, str) else stdin,
            "stdout": b"",
            "stderr": b"",
        }
        with monkeypatch.context() as patch:
            for name, content in streams.items():
                buffer = io.BufferedReader(io.BytesIO(content)) if name == "stdin" else io.BytesIO()
                patch.setattr(sys, name, io.TextIOWrapper(buffer, "utf-8", write_through=True))
            status = run(list(map(str, arguments)))
            return Result(
                status, sys.stdout.buffer.getvalue(), sys.stderr.buffer.getvalue().decode()
            )

    return call


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("VOCABDUMP_CORPUS")
    if not folder and not (CACHE / "corpus").is_dir():
        pytest.skip("there are no real vocabularies; `python -m tests.fetch_corpus` downloads them")
    return Path(folder or CACHE / "corpus").resolve()


@pytest.fixture(scope="session")
def real(corpus):
    """Loads a model of the corpus, once."""
    return cache(lambda name: vocabdump.load(corpus / name))


@pytest.fixture(scope="session")
def answers():
    return lambda name: json.loads((ROOT / "tests" / "answers" / name).read_bytes())


@pytest.fixture(scope="session")
def by_hand(corpus):
    """Finds a file beside the corpus that no script can download, or skips the test."""

    def find(path):
        if not (corpus.parent / path).exists():
            pytest.skip(f"there is no {path} beside the corpus")
        return corpus.parent / path

    return find


@pytest.fixture(scope="session")
def hub_gpt2():
    from huggingface_hub import model_info

    try:
        model_info("openai-community/gpt2", timeout=5)
    except Exception as error:
        pytest.skip(f"the Hub cannot be reached ({type(error).__name__})")
    return "openai-community/gpt2"


@pytest.fixture(scope="session")
def extra(corpus):
    return corpus.parent / "corpus-extra"


@pytest.fixture(scope="session")
def languages(by_hand):
    """The same text in twelve languages."""
    return {path.stem: path.read_bytes().decode() for path in sorted(by_hand("text").glob("*.txt"))}


@pytest.fixture(scope="session")
def real_texts(corpus):
    """Some of each language that is at hand, code, and awkward strings."""
    paths = sorted(corpus.parent.glob("text/*.txt")) or [ROOT / "samples" / "text.txt"]
    rng = random.Random(0)
    awkward = ["".join(rng.choices(BITS, k=rng.randint(1, 8))) for _ in range(200)]
    return [
        *(path.read_bytes().decode()[:6000] for path in paths),
        Path(json.__file__).read_text(encoding="utf-8"),
        *awkward,
    ]


@pytest.fixture
def mirror(tmp_path):
    with Mirror(tmp_path / "home") as server:
        yield server
        server.shutdown()
