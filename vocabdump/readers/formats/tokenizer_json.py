"""tokenizer.json, in the layouts that tokenizers 0.x and 1.0 save."""

from typing import Any

import msgspec

from vocabdump.readers.checks import check_one_key_per_id, in_id_order, two_keys
from vocabdump.readers.draft import Draft, Listed, mapping_in_id_order, spelled_table
from vocabdump.readers.json_file import check_nesting, parse_object, typed
from vocabdump.readers.spelling.from_pipeline import pipeline_spelling
from vocabdump.sources.file import File
from vocabdump.vocab.facts import Metadata, Origin, Pipeline, flatten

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


def matches(file: File) -> bool:
    document = parse_object(file, _Document)
    return (
        document is not None
        and isinstance(document.model, _Model)
        and document.model.vocab is not None
    )


def read(file: File, spelling_override: str | None) -> Draft:
    document = file.parsed.pop(_Document)
    entries, document.model.vocab = document.model.vocab, None
    settings = msgspec.to_builtins(document)
    check_nesting(file, settings)

    if isinstance(entries, dict):
        ids, keys = mapping_in_id_order(file, entries, "model", "vocab")
        pieces = []
    else:
        pieces = typed(file, entries, list[tuple[str, float]], "vocab")
        ids, keys = in_id_order(file, list(range(len(pieces))), [key for key, _ in pieces])
    size = len(entries)
    del entries  # or it would add to the peak of memory
    if (
        not pieces and "type" not in settings["model"] and b'"merges"' not in file.utf8
    ):  # an older file
        settings["model"]["type"] = (
            "WordPiece" if "max_input_chars_per_word" in settings["model"] else "WordLevel"
        )
    spelling = pipeline_spelling(file, settings, keys, spelling_override)
    table = spelled_table(ids, keys, spelling)
    if pieces:
        table.scores[:] = [score for _, score in pieces]

    meta = Metadata(
        pipeline=Pipeline(file.path, file.utf8, settings, keys[:], ids, size),
        byte_level_decoder=any(
            step.get("type") == "ByteLevel" for step in flatten(document.decoder)
        ),
    )
    for entry in typed(file, document.added_tokens or [], list[Listed], "added_tokens"):
        token = entry.as_added(file, entry.id, Origin.TOKENIZER_JSON)
        row = table.row_of(token.id)
        if row is not None and keys[row] != token.content:
            raise two_keys(file, token.id, keys[row], token.content)
        meta.listings.append(token)
    check_one_key_per_id(file, meta.listings)
    return Draft(FORMAT, spelling, table, meta)
