"""tokenizer.json, in the layouts that tokenizers 0.x and 1.0 save."""

from typing import Any

from vocabdump.readers.detect_spelling import detect_spelling, evidence
from vocabdump.readers.draft import (
    Draft,
    check_one_key_per_id,
    in_id_order,
    listed_token,
    mapping_in_id_order,
    spelled_table,
)
from vocabdump.sources.file import File
from vocabdump.text.spelling import Spelling
from vocabdump.vocab.metadata import Json, Metadata, Origin, Pipeline, flatten

FORMAT = "tokenizer.json"
_STAGES = ("normalizer", "piece_normalizer", "pre_tokenizer", "decoder")


def matches(file: File) -> bool:
    model = file.json_object.get("model")
    return isinstance(model, dict) and "vocab" in model


def read(file: File, spelling_override: str | None) -> Draft:
    document = file.json
    model = document["model"]
    settings = document | {"model": {name: value for name, value in model.items() if name not in ("vocab", "merges")}}
    file.check_nesting(settings)

    scores = None
    if isinstance(model["vocab"], dict):
        ids, keys = mapping_in_id_order(file, "model", "vocab")
        model_ids = model["vocab"]
    else:
        keys, scores = _unigram_pieces(file, model["vocab"])
        ids, keys = in_id_order(file, list(range(len(keys))), keys)
        model_ids = dict(zip(keys, ids, strict=True))
    spelling = _spelling(file, settings, keys, spelling_override)
    table = spelled_table(ids, keys, spelling)
    if scores:
        table.scores[:] = scores

    meta = Metadata(
        pipeline=Pipeline(file.path, file.utf8, settings, model_ids, len(model["vocab"])),
        byte_level_decoder=any(step.get("type") == "ByteLevel" for step in flatten(document.get("decoder"))),
    )
    entries = document.get("added_tokens") or []
    if not isinstance(entries, list):
        raise file.damaged('"added_tokens" is not a list')
    for entry in entries:
        token = listed_token(file, entry.get("id") if isinstance(entry, dict) else None, entry, Origin.TOKENIZER_JSON)
        row = table.row_of(token.id)
        if row is not None and keys[row] != token.content:
            raise file.two_keys(token.id, keys[row], token.content)
        meta.listings.append(token)
    check_one_key_per_id(file, meta.listings)
    return Draft(FORMAT, spelling, table, meta)


def _unigram_pieces(file: File, entries: Any) -> tuple[list[str], list[float]]:
    if not isinstance(entries, list):
        raise file.damaged('"vocab" is neither an object nor a list')
    for id, entry in enumerate(entries):
        if not (type(entry) is list and len(entry) == 2 and type(entry[0]) is str and type(entry[1]) in (int, float)):
            raise file.damaged(f'entry {id} of "vocab" is not a [piece, score] pair')
    try:
        return [key for key, _ in entries], [float(score) for _, score in entries]
    except OverflowError:
        raise file.damaged('a score in "vocab" is too large') from None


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
                f"if the text is wrong, add --spelling {looks[0]}"
            )
    if name == "wordpiece":
        prefix = prefix or "##"
    elif spelling_override:
        prefix = ""
    byte_fallback = model.get("byte_fallback") is True or "ByteFallback" in by_type
    return Spelling(name, space or "▁", prefix, suffix, byte_fallback and name != "byte-level")
