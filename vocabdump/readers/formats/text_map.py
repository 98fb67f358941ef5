"""A `{text: id}` map, as `-f map` and hand-written scripts make it. Bytes that are no text are keyed by their repr."""

from collections.abc import Sequence
from functools import partial

from vocabdump.readers.draft import Draft, mapping_in_id_order, raw_table
from vocabdump.readers.formats import vocab_json
from vocabdump.readers.json_file import parse_object
from vocabdump.readers.rules.from_pipeline import no_rules
from vocabdump.sources.file import File
from vocabdump.text.literals import bytes_of_repr
from vocabdump.text.spelling import Spelling
from vocabdump.text.utf8 import text_or_none
from vocabdump.vocab.facts import Metadata


def matches(file: File) -> bool:
    return vocab_json.matches(file) and holds_texts(list(parse_object(file, dict) or {}))


def holds_texts(keys: Sequence[str]) -> bool:
    """Stored keys never spell bytes as `b'\\xe4'`, and seldom have a real space before or after a word."""
    joined = "\n" + "\n".join(keys)
    if "\nb'\\x" in joined or joined.count("\nb'") * 2 > len(keys):
        return True
    return " " in joined and sum(key.strip(" ") not in ("", key) for key in keys) * 10 > len(keys)


def read(file: File, spelling_override: str | None) -> Draft:
    if spelling_override:
        return vocab_json.read(file, spelling_override)
    ids, texts = mapping_in_id_order(file, parse_object(file, dict) or {})
    table = raw_table(file, ids, bytes_of_texts(file, texts), None)
    lacking = (
        f", and lacks {ids[-1] + 1 - len(ids):,} of the ids below its highest"
        if table.gaps()
        else ""
    )
    file.warnings.append(
        f"{file.name} is a {{text: id}} map: it has no flags and no stored keys{lacking}, so every token is shown as "
        "ordinary"
    )
    return Draft(
        "map", Spelling("byte-level"), table, Metadata(read_rules=partial(no_rules, "a map"))
    )


def bytes_of_texts(file: File, texts: Sequence[str]) -> list[bytes]:
    """A repr of valid UTF-8 is a token's own text, such as `b''`, unless most keys are reprs."""
    check_lost_bytes(file, texts)
    read = list(map(bytes_of_repr, texts))
    all_reprs = read.count(None) * 2 < len(texts)
    return [
        data if data is not None and (all_reprs or text_or_none(data) is None) else text.encode()
        for text, data in zip(texts, read, strict=True)
    ]


def check_lost_bytes(file: File, texts: Sequence[str]) -> None:
    """Without a repr, a key with U+FFFD is most likely what `decode([id])` left of a fragment."""
    lost = sum("\ufffd" in text for text in texts)
    if lost and not any(text.startswith("b'\\x") for text in texts):
        file.warnings.append(
            f"{lost:,} entries of {file.name} hold U+FFFD; if decode([id]) made them, their bytes are lost, and only "
            "the model's own files have them"
        )
