"""tokenizer.json, in the layouts that tokenizers 0.x and 1.0 save."""

from typing import Any

import msgspec

from vocabdump.readers.file_vocab import FileVocab, Listed, mapping_in_id_order, spelled_table
from vocabdump.readers.json_files import check_nesting, parse_object, typed
from vocabdump.readers.spelling import pipeline_spelling
from vocabdump.readers.validation import check_one_key_per_id, in_id_order, two_keys
from vocabdump.sources.file import File
from vocabdump.vocab import Table
from vocabdump.vocab.facts import AddedToken, FileFacts, Origin, Pipeline, flatten

FORMAT = "tokenizer.json"


class _Model(msgspec.Struct, omit_defaults=True):
    """The merges are left out: they are most of the file, and only the encoder needs them."""

    vocab: Any = None
    type: Any = None
    unk_id: Any = None
    ignore_merges: Any = None
    max_input_chars_per_word: Any = None
    unk_token: Any = None
    dropout: Any = None
    continuing_subword_prefix: Any = None
    end_of_word_suffix: Any = None
    byte_fallback: Any = None
    byte_level: Any = None


class _Document(msgspec.Struct, omit_defaults=True):
    """Any JSON object fits, since these names are also tokens in a vocab.json."""

    model: _Model | float | str | list[Any] | bool | None = None
    version: Any = None
    truncation: Any = None
    padding: Any = None
    added_tokens: Any = None
    normalizer: Any = None
    piece_normalizer: Any = None
    pre_tokenizer: Any = None
    post_processor: Any = None
    decoder: Any = None


def parse(file: File) -> _Document | None:
    return parse_object(file, _Document)


def matches(document: _Document | None) -> bool:
    if document is None or not isinstance(document.model, _Model):
        return False
    return document.model.vocab is not None


def read(file: File, document: Any, spelling_override: str | None) -> FileVocab:
    ids, keys, scores, size = _take_vocabulary(file, document.model)
    settings = msgspec.to_builtins(document)
    check_nesting(file, settings)
    model = settings["model"]
    if not scores and "type" not in model and b'"merges"' not in file.utf8:  # an older file
        model["type"] = "WordPiece" if "max_input_chars_per_word" in model else "WordLevel"
    spelling = pipeline_spelling(file, settings, keys, spelling_override)
    table = spelled_table(ids, keys, spelling)
    if scores:
        table.scores[:] = scores
    decoder_types = [step.get("type") for step in flatten(document.decoder)]
    return FileVocab(
        FORMAT,
        spelling,
        table,
        FileFacts(path=file.path, listings=_added_tokens(file, document.added_tokens, table)),
        pipeline=Pipeline(file.path, file.utf8, settings, keys[:], ids, size),
        byte_level_decoder="ByteLevel" in decoder_types,
    )


def _take_vocabulary(file: File, model: _Model) -> tuple[list[int], list[str], list[float], int]:
    """Remove the vocabulary from the model, which frees its memory.

    Return the ids, the keys, the scores (of a Unigram model only) and the number of entries.
    """
    entries = model.vocab
    model.vocab = None
    if isinstance(entries, dict):
        ids, keys = mapping_in_id_order(file, entries, "model", "vocab")
        return ids, keys, [], len(entries)
    pieces = typed(file, entries, list[tuple[str, float]], "vocab")
    ids, keys = in_id_order(file, list(range(len(pieces))), [key for key, _ in pieces])
    return ids, keys, [score for _, score in pieces], len(pieces)


def _added_tokens(file: File, stored: object, table: Table) -> list[AddedToken]:
    tokens = []
    for entry in typed(file, stored or [], list[Listed], "added_tokens"):
        token = entry.as_added(file, entry.id, Origin.TOKENIZER_JSON)
        row = table.row_of(token.id)
        if row is not None and table.keys[row] != token.content:
            raise two_keys(file, token.id, table.keys[row], token.content)
        tokens.append(token)
    check_one_key_per_id(file, tokens)
    return tokens
