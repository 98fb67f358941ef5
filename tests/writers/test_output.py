import errno
import os
import signal
import subprocess
import sys

import pytest

import vocabdump
from tests.support import SAMPLE, Result, command, posix_only, write_bare
from vocabdump.writers.output import output_file


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space"), vocabdump.VocabdumpError),
    ],
)
def test_a_failure_leaves_the_old_file_whole_and_nothing_else(tmp_path, failure, raised):
    (tmp_path / "out").write_text("old")
    with pytest.raises(raised), output_file(str(tmp_path / "out")) as out:
        out.write(b"new")
        raise failure
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"out": "old"}


@pytest.mark.parametrize("name", ["tokenizer.json", "config.json"])
@pytest.mark.parametrize("command", ["dump", "audit", "special", "view"])
def test_an_input_is_never_overwritten(folder, cli, name, command):
    cli(command, folder, "-o", folder / name).assert_error("one of the input files")
    assert (folder / name).read_bytes() == (SAMPLE / name).read_bytes()


def test_nor_by_the_library(folder):
    vocab = vocabdump.load(folder)
    with pytest.raises(vocabdump.VocabdumpError, match="one of the input files"):
        vocabdump.dump(list(vocab), folder / "tokenizer.json")


@pytest.mark.parametrize(
    ("name", "cause"),
    [("no/out.json", "create its folder"), ("out.xlsx", "no format"), ("out", "no format")],
)
def test_a_bad_output_name(tmp_path, cli, name, cause):
    cli("dump", SAMPLE, "-o", tmp_path / name).assert_error(tmp_path / name, cause)
    assert not list(tmp_path.iterdir())


@posix_only
def test_a_link_and_the_permissions_survive(tmp_path, sample):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link.json").symlink_to("real")
    vocabdump.dump(sample, tmp_path / "link.json")
    assert (tmp_path / "real").read_bytes().startswith(b'[\n{"id":0')
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("format", ["json", "parquet"])
def test_a_full_disk(cli, format):
    cli("dump", SAMPLE, "-f", format, "-o", "/dev/full").assert_error("free some space")


def test_nor_after_a_change_of_folder_or_of_name(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    tokens = vocabdump.select(vocabdump.load("model"), added=True)
    monkeypatch.chdir(folder)
    for name in ("tokenizer.json", (folder / "config.json").rename("other.json")):
        with pytest.raises(vocabdump.VocabdumpError, match="one of the input files"):
            vocabdump.dump(tokens, name)


def test_a_models_unread_files_are_kept_but_an_earlier_dump_is_not(folder, cli):
    before = write_bare(folder).joinpath("vocab.json").read_bytes()
    cli("dump", folder, "-o", folder / "vocab.json").assert_error("the model's own files")
    cli("dump", folder / "tokenizer.json", "-o", folder / "merges.txt").assert_error(
        "the model's own files"
    )
    assert (folder / "vocab.json").read_bytes() == before
    (folder / "vocab.json").unlink()
    for name, format in [
        ("vocab.json", "json"),
        ("vocab.json", "map"),
        ("vocab.txt", "table"),
        ("out.csv", "csv"),
    ] * 2:
        assert cli("dump", folder, "-o", folder / name, "-f", format).status == 0


def test_standard_input_is_an_input(tmp_path):
    (path := tmp_path / "ids.txt").write_text("1 2")
    with path.open() as ids:
        done = subprocess.run(command("decode", SAMPLE, "-o", path), stdin=ids, capture_output=True)
    assert (done.returncode, path.read_text()) == (2, "1 2")


@posix_only
def test_an_unreadable_standard_input(tmp_path):
    with (tmp_path / "out").open("w") as write_only:
        done = subprocess.run(command("decode", SAMPLE), stdin=write_only, capture_output=True)
    Result(done.returncode, done.stdout, done.stderr.decode()).assert_error(
        "standard input cannot be read"
    )


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["--help"], ["dump", "--help"], ["--version"]])
def test_help_into_a_full_disk(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run(command(*arguments), stdout=full, stderr=subprocess.PIPE)
    Result(done.returncode, b"", done.stderr.decode()).assert_error("free some space")


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_temporary_file(tmp_path, name):
    script = (
        "import signal, vocabdump.__main__, vocabdump.writers.dump as dump; "
        f"signal.signal(signal.{name}, signal.SIG_DFL);dump.write_json = lambda *_: "
        f"signal.raise_signal(signal.{name}); vocabdump.__main__.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "dump", SAMPLE, "-o", tmp_path / "out.json"]
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (128 + getattr(signal, name), [])


@pytest.mark.parametrize(
    "name",
    ["added_tokens.json", "tokenizer.json", "merges.txt", "additional_chat_templates/a.jinja"],
)
def test_a_new_file_does_not_change_the_model(cli, tmp_path, name):
    write_bare(tmp_path)
    (tmp_path / "merges.txt").unlink()
    (tmp_path / "additional_chat_templates").mkdir()
    for source in (tmp_path, tmp_path / "vocab.json"):
        cli("dump", source, "-f", "map", "-o", tmp_path / name).assert_error("would change")
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["vocab.json"]


def test_a_new_file_does_not_take_the_place_of_the_vocabulary(cli, tmp_path):
    (tmp_path / "vocab.txt").write_text("a\n##b\n")
    cli("dump", tmp_path, "-f", "map", "-o", tmp_path / "vocab.json").assert_error("would change")
    assert cli("dump", tmp_path, "-o", tmp_path / "vocab.json").status == 0
    assert vocabdump.load(tmp_path).format == "vocab.txt"
