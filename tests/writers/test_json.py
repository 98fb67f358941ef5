import ast
import json

import duckdb
import pandas
import pytest
from hypothesis import given, strategies as st

import vocabdump
from tests.support import (
    ALL_BYTES,
    AWKWARD,
    SAMPLE,
    added,
    of_bytes,
    write_byte_level,
    write_tokenizer,
)
from vocabdump import Token

TOKENS = st.builds(
    Token,
    id=st.integers(0, 2**32 - 1),
    token=st.text('a"\\,\n 你Ġ%'),
    bytes=st.binary() | st.sampled_from([*AWKWARD, b"plain", b"100%"]),
    added=st.sampled_from([False, False, True]),
    special=st.sampled_from([False, False, False, True, None]),
    kind=st.sampled_from(["normal", "normal", "byte"]),
)


@given(
    st.lists(TOKENS), st.sampled_from([None, ["hex", "id"], ["kind"], ["text", "length", "script"]])
)
def test_json_is_what_the_standard_library_writes(tmp_path, tokens, columns):
    records = [
        {name: getattr(token, name) for name in columns or token.to_dict()} for token in tokens
    ]
    vocabdump.dump(tokens, tmp_path / "out.json", columns=columns)
    assert json.dumps(json.loads((tmp_path / "out.json").read_bytes())) == json.dumps(records)


def test_one_record_to_a_line_and_no_ascii_escapes(tmp_path):
    vocab = of_bytes(tmp_path, (ALL_BYTES + AWKWARD) * 8)
    for name in ("out.json", "out.jsonl"):
        vocabdump.dump(vocab, tmp_path / name)
        text = (tmp_path / name).read_text(encoding="utf-8")
        lines = [line.rstrip(",") for line in text.splitlines() if line not in ("[", "]")]
        assert list(map(json.loads, lines)) == [token.to_dict() for token in vocab]
        assert '"text":"你好"' in text


@pytest.mark.parametrize("name", ["out.json", "out.jsonl"])
def test_pandas_and_duckdb_read_it(tmp_path, name):
    vocab = of_bytes(tmp_path, AWKWARD)
    vocabdump.dump(vocab, tmp_path / name)
    assert duckdb.read_json(str(tmp_path / name)).fetchall() == [
        tuple(token.to_dict().values()) for token in vocab
    ]
    frame = pandas.read_json(tmp_path / name, lines=name.endswith("l"))
    assert list(frame.display) == [token.display for token in vocab]


def test_a_map_keys_fragments_by_their_repr(tmp_path, cli):
    written = cli("dump", write_byte_level(tmp_path, [b"\xb7\xb8", "你好"]), "-f", "map").json()
    assert (written["b'\\xb7\\xb8'"], written["你好"]) == (256, 257)
    assert [ast.literal_eval(key) for key, id in written.items() if 128 <= id < 256] == ALL_BYTES[
        128:
    ]


def test_a_map_keeps_the_id_that_a_tokenizer_emits(tmp_path, cli):
    decoder = {"type": "Metaspace"}
    keys, model = ["<0x41>", "A", "▁b", "<0x42>"], {"byte_fallback": True}
    result = cli(
        "dump",
        write_tokenizer(tmp_path, keys, model, decoder=decoder, added_tokens=[added(4, " b")]),
        "-f",
        "map",
    )
    assert result.json() == {"A": 1, " b": 4, "B": 3}
    assert "left out 2 " in result.err


def test_ids_are_one_array_in_the_order_of_the_list(cli):
    assert cli("search", SAMPLE, "好", "-f", "ids").data == b"[288,300]\n"
    assert cli("encode", SAMPLE, "世界你好世界", "-f", "ids").json() == [325, 300, 325]
    assert cli("audit", SAMPLE, "--list", "duplicates", "-f", "ids").json() == []


@pytest.mark.parametrize(
    "arguments",
    [
        ["diff", SAMPLE, SAMPLE, "--list", "shared"],
        ["encode", SAMPLE, "a", "--vs", SAMPLE],
        ["search", SAMPLE, "a", "--vs", SAMPLE],
        ["dump", SAMPLE, "--columns", "hex"],
        ["count", SAMPLE, SAMPLE / "config.json"],
    ],
)
def test_ids_are_refused_where_they_would_lose_something(cli, arguments):
    result = cli(*arguments, "-f", "ids")
    assert (result.status, result.data) == (2, b"")
