"""A stream is read to its last byte. Each compression is checked against its own program."""

import io
import shutil
import subprocess

import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest

import vocabdump
from tests.support import CASES, SAMPLE
from vocabdump.corpus.texts import read_whole

DATA = CASES / "data"
TEXTS = [f"part {part}: {list(range(part, 300))}\n".encode() for part in range(3)]
PROGRAMS = ["gzip", "xz", "bzip2", "zstd"]


def run(program, *arguments, data):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return subprocess.run([program, "-c", *arguments], input=data, capture_output=True)


def ours(data):
    try:
        return read_whole(io.BytesIO(data), "file", None, "surrogateescape").encode()
    except vocabdump.VocabdumpError:
        return None


def streams(program):
    return [run(program, data=text).stdout for text in TEXTS]


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("between", [0, 3, 4, 2**19])
@pytest.mark.parametrize("after", [0, 3, 8])
def test_streams_with_padding(program, between, after):
    data = bytes(between).join(streams(program)) + bytes(after)
    theirs = run(program, "-d", data=data)
    whole = b"".join(TEXTS)
    if theirs.returncode == 0 and theirs.stdout == whole:
        assert ours(data) == whole
    else:  # gzip and bzip2 stop at padding, where it is no loss to read on
        assert ours(data) == (whole if program in ("gzip", "bzip2") else None)


@pytest.mark.parametrize("program", PROGRAMS)
def test_damage_in_each_place(program):
    parts = streams(program)
    data = b"".join(parts)
    ends = [len(b"".join(parts[:count])) for count in (1, 2)]
    for place in range(10, len(data)):  # before that, it is not known to be compressed
        changed = data[:place] + bytes([data[place] ^ 0x55]) + data[place + 1 :]
        found = ours(changed)
        if found is not None:  # a byte of a header, such as the time, that changes no content
            assert found == b"".join(TEXTS) == run(program, "-d", data=changed).stdout
        if place not in ends:
            assert ours(data[:place]) is None
    assert ours(data + b"more") is None


@pytest.mark.parametrize("name", ["padded.jsonl.xz", "two-streams.arrow", "skippable.jsonl.zst"])
def test_whole_files(sample, name):
    counts = vocabdump.count(sample, DATA / name, field="text")
    assert (counts.records, counts.tokens) == (10, 200)


def test_a_damaged_second_stream(sample):
    with pytest.raises(vocabdump.VocabdumpError, match=r"damaged\.jsonl\.bz2: .* damaged"):
        vocabdump.count(sample, DATA / "damaged.jsonl.bz2", field="text")


@pytest.mark.parametrize("write", [pyarrow.parquet.write_table, pyarrow.feather.write_feather])
def test_files_of_one_shape_that_were_joined(cli, tmp_path, write):
    for name in ("hello", "world"):
        write(pyarrow.table({"text": [name] * 3}), tmp_path / name)
    joined = tmp_path / "joined"
    joined.write_bytes((tmp_path / "hello").read_bytes() + (tmp_path / "world").read_bytes())
    cli("count", SAMPLE, joined, "--field", "text").assert_error("several files")


def test_an_arrow_stream_that_is_cut_between_batches(cli):
    table = pyarrow.table({"text": ["a"]})
    with pyarrow.ipc.new_stream(out := io.BytesIO(), table.schema) as writer:
        writer.write_table(table)
    for data in (out.getvalue()[:-8], out.getvalue() + b"more"):
        cli("count", SAMPLE, "--field", "text", stdin=data).assert_error("damaged")
