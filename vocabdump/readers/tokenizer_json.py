"""tokenizer.json, in the layouts that tokenizers 0.x and 1.0 save."""

from typing import Any

import msgspec

from vocabdump.arguments import option
from vocabdump.readers.checks import check_one_key_per_id, in_id_order, two_keys
from vocabdump.readers.detect_spelling import detect_spelling, evidence
from vocabdump.readers.draft import Draft, Listed, mapping_in_id_order, spelled_table
from vocabdump.readers.json_file import check_nesting, parse_object, typed
from vocabdump.sources.file import File
from vocabdump.text.spelling import Spelling
from vocabdump.vocab.metadata import Json, Metadata, Origin, Pipeline, flatten

FORMAT = "tokenizer.json"
_STAGES = ("normalizer", "piece_normalizer", "pre_tokenizer", "decoder")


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
    return document is not None and isinstance(document.model, _Model) and document.model.vocab is not None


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
    spelling = _spelling(file, settings, keys, spelling_override)
    table = spelled_table(ids, keys, spelling)
    if pieces:
        table.scores[:] = [score for _, score in pieces]

    meta = Metadata(
        pipeline=Pipeline(file.path, file.utf8, settings, keys[:], ids, size),
        byte_level_decoder=any(step.get("type") == "ByteLevel" for step in flatten(document.decoder)),
    )
    for entry in typed(file, document.added_tokens or [], list[Listed], "added_tokens"):
        token = entry.as_added(file, entry.id, Origin.TOKENIZER_JSON)
        row = table.row_of(token.id)
        if row is not None and keys[row] != token.content:
            raise two_keys(file, token.id, keys[row], token.content)
        meta.listings.append(token)
    check_one_key_per_id(file, meta.listings)
    return Draft(FORMAT, spelling, table, meta)


def _mark(*candidates: object) -> str:
    """The first of these settings that is set. "Not set" is both null and "" in real files."""
    return next((value for value in candidates if isinstance(value, str) and value), "")


def _space_mark(steps: list[Json]) -> str:
    """The character that a Metaspace step, or a Replace of the space with `▁`, puts for a space."""
    for step in steps:
        if step.get("type") == "Metaspace":
            return _mark(step.get("replacement"), "▁")
        pattern = step.get("pattern")
        if step.get("type") == "Replace" and isinstance(pattern, dict):
            old = pattern.get("String") or pattern.get("Regex")
            old = old.get("pattern") if isinstance(old, dict) else old
            if (old, step.get("content")) in ((" ", "▁"), ("▁", " ")):
                return "▁"
    return ""


def _spelling(file: File, settings: Json, keys: list[str], spelling_override: str | None) -> Spelling:
    if spelling_override == "literal":
        return Spelling("literal")
    model = settings["model"]
    steps = [step for stage in _STAGES for step in flatten(settings.get(stage))]
    by_type = {str(step.get("type")): step for step in steps}
    space = _space_mark(steps)
    prefix = _mark(model.get("continuing_subword_prefix"), by_type.get("WordPiece", {}).get("prefix"))
    suffix = _mark(model.get("end_of_word_suffix"), by_type.get("BPEDecoder", {}).get("suffix"))
    byte_level = "ByteLevel" in by_type or model.get("byte_level") is True

    if spelling_override or (byte_level and space):
        name = detect_spelling(file, keys, spelling_override).name
    elif byte_level:
        name = "byte-level"
    else:
        name = "metaspace" if space else "wordpiece" if prefix else "literal"
        looks = evidence(keys)
        if len(looks) == 1 and looks[0] not in (name, "literal"):
            file.warnings.append(
                f"the pipeline in {file.name} makes it {name}, but its keys look {looks[0]}; "
                f"if the text is wrong, add {option('spelling', looks[0])}"
            )
    if name == "wordpiece":
        prefix = prefix or "##"
    elif spelling_override:
        prefix = ""
    byte_fallback = model.get("byte_fallback") is True or "ByteFallback" in by_type
    return Spelling(name, space or "▁", prefix, suffix, byte_fallback and name != "byte-level")
