"""The scripts that people use in place of vocabdump: python benchmarks/rivals.py NAME PATH

Each only builds its result in memory, while vocabdump also writes a file.
"""

import sys

SENTENCE = "你好, this is one sentence."


def load(path: str):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(path)
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def floor(path: str) -> object:
    import orjson

    with open(path, "rb") as file:
        return orjson.loads(file.read())


def tokenizers_loop(path: str) -> list[str]:
    tokenizer = load(path)
    return [
        tokenizer.decode([id], skip_special_tokens=False)
        for id in range(tokenizer.get_vocab_size())
    ]


def encode_sentence(path: str) -> list[int]:
    return load(path).encode(SENTENCE).ids


def kitoken_sentence(path: str) -> list[int]:
    from kitoken import Kitoken

    return Kitoken.from_tokenizers_file(path).encode(SENTENCE, True)


def reencode_loop(path: str) -> list[int]:
    tokenizer = load(path)
    texts = [
        tokenizer.decode([id], skip_special_tokens=False)
        for id in range(tokenizer.get_vocab_size())
    ]
    return [
        id
        for id, text in enumerate(texts)
        if tokenizer.encode(text, add_special_tokens=False).ids != [id]
    ]


def transformers_loop(path: str) -> list[str]:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(path)
    return [tokenizer.decode([id]) for id in range(len(tokenizer))]


def _count_batches(path: str, batches) -> None:
    """Count ids as a user who cares for speed would, under tokenizers 1.0."""
    import numpy

    tokenizer = load(path)
    counts = numpy.zeros(tokenizer.get_vocab_size(), numpy.int64)
    for batch in batches:
        encoded = tokenizer.encode_batch(batch, add_special_tokens=False)
        ids = numpy.concatenate([numpy.from_dlpack(each.ids_dlpack) for each in encoded])
        counts += numpy.bincount(ids, minlength=len(counts))
    print(counts.sum(), numpy.count_nonzero(counts))


def _text_batches():
    """Read standard input in batches of 64 chunks, which are cut at line ends."""
    from itertools import islice

    chunks = iter(lambda: "".join(sys.stdin.readlines(16_384)), "")
    return iter(lambda: list(islice(chunks, 64)), [])


def count_text(path: str) -> None:
    _count_batches(path, _text_batches())


def kitoken_count(path: str) -> None:
    from collections import Counter

    from kitoken import Kitoken

    tokenizer = Kitoken.from_tokenizers_file(path)
    counts = Counter()
    for batch in _text_batches():
        for ids in tokenizer.encode_all(batch, True):
            counts.update(ids)
    print(counts.total(), len(counts))


def count_records(path: str) -> None:
    import orjson

    blocks = iter(lambda: sys.stdin.buffer.readlines(2**20), [])
    _count_batches(path, ([orjson.loads(line)["text"] for line in lines] for lines in blocks))


def count_chats(path: str) -> None:
    import json

    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(path)
    chats = (json.loads(line)["messages"] for line in sys.stdin)
    print(sum(len(tokenizer.apply_chat_template(chat, return_dict=False)) for chat in chats))


def row_norms(path: str) -> list[object]:
    """Take the norms of the one bf16 matrix in a safetensors file, with rows of 4,096 values."""
    import numpy

    norms = []
    with open(path, "rb") as file:
        file.seek(8 + int.from_bytes(file.read(8), "little"))
        while data := file.read(2**22):
            rows = (
                (numpy.frombuffer(data, "<u2").astype(numpy.uint32) << 16)
                .view(numpy.float32)
                .reshape(-1, 4096)
            )
            norms.append(numpy.linalg.norm(rows, axis=1))
    return norms


def tiktoken_loop(path: str) -> list[bytes]:
    import os

    os.environ["TIKTOKEN_CACHE_DIR"] = ""  # no copy of the file in a temporary folder
    from tiktoken import Encoding
    from tiktoken.load import load_tiktoken_bpe

    encoding = Encoding(
        "ranks", pat_str=r"\S+|\s+", mergeable_ranks=load_tiktoken_bpe(path), special_tokens={}
    )
    return [encoding.decode_single_token_bytes(id) for id in range(encoding.n_vocab)]


def gguf_reader(path: str) -> list[str]:
    from gguf import GGUFReader

    return GGUFReader(path).fields["tokenizer.ggml.tokens"].contents()


if __name__ == "__main__":
    result = globals()[sys.argv[1]](sys.argv[2])
