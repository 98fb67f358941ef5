"""Make the model folder `tiny` from text.txt: python samples/make_sample.py [FOLDER]

It learns byte-level BPE merges in plain Python, so the result does not depend on tokenizers.
"""

import json
import sys
from collections import Counter
from itertools import pairwise
from pathlib import Path

import regex

from vocabdump import bytes_to_key

HERE = Path(__file__).parent
SPLIT = r" ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
MERGES = 200
# Merges that this text does not teach, so that an audit has something of each sort to find.
ODD_MERGES = [
    (b"\xb7", b"\xe8"),  # starts and ends inside a character
    (b"1", b"0"),  # unreachable: digits are split one by one
    (b"\xcc", b"\x81"),
    (b"e", b"\xcc\x81"),  # unreachable: NFC turns it into one letter
]
ADDED = {
    "<|endoftext|>": True,
    "<|im_start|>": True,
    "<|im_end|>": True,
    "<think>": False,
    "</think>": False,
}
TEMPLATE = """\
{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content.split('</think>')[-1] }}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
<think>{% endif %}
"""


def merged(word: list[bytes], pair: tuple[bytes, bytes]) -> list[bytes]:
    parts: list[bytes] = []
    for part in word:
        parts.append(parts.pop() + part if parts and (parts[-1], part) == pair else part)
    return parts


def learn(text: str) -> list[tuple[bytes, bytes]]:
    words = [[bytes([byte]) for byte in word.encode()] for word in regex.findall(SPLIT, text)]
    merges = []
    for _ in range(MERGES):
        pair = Counter(pair for word in words for pair in pairwise(word)).most_common(1)[0][0]
        merges.append(pair)
        words = [merged(word, pair) for word in words]
    return merges


def documents() -> dict[str, object]:
    merges = learn((HERE / "text.txt").read_text(encoding="utf-8")) + ODD_MERGES
    tokens = dict.fromkeys(
        [bytes([byte]) for byte in range(256)] + [left + right for left, right in merges]
    )
    ids = {content: id for id, content in enumerate(ADDED, len(tokens))}
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
    added = {
        ids[content]: {"content": content, **flags, "special": special}
        for content, special in ADDED.items()
    }
    byte_level = {
        "type": "ByteLevel",
        "add_prefix_space": False,
        "trim_offsets": False,
        "use_regex": False,
    }
    split = {"type": "Split", "pattern": {"Regex": SPLIT}, "behavior": "Isolated", "invert": False}
    return {
        "tokenizer.json": {
            "version": "1.0",
            "added_tokens": [{"id": id, **entry} for id, entry in added.items()],
            "normalizer": {"type": "NFC"},
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, byte_level]},
            "post_processor": None,
            "decoder": byte_level,
            "model": {
                "type": "BPE",
                "vocab": {bytes_to_key(data): id for id, data in enumerate(tokens)},
                "merges": [" ".join(map(bytes_to_key, pair)) for pair in merges],
            },
        },
        "tokenizer_config.json": {
            "tokenizer_class": "PreTrainedTokenizerFast",
            "eos_token": "<|im_end|>",
            "pad_token": "<|endoftext|>",
            "added_tokens_decoder": added,
        },
        "config.json": {"vocab_size": 512, "eos_token_id": ids["<|im_end|>"]},
        "generation_config.json": {
            "eos_token_id": [ids["<|im_end|>"]],
            "pad_token_id": ids["<|endoftext|>"],
        },
    }


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else HERE / "tiny"
    folder.mkdir(exist_ok=True)
    for name, document in documents().items():
        (folder / name).write_bytes(
            json.dumps(document, ensure_ascii=False, indent=1).encode() + b"\n"
        )
    (folder / "chat_template.jinja").write_bytes(TEMPLATE.encode())


if __name__ == "__main__":
    main()
