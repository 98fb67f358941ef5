"""Damaged input gives a result or a VocabdumpError, and takes little memory.

For a long run, set VOCABDUMP_MUTATIONS to the number of mutations for each test.
"""

import json
import os
import random
import shutil
import tracemalloc
from contextlib import suppress
from pathlib import Path

import pytest

import vocabdump
from tests.analysis.test_decode import PASTES
from tests.corpus.test_data_sets import CHATS, stored
from tests.paste.test_parse import NUMBERED, SPELLED
from tests.support import (
    ALL_BYTES,
    FILES,
    PASTED,
    ROOT,
    train_sentencepiece,
    write_gguf,
    write_ranks,
)

ROUNDS = int(os.environ.get("VOCABDUMP_MUTATIONS", 200))
BYTE_INSERTS = [
    b"\xff" * 8,
    b"\xff\xff\xff\x7f",
    b"\0" * 8,
    b"\n",
    b" ",
    b"=",
    b"9" * 30,
    b"\x09\0\0\0" * 9,
    b"\x80",
]
TEXT_INSERTS = [
    *"[](){}'\",:\\ \n-=Ġ▁\ufffd\udce4\0",
    "\\x",
    "\\u",
    "\\ud83d",
    "9" * 5000,
    "b'",
    "<0x",
    "input_ids",
]
TEXT_INSERTS += [
    "tensor(",
    "None",
    "token",
    "bytes",
    "id",
    " -> '",
    "[UNK_BYTE_0xe2",
    "</w>",
    "```",
    ">>> ",
    "[]",
    "0",
]
REPORTED = [path.read_text(encoding="utf-8") for path in sorted(PASTED.iterdir()) if path.is_file()]
JSON_VALUES = [
    None,
    True,
    -1,
    2**70,
    1.5,
    "",
    "x",
    [],
    [[]],
    [None],
    {},
    {"type": []},
    {"content": 1},
    {"": ""},
]


def mutated(rng, whole, inserts):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(whole) + 1)
        noise = rng.randbytes(1) if isinstance(whole, bytes) else chr(rng.randrange(0x200))
        new = rng.choice(
            [noise, rng.choice(inserts), whole[:0], whole[rng.randrange(len(whole) + 1) :][:20]]
        )
        whole = (
            whole[:start]
            + new
            + whole[start + rng.choice([len(new), len(new), len(new), 0, 7, 10**9]) :]
        )
    return whole


def gguf_seed(directory):
    def more(writer):
        writer.add_token_scores([0.0] * 4)
        writer.add_array("nested", [[1], [2]])
        writer.add_eos_token_id(0)
        writer.add_chat_template("<s>")

    return write_gguf(
        directory / "seed", "llama", ["<s>", "▁a", "<0x41>", "你"], [3, 1, 6, 4], more=more
    )


def small_sentencepiece(directory):
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    path = train_sentencepiece(directory, normalization_rule_name="identity")
    model = ModelProto.FromString(path.read_bytes())
    del model.pieces[8:-8]
    for name in (
        "input",
        "model_prefix",
    ):  # they hold temporary paths, which would change the mutations
        model.trainer_spec.ClearField(name)
    path.write_bytes(model.SerializeToString())
    return path


def rank_seed(directory):
    return write_ranks(directory / "seed", [*ALL_BYTES[::20], b"hello", b""])


def copy_of(path):
    return pytest.param(lambda directory: Path(shutil.copy(path, directory / "seed")), id=path.name)


TEXT_SEEDS = [
    *(
        FILES / name
        for name in ["rwkv/vocab_world.txt", "k2/tokens.txt", "spm/m.vocab", "idbytes/vocab.json"]
    ),
    *(
        ROOT / "tests/released/0.2.0" / name
        for name in ["decode.csv", "decode.jsonl", "search.json"]
    ),
]


@pytest.mark.parametrize(
    "seed", [gguf_seed, small_sentencepiece, rank_seed, *map(copy_of, TEXT_SEEDS)]
)
def test_files(tmp_path, seed):
    path, rng, refused = seed(tmp_path), random.Random(0), 0
    whole = path.read_bytes()
    tracemalloc.start()
    try:
        for _ in range(ROUNDS):
            path.write_bytes(mutated(rng, whole, BYTE_INSERTS))
            try:
                vocabdump.special(vocab := vocabdump.load(path))
                with suppress(vocabdump.NoEncoderError):
                    vocabdump.explain(vocab, next(reversed(vocab)))
            except vocabdump.VocabdumpError:
                refused += 1
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()
    assert 0 < refused < ROUNDS


@pytest.mark.parametrize("read_as", [None, "keys", "bytes"])
def test_pasted_input(sample, read_as):
    rng, read = random.Random(0), 0
    for _ in range(5 * ROUNDS):
        text = mutated(rng, rng.choice(PASTES + SPELLED + NUMBERED + REPORTED), TEXT_INSERTS)
        with suppress(vocabdump.VocabdumpError):
            read += bool(vocabdump.decode(sample, text, read_as=read_as).to_dict())
        with suppress(vocabdump.VocabdumpError):
            read += bool(vocabdump.ungarble(text, read_as=read_as).to_dict())
    assert 0 < read < 10 * ROUNDS


def test_wrong_values_in_json_files(folder, cli):
    rng, statuses = random.Random(0), set()
    for _ in range(ROUNDS // 2):
        path = rng.choice([*sorted(folder.glob("*.json")), *[folder / "tokenizer.json"] * 3])
        whole = path.read_bytes()
        document = value = json.loads(whole)
        while value is document or (
            isinstance(value, dict | list) and value and rng.random() < 0.7
        ):
            parent, key = (
                value,
                rng.choice(list(value) if isinstance(value, dict) else range(len(value))),
            )
            value = parent[key]
        parent[key] = rng.choice(JSON_VALUES)
        path.write_text(json.dumps(document))
        statuses.add(
            cli(
                *rng.choice([["special", "--probe"], ["special"], ["audit"], ["dump"]]), folder
            ).status
        )
        path.write_bytes(whole)
    assert {0, 2} <= statuses <= {0, 1, 2}


@pytest.mark.parametrize("kind", ["parquet", "feather", "arrow", "dump"])
def test_arrow_and_parquet(sample, tmp_path, kind):
    """A compiled library reads these, so a fault would end the whole process."""
    path, rng, refused = tmp_path / "data", random.Random(0), 0
    if kind == "dump":
        vocabdump.dump(list(sample)[295:305], path, format="parquet")
    else:
        path.write_bytes(stored(kind, CHATS * 3))
    whole = path.read_bytes()
    for number in range(2 * ROUNDS):
        one_bit = bytearray(whole)
        one_bit[rng.randrange(len(whole))] ^= 1 << rng.randrange(8)
        path.write_bytes(one_bit if number % 2 else mutated(rng, whole, BYTE_INSERTS))
        try:
            if kind == "dump":
                vocabdump.load(path)
            else:
                vocabdump.count(sample, path, field="messages.content")
        except vocabdump.VocabdumpError:
            refused += 1
    assert 0 < refused < 2 * ROUNDS
