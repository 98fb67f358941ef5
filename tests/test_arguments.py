"""A wrong argument is named, and never misread."""

import dataclasses
import inspect
import io
import re

import numpy
import pytest

import vocabdump
from tests.support import ROOT, SAMPLE, ids, write_tokenizer

WRONG = [
    ("vocab", lambda v: vocabdump.audit("path")),
    ("b", lambda v: vocabdump.diff(v, "path")),
    ("source", lambda v: vocabdump.load(b"path")),
    ("revision", lambda v: vocabdump.load(SAMPLE, revision=1)),
    ("sidecars", lambda v: vocabdump.load(SAMPLE, sidecars="no")),
    *(
        ("ids", lambda v, x=x: vocabdump.select(v, ids=x))
        for x in (300, ["1"], [1.0], b"12", [True, False])
    ),
    ("added", lambda v: vocabdump.select(v, added="false")),
    ("query", lambda v: vocabdump.search(v, 300)),
    ("regex", lambda v: vocabdump.search(v, "a", regex="a+")),
    ("limit", lambda v: vocabdump.search(v, "a", limit="3")),
    ("script", lambda v: vocabdump.search(v, script=5)),
    ("chars", lambda v: vocabdump.ban(v, chars=[113])),
    ("ranges", lambda v: vocabdump.ban(v, ranges=range(0x4E00, 0x9FFF))),
    *(
        ("tokens", lambda v, x=x: vocabdump.decode(v, x))
        for x in (300, [[1], [2]], [1.5], [True], {"labels": [1]})
    ),
    ("text", lambda v: vocabdump.encode(v, b"a")),
    ("text", lambda v: vocabdump.probe_text(v, ["a"])),
    *(("text", lambda v, x=x: vocabdump.ungarble(x)) for x in (b"a", [1], None)),
    *(("tokens", lambda v, x=x: vocabdump.dump(x, io.BytesIO())) for x in ("path", [1], 5)),
    ("tokens", lambda v: vocabdump.dump([v[0], *vocabdump.fragments(v)], io.BytesIO())),
    *(("path", lambda v, x=x: vocabdump.dump(v, x)) for x in (3, None, io.StringIO())),
    ("columns", lambda v: vocabdump.dump(v, io.BytesIO(), columns=[1])),
    ("key", lambda v: vocabdump.key_to_bytes(b"a")),
    ("data", lambda v: vocabdump.bytes_to_key("a")),
]


@pytest.mark.parametrize(("name", "call"), WRONG)
def test_a_wrong_type_is_named(sample, name, call):
    with pytest.raises(vocabdump.VocabdumpError, match=f"`{name}` takes") as raised:
        call(sample)
    assert isinstance(raised.value, TypeError)


def test_every_call_that_takes_a_vocabulary_refuses_a_path():
    calls = [getattr(vocabdump, name) for name in vocabdump.__all__]
    for call in filter(inspect.isfunction, calls):
        required = [
            each.name
            for each in inspect.signature(call).parameters.values()
            if each.default is each.empty
        ]
        if required[:1] == ["vocab"]:
            with pytest.raises(TypeError, match="`vocab` takes a Vocab"):
                call(*["samples/tiny"] * len(required))


def test_other_shapes_of_a_right_argument(sample):
    for data in (
        bytearray("你好".encode()),
        memoryview("你好".encode()),
        [bytearray("你好".encode())],
    ):
        assert vocabdump.decode(sample, data).ids == [300]
    readings = {"ids": [10], "keys": [457], "bytes": [16], None: [457]}
    assert {
        each: vocabdump.decode(sample, ["10"], read_as=each).ids for each in readings
    } == readings
    assert ids(vocabdump.select(sample, ids=numpy.array([3, 1]), added=numpy.False_)) == [1, 3]


def test_reversed_passes_over_gaps(tmp_path):
    assert ids(reversed(vocabdump.load(write_tokenizer(tmp_path, {"a": 0, "b": 5, "c": 9})))) == [
        9,
        5,
        0,
    ]


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda v: vocabdump.ban(v), "`script`, `ranges`"),
        (lambda v: vocabdump.search(v), "`script`"),
        (lambda v: vocabdump.search(v, "a", exact=True, prefix=True), "`exact` and `prefix`"),
        (lambda v: vocabdump.dump(v, "out.xlsx"), "`format`"),
        (lambda v: vocabdump.load(SAMPLE, spelling="bytes"), "`spelling` cannot be 'bytes'"),
    ],
)
def test_python_is_told_of_keywords_and_not_flags(sample, cli, call, advice):
    cli("ban", SAMPLE).assert_error("--script, --range")
    with pytest.raises(vocabdump.VocabdumpError, match=advice):
        call(sample)


# Attributes of public classes that are for the rest of the package, and not for users.
INTERNAL = {
    "as_frame",
    "extra_columns",
    "detail",
    "summary",
    "row_bytes",
    "vocab_entries",
    "bans_replacement",
    "bans_space",
    "loss",
    "lost",
}


def test_each_name_has_an_example_and_shows_only_what_the_manual_lists(sample):
    pages = [(ROOT / "docs" / name).read_text("utf-8") for name in ("library.md", "diff.md")]
    words = set(re.findall(r"\w+", "".join(pages)))
    words |= {*sample[0].to_dict(), *dir(list), *dir(Exception), *INTERNAL}
    assert {name for name in dir(sample) if name[0] != "_"} <= words - INTERNAL
    for name in vocabdump.__all__:
        value = getattr(vocabdump, name)
        assert ">>> " in value.__doc__, name
        if inspect.isclass(value) and value is not vocabdump.Vocab:
            attributes = set(dir(value))
            if dataclasses.is_dataclass(value):
                attributes.update(each.name for each in dataclasses.fields(value))
            assert {each for each in attributes if each[0] != "_"} <= words, name
