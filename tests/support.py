"""Helpers that make vocabularies and run the references."""

import base64
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
import tokenizers
from hypothesis import strategies as st

import vocabdump

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "samples" / "tiny"
NEW_TOKENIZERS = hasattr(tokenizers.Tokenizer, "compile")
CASES = ROOT / "tests" / "cases"
FILES = CASES / "files"
PASTED = CASES / "pastes"
ALL_BYTES = [bytes([byte]) for byte in range(256)]
BYTE_LEVEL = {
    "type": "ByteLevel",
    "add_prefix_space": False,
    "trim_offsets": False,
    "use_regex": True,
}
# Ids in the sample.
NIHAO, ENDOFTEXT, IM_START, IM_END, THINK, END_THINK = 300, 460, 461, 462, 463, 464

AWKWARD = [
    *(
        text.encode()
        for text in [
            "=SUM(A1)",
            "-wh",
            "+1",
            "@x",
            "'q",
            "\tx",
            "\rx",
            "007",
            "1e5",
            "TRUE",
            "false",
        ]
    ),
    *(
        text.encode()
        for text in [
            "NA",
            "null",
            "",
            " 12 ",
            'a","b',
            '",',
            "a\r\nb",
            "a\\nb",
            "%s %d",
            "a\0b",
            "你好",
        ]
    ),
    *(
        text.encode()
        for text in [
            "a\u2028b",
            "\x85",
            "\u202eabc",
            "\ufeff",
            "\ufffd",
            "\x1b[31m",
            "😀",
            '",\n  "',
        ]
    ),
    *(b"\xb7\xb8", b"a\xe6\x9d", b"\xa0\xe5", b"\xed\xa0\x80"),
]

# Parts of texts that tokenizers treat differently.
BITS = [
    *" \n\t\0\xa0\u3000▁Ġ!/;İß한٣é😀",
    "  ",
    "\r\n",
    "\n\n\n",
    "a",
    "The",
    " token",
    "'s",
    "'S",
    "123456",
    "你好",
    "e\u0301",
    "##",
]
TEXTS = st.lists(st.sampled_from(BITS) | st.text(max_size=3)).map("".join)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


class Result(NamedTuple):
    status: int
    data: bytes
    err: str

    @property
    def out(self):
        return self.data.decode()

    def json(self):
        return json.loads(self.data)

    def assert_error(self, *parts):
        assert (self.status, self.data) == (2, b"")
        assert self.err.startswith("vocabdump: error: ")
        assert len(self.err.splitlines()) == 1
        for part in parts:
            assert str(part) in self.err


def command(*arguments):
    return [sys.executable, "-m", "vocabdump", *map(str, arguments)]


def process(*arguments, env=None, stdin=b""):
    done = subprocess.run(
        command(*arguments), input=stdin, capture_output=True, env=os.environ | (env or {})
    )
    return Result(done.returncode, done.stdout, done.stderr.decode())


def write_json(path, document):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
    return path


@contextmanager
def editing(path):
    document = json.loads(path.read_bytes()) if path.exists() else {}
    yield document
    write_json(path, document)


def added(id, content, special=True, **flags):
    unset = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"id": id, "content": content, "special": special, **unset, **flags}


def write_tokenizer(directory, keys, model=(), **settings):
    """A tokenizer.json whose model is BPE with these keys, unless `model` says otherwise."""
    vocab = keys if isinstance(keys, dict) else {key: id for id, key in enumerate(keys)}
    document = {"version": "1.0", "added_tokens": [], **settings}
    document["model"] = {"type": "BPE", "vocab": vocab, "merges": [], **dict(model)}
    return write_json(directory / "tokenizer.json", document)


def write_byte_level(directory, tokens, model=(), **settings):
    """All 256 bytes, each at its own value, then these tokens."""
    keys = map(
        vocabdump.bytes_to_key,
        ALL_BYTES + [t.encode() if isinstance(t, str) else t for t in tokens],
    )
    return write_tokenizer(
        directory, keys, model, **{"pre_tokenizer": BYTE_LEVEL, "decoder": BYTE_LEVEL} | settings
    )


def write_ranks(path, tokens):
    lines = (b"%s %d\n" % (base64.b64encode(data) or b"=", id) for id, data in enumerate(tokens))
    path.write_bytes(b"".join(lines))
    return path


def of_bytes(directory, tokens):
    """A vocabulary of exactly these byte strings."""
    return vocabdump.load(write_ranks(directory / "made.tiktoken", tokens), sidecars=False)


def write_gguf(path, model, tokens, types=None, big_endian=False, more=lambda writer: None):
    import gguf

    writer = gguf.GGUFWriter(
        path, "llama", endianess=gguf.GGUFEndian.BIG if big_endian else gguf.GGUFEndian.LITTLE
    )
    writer.add_tokenizer_model(model)
    writer.add_token_list(tokens)
    if types:
        writer.add_token_types(types)
    more(writer)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    return path


def train_sentencepiece(directory, keep_vocab=False, byte_fallback=True, **options):
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        input=ROOT / "samples" / "text.txt",
        model_prefix=directory / "pieces",
        vocab_size=440,
        hard_vocab_limit=False,
        byte_fallback=byte_fallback,
        minloglevel=2,
        **{"control_symbols": ["[CTRL]"], "user_defined_symbols": ["<user>"]} | options,
    )
    if not keep_vocab:
        (directory / "pieces.vocab").unlink()
    return directory / "pieces.model"


def reference(path):
    """The file as tokenizers itself runs it."""
    tokenizer = tokenizers.Tokenizer.from_file(str(path))
    return tokenizer.compile() if NEW_TOKENIZERS else tokenizer


def ids(tokens):
    return [token.id for token in tokens]


def all_bytes(vocab):
    return [token.bytes for token in vocab]


def encoded(vocab, texts):
    return [vocabdump.encode(vocab, text).ids for text in texts]


def expected(tokenizer, texts):
    return [list(tokenizer.encode(text, add_special_tokens=False).ids) for text in texts]


def write_bare(directory, config=None):
    """The sample as a vocab.json and a merges.txt."""
    model = json.loads((SAMPLE / "tokenizer.json").read_bytes())["model"]
    write_json(directory / "vocab.json", model["vocab"])
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]]
    (directory / "merges.txt").write_bytes("\n".join(["#version: 0.2", *merges, ""]).encode())
    if config:
        write_json(directory / "tokenizer_config.json", config)
    return directory


def without_added_tokens_decoder(folder):
    """So that the two older sidecars are read."""
    with editing(folder / "tokenizer_config.json") as config:
        del config["added_tokens_decoder"]


def pieces(path, text, **options):
    """Show how a text is split, with a rank file in which every part of it is a token."""
    data = text.encode()
    parts = [data[start:stop] for stop in range(len(data) + 1) for start in range(stop)]
    write_ranks(path, list(dict.fromkeys(ALL_BYTES + parts)))
    return [token.text for token in vocabdump.encode(vocabdump.load(path, **options), text).tokens]
