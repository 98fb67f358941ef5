"""vocab.json: one object from key to id. In a map, as `-f map` writes it, the keys are texts."""

from itertools import islice

from vocabdump.readers.file_vocab import FileVocab, mapping_in_id_order, vocab_of_strings
from vocabdump.readers.notations import TEXT
from vocabdump.sources.file import File
from vocabdump.vocab.facts import FileFacts, Json
from vocabdump.vocab.file_rules import OnlyTokens

# A config whose values happen to be integers has the shape of a vocabulary.
_SETTINGS = (
    "model_max_length",
    "vocab_size",
    "model_type",
    "tokenizer_class",
    "eos_token_id",
    "max_length",
)


def matches(document: Json) -> bool:
    if not document or _is_config(document):
        return False
    values = list(islice(document.values(), 1000))
    return sum(map(_is_number, values)) * 2 >= len(values)


def has_only_ids(document: object) -> bool:
    """Tell whether JSON is an object of integers, which `--spelling` can make a vocabulary."""
    return isinstance(document, dict) and set(map(type, document.values())) == {int}


def _is_config(document: Json) -> bool:
    """Tell a config from a small vocabulary in which a token has the name of a setting."""
    if len(document) >= 1000 or not any(name in document for name in _SETTINGS):
        return False
    if not has_only_ids(document):
        return True
    if not all(key.isascii() and key.isidentifier() for key in document):
        return False
    counts_up = sorted(document.values()) == list(range(len(document)))
    return not counts_up or all("_" in key for key in document)


def _is_number(value: object) -> bool:
    return type(value) in (int, float) or (type(value) is str and value.isdigit())


def read(file: File, entries: Json, spelling_override: str | None, *path: str) -> FileVocab:
    """Read a `{key: id}` object, which lies at `path` in the file."""
    if _are_scores(entries):
        raise file.error(
            "its values are scores, not ids",
            "give the model's SentencePiece model or tokenizer.json",
        )
    ids, keys = mapping_in_id_order(file, entries, *path)
    vocab = vocab_of_strings(file, "vocab.json", keys, spelling_override, ids=ids)
    if vocab.notation != TEXT:
        has_byte_level_keys = vocab.spelling.name == "byte-level" and not vocab.notation
        return vocab._replace(byte_level_decoder=has_byte_level_keys)
    missing = ids[-1] + 1 - len(ids)
    lacking = f", and lacks {missing:,} of the ids below its highest" if missing else ""
    file.warnings.append(
        f"{file.name} is a {{text: id}} map: it has no flags and no stored keys{lacking}, so "
        "every token is shown as ordinary"
    )
    facts = FileFacts(path=file.path, has_lost_flags=True)
    return vocab._replace(format="map", facts=facts, file_rules=OnlyTokens("a map"))


def _are_scores(entries: Json) -> bool:
    values = list(islice(entries.values(), 1000))
    scores = [each for each in values if type(each) is float or (type(each) is int and each < 0)]
    return len(scores) * 2 > len(values)
