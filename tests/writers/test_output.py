import errno
import os

import pytest

import vocabdump
from tests.support import SAMPLE, posix_only
from vocabdump.writers.output import output_file


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), vocabdump.VocabdumpError)],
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
    ("name", "cause"), [("no/out.json", "create its folder"), ("out.xlsx", "no format"), ("out", "no format")]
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
