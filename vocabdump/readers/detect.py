"""Recognise a file's format by its content, and read it."""

import re
from typing import Protocol

from vocabdump.errors import VocabdumpError
from vocabdump.readers.checks import refuse_stand_ins
from vocabdump.readers.draft import Draft
from vocabdump.readers.formats import (
    dump,
    gguf,
    json_by_id as by_id,
    mms_vocab as by_language,
    rwkv,
    sentencepiece,
    tekken,
    text_map,
    tiktoken as ranks,
    tokenizer_json,
    two_columns,
    vocab_json,
    vocab_txt,
)
from vocabdump.readers.formats.other_files import refuse_other_files
from vocabdump.readers.json_file import parse_carefully
from vocabdump.readers.sidecars.parse import base_model
from vocabdump.sources.file import File
from vocabdump.sources.names import (
    ADAPTER_CONFIG,
    SIDECARS,
    is_vocabulary,
    only_one,
    preferred_name,
)


class Reader(Protocol):
    """A module that reads one format. `read` is called only after `matches` has said yes."""

    def matches(self, file: File) -> bool: ...

    def read(self, file: File, spelling_override: str | None) -> Draft: ...


# In the order in which they are tried.
READERS: list[Reader] = [
    sentencepiece,
    dump,
    tokenizer_json,
    tekken,
    text_map,
    by_id,
    vocab_json,
    by_language,
    gguf,
    ranks,
    rwkv,
    two_columns,
    vocab_txt,
]
_EXPECTED = "give a model folder, tokenizer.json, vocab.json, vocab.txt, or a tiktoken, tekken, SentencePiece or GGUF file"
_WRAPPED_JSON = re.compile(r'(?:(?:```|//|/\*|# ).*+\s*+)++[{[]\s*[{"]')
_JSON = re.compile(r'\{|\[\s*(?:[\[{"\]\d-]|$)')


def _reader_for(file: File, may_be_words: bool) -> Reader | None:
    """Almost any list of words passes for a vocab.txt, so that reader is not always tried."""
    return next(
        (
            each
            for each in READERS
            if (may_be_words or each is not vocab_txt) and each.matches(file)
        ),
        None,
    )


def read_file(file: File, spelling_override: str | None) -> Draft:
    refuse_stand_ins(file)
    refuse_other_files(file)
    if _WRAPPED_JSON.match(file.first_text):
        raise file.error(
            "a comment or a Markdown fence stands before its JSON; remove all but the JSON itself"
        )
    is_json = _JSON.match(file.first_text)
    if reader := _reader_for(file, may_be_words=not is_json):
        return reader.read(file, spelling_override)
    if is_json:
        shape = (
            "a JSON array"
            if isinstance(parse_carefully(file), list)
            else "a config or some other JSON"
        )
        raise file.error(f"this is {shape}, not a vocabulary; {_EXPECTED}")
    raise file.error(f"this is not a vocabulary in any known format; {_EXPECTED}")


def is_own_output(path: str) -> bool:
    """Whether a file is a list that `dump` wrote, which another may replace."""
    file = File(path, is_input=False)
    try:
        return not file.head or dump.matches(file) or dump.is_table(file) or text_map.matches(file)
    except VocabdumpError:
        return False


def find_vocabulary(folder: dict[str, str], where: str) -> str:
    """The path of a folder's vocabulary: by its name or, failing that, its content. A dump comes last."""
    files = {
        name: File(path, is_input=False) for name, path in sorted(folder.items()) if "/" not in name
    }
    named = list(filter(is_vocabulary, files))
    if name := preferred_name(
        [name for name in named if len(named) == 1 or not _is_dump(files[name])], where
    ):
        return folder[name]
    if ADAPTER_CONFIG in files:
        base = base_model(files[ADAPTER_CONFIG])
        advice = f"give its base model, {base}" if base else "give its base model"
        raise VocabdumpError(
            f"{where}: this is an adapter, which has no vocabulary of its own; {advice}"
        )
    found = [name for name, file in files.items() if name not in SIDECARS and _reads(file)]
    if not found:
        raise VocabdumpError(f"{where}: this folder holds no vocabulary; {_EXPECTED}")
    return folder[
        only_one([name for name in found if not is_own_output(folder[name])] or found, where)
    ]


def _is_dump(file: File) -> bool:
    try:
        return dump.matches(file) or dump.is_table(file)
    except VocabdumpError:
        return False


def _reads(file: File) -> bool:
    """If it does not, nothing says that it was meant as the vocabulary."""
    try:
        reader = _reader_for(file, may_be_words=False)
        return reader is not None and (
            reader not in (vocab_json, two_columns) or bool(reader.read(file, "literal"))
        )
    except VocabdumpError:
        return False
