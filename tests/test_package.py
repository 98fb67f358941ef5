import os
import shutil
import subprocess
import sys

import pytest

import vocabdump
from tests.support import ROOT, SAMPLE, command

HEAVY = {
    "tokenizers",
    "huggingface_hub",
    "pyarrow",
    "pandas",
    "jinja2",
    "backports",
    "regex",
    "wcwidth",
    "tqdm",
    "numpy",
    "tiktoken",
    "sentencepiece",
}


@pytest.mark.parametrize(
    ("arguments", "needed"),
    [
        (["--help"], set()),
        (["dump", "--help"], set()),
        (["ungarble", "ä½ł"], set()),
        (["dump", SAMPLE, "-f", "json"], set()),
        (["dump", SAMPLE, "-f", "csv"], set()),
        (["search", SAMPLE, "你好"], set()),
        (["decode", SAMPLE, "300"], set()),
        (["dump", SAMPLE, "-f", "parquet"], {"pyarrow", "numpy"}),
        (["audit", SAMPLE, "--quick", "-f", "json"], {"regex"}),
    ],
)
def test_a_command_imports_only_the_heavy_libraries_that_it_needs(arguments, needed):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    log = subprocess.run(
        command(*arguments), env=environment, capture_output=True, check=True
    ).stderr.decode()
    assert {
        line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()
    } & HEAVY == needed


def test_a_dump_loads_nothing_that_runs_a_tokenizer(tmp_path):
    script = "import sys, vocabdump.cli; vocabdump.cli.run(sys.argv[1:]); print(*sys.modules)"
    arguments = [sys.executable, "-c", script, "dump", SAMPLE, "-o", tmp_path / "a.csv"]
    modules = subprocess.run(arguments, capture_output=True, check=True).stdout.decode().split()
    assert "vocabdump.writers.csv" in modules
    assert [name for name in modules if name.startswith("vocabdump.tokenizer")] == []


def test_every_public_name_is_the_thing_and_not_a_module():
    assert [getattr(vocabdump, name).__name__ for name in vocabdump.__all__] == vocabdump.__all__


def test_the_library_prints_nothing(tmp_path, capfd):
    vocab = vocabdump.load(SAMPLE)
    vocabdump.dump(vocab, tmp_path / "tiny.csv")
    vocabdump.audit(vocab)
    vocabdump.special(vocab)
    assert capfd.readouterr() == ("", "")


def test_the_sample_is_what_its_script_makes(tmp_path):
    subprocess.run([sys.executable, ROOT / "samples" / "make_sample.py", tmp_path], check=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        path.name: path.read_bytes() for path in SAMPLE.iterdir()
    }


def test_no_message_points_to_a_file_that_the_wheel_lacks():
    sources = (ROOT / "vocabdump").rglob("*.py")
    assert [path.name for path in sources if "docs/" in path.read_text("utf-8")] == []


def test_the_other_commands_run_without_the_side_tools(tmp_path):
    shutil.copytree(
        ROOT / "vocabdump", tmp_path / "vocabdump", ignore=shutil.ignore_patterns("tools")
    )

    def run(*arguments):
        line = [sys.executable, "-m", "vocabdump", *arguments]
        return subprocess.run(line, cwd=tmp_path, capture_output=True)

    assert b"No module named 'vocabdump.tools'" in run("special", SAMPLE).stderr
    for arguments in (
        ["--help"],
        ["dump", SAMPLE],
        ["search", SAMPLE, "e", "--vs", SAMPLE],
        ["search", SAMPLE, "--words", ROOT / "tests/released/words.txt"],
        ["audit", SAMPLE, "--weights-from", SAMPLE.with_suffix(".safetensors")],
        ["decode", SAMPLE, "300"],
        ["encode", SAMPLE, "hello"],
        ["explain", SAMPLE, "300"],
        ["ungarble", "Ġa"],
        ["view", SAMPLE],
    ):
        assert run(*arguments).returncode == 0, arguments
