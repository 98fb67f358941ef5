"""One HTML file in which to browse a vocabulary. It is made from the files in `assets`."""

import base64
import gzip
import hashlib
import html
import os
import re
from collections.abc import Hashable, Sequence
from importlib.resources import files
from typing import Any

import orjson

from vocabdump.bytelevel import ALPHABET
from vocabdump.text.display import printable, quote, read_all, rows_to_escape
from vocabdump.text.scripts import completions, script_field
from vocabdump.text.spelling import Spelling
from vocabdump.text.utf8 import unfinished_tail
from vocabdump.vocab import Vocab

_SCRIPTS = (
    "tokens.js",
    "search.js",
    "marks.js",
    "address.js",
    "export.js",
    "charts.js",
    "table.js",
    "detail.js",
    "main.js",
)
_BYTE_LEVEL_RULE = (
    "The key has one printable letter for each byte, so a space is Ġ, and a Chinese character "
    "usually takes three letters."
)
_COMMON_NAME = r"(tokenizer|tokens|vocab|vocabulary|tekken|spiece|sentencepiece|spm|model)(\.|$)"
_LAST_WITH_CASE = 0x1FFFF  # no later plane of Unicode has letters with case


def page(vocab: Vocab, normalizer: list[str]) -> bytes:
    """Make the page. `normalizer` names the steps that its search applies to a query."""
    payload = _payload(vocab) | {"normalizer": normalizer}
    style = _asset("page.css")
    script = "\n".join(map(_asset, _SCRIPTS))
    # As base64, no token can end the element that contains it.
    data = base64.b64encode(gzip.compress(orjson.dumps(payload), compresslevel=4, mtime=0))
    parts = {
        "policy": (
            f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src "
            f"{_hash(script)}"
        ),
        "title": html.escape(printable(_title(vocab))),
        "files": html.escape(printable(", ".join(map(os.path.basename, vocab.files)))),
        "style": style,
        "script": script,
        "data": data.decode(),
    }
    return re.sub(r"\{\{(\w+)\}\}", lambda slot: parts[slot[1]], _asset("page.html")).encode()


def _asset(name: str) -> str:
    return (files("vocabdump.writers") / "assets" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _title(vocab: Vocab) -> str:
    """Name the source without its path, since the page may be sent to others."""
    path = os.path.expanduser(vocab.name)
    if not os.path.exists(path):
        return vocab.name
    folder, name = os.path.split(os.path.abspath(path))
    is_common = os.path.isfile(path) and re.match(_COMMON_NAME, name)
    return f"{os.path.basename(folder)}/{name}".lstrip("/") if is_common else name


def _coded(column: Sequence[Hashable]) -> dict[str, Any]:
    """Store a column of few distinct values as those values, and an index for each row."""
    place = {value: place for place, value in enumerate(dict.fromkeys(column))}
    return {"values": list(place), "codes": list(map(place.__getitem__, column))}


def _about_spelling(spelling: Spelling) -> dict[str, str | None]:
    word_mark = "start" if spelling.starts_words else None
    return {
        "spelling": printable(str(spelling)),
        "keyRule": printable(_key_rule(spelling)),
        "alphabet": ALPHABET if spelling.name == "byte-level" else None,
        "spaceMark": spelling.space if spelling.to_bytes(spelling.space) == b" " else " ",
        "wordMark": "end" if spelling.ends_words else word_mark,
    }


def _key_rule(spelling: Spelling) -> str:
    """Say how a key spells its token. For keys without marks, the page has the words."""
    rules = [f"In a key, {old} stands for {quote(new)}." for old, new in spelling.replaces]
    if spelling.name == "metaspace":
        rules.append(f"The key is the text, with {spelling.space} for each space.")
    if spelling.prefix:
        rules.append(f"{spelling.prefix} marks a piece that continues a word.")
    if spelling.suffix:
        rules.append(f"{spelling.suffix} stands for the space that ends a word.")
    if spelling.joiner:
        rules.append(f"{spelling.joiner} marks a piece whose word goes on; any other gets a space.")
    if spelling.starts_words and spelling.name == "wordpiece" and not spelling.prefix:  # of GGUF
        rules.append("▁ stands for the space before a word, and a key in brackets gets one too.")
    elif spelling.starts_words:
        rules.append("A key without a mark starts a word, so its text gets a space first.")
    if spelling.name == "byte-level":
        return " ".join([_BYTE_LEVEL_RULE, *rules])
    return " ".join(rules)


def _case_folds() -> dict[str, str]:
    """Make the table of Unicode case folding, which JavaScript lacks. Both sides are bytes."""
    return {
        character.encode().decode("latin-1"): character.casefold().encode().decode("latin-1")
        for character in map(chr, range(_LAST_WITH_CASE + 1))
        if character.casefold() != character
    }


def _payload(vocab: Vocab) -> dict[str, Any]:
    table = vocab.table
    _, display, classes = read_all(table.data)
    tails = {
        row: unfinished_tail(table.data[row])
        for row, name in enumerate(classes)
        if name in ("cut_end", "cut_both")
    }
    completed = {tail: completions(tail) for tail in tails.values()}
    produced = vocab.row_by_bytes
    return {
        **_about_spelling(vocab.key_spelling),
        "ids": None if table.ids[-1] == table.size - 1 else table.ids,
        "keys": table.keys,
        "shownKeys": {str(row): printable(table.keys[row]) for row in rows_to_escape(table.keys)},
        "bytes": [data.decode("latin-1") for data in table.data],
        "escaped": [
            shown if shown.encode() != data else ""
            for shown, data in zip(display, table.data, strict=True)
        ],
        "utf8": _coded(classes),
        "script": _coded(script_field(table.data)),
        "flags": _coded(list(zip(table.added, table.special, table.kinds, strict=True))),
        "twins": [row for row, data in enumerate(table.data) if produced[data] != row],
        "folds": _case_folds(),
        "scores": table.scores if any(table.scores) else None,
        "tails": {str(row): tail.hex() for row, tail in tails.items()},
        "openings": {
            tail.hex(): {"span": found.span, "scripts": found.scripts, "examples": found.examples}
            for tail, found in completed.items()
        },
    }
