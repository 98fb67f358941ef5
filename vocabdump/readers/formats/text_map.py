"""A `{text: id}` map, as `-f map` and people's own scripts write it.

Bytes that are not text are keyed by their repr.
"""

from collections.abc import Sequence

from vocabdump.arguments import option
from vocabdump.readers.draft import Draft, draft_of_bytes, mapping_in_id_order
from vocabdump.readers.formats import vocab_json
from vocabdump.sources.file import File
from vocabdump.text.display import bytes_of_repr
from vocabdump.text.utf8 import text_or_none
from vocabdump.vocab.facts import Json
from vocabdump.vocab.file_rules import OnlyTokens


def matches(document: Json) -> bool:
    return vocab_json.matches(document) and holds_texts(list(document))


def holds_texts(keys: Sequence[str]) -> bool:
    r"""Tell texts from stored keys.

    Keys never spell bytes as `b'\xe4'`, and seldom have a real space before or after a word.
    """
    joined = "\n" + "\n".join(keys)
    if "\nb'\\x" in joined or joined.count("\nb'") * 2 > len(keys):
        return True
    if " " not in joined:
        return False
    with_outer_space = sum(key.strip(" ") not in ("", key) for key in keys)
    return with_outer_space * 10 > len(keys)


def read(file: File, document: Json, spelling_override: str | None) -> Draft:
    if spelling_override:
        return vocab_json.read(file, document, spelling_override)
    ids, texts = mapping_in_id_order(file, document)
    missing = ids[-1] + 1 - len(ids)
    check_lost_bytes(file, texts, missing)
    lacking = f", and lacks {missing:,} of the ids below its highest" if missing else ""
    file.warnings.append(
        f"{file.name} is a {{text: id}} map: it has no flags and no stored keys{lacking}, so "
        "every token is shown as ordinary"
    )
    return draft_of_bytes(file, "map", bytes_of_texts(texts), None, OnlyTokens("a map"), ids=ids)


def bytes_of_texts(texts: Sequence[str]) -> list[bytes]:
    """Return the bytes of each text.

    A repr of valid UTF-8, such as `b''`, is a token's own text, unless most of the texts are reprs.
    """
    from_reprs = list(map(bytes_of_repr, texts))
    mostly_reprs = from_reprs.count(None) * 2 < len(texts)
    result = []
    for text, data in zip(texts, from_reprs, strict=True):
        if data is not None and (mostly_reprs or text_or_none(data) is None):
            result.append(data)
        else:
            result.append(text.encode())
    return result


def check_lost_bytes(file: File, texts: Sequence[str], missing_ids: int = 0) -> None:
    """Refuse what `decode([id])` made of a vocabulary of bytes: its fragments became U+FFFD.

    Those texts then repeat or, in a map, leave their ids out. Without that sign, a text with U+FFFD
    may be a real token, and only gets a warning.
    """
    lost = [text for text in texts if "\ufffd" in text]
    if not lost or any(text.startswith("b'\\x") for text in texts):
        return
    lacks_high_bytes = missing_ids >= 100 and set(map(chr, range(128))) <= set(texts)
    if lacks_high_bytes or len(set(lost)) < len(lost):
        raise file.error(
            f"{len(lost):,} of its entries contain U+FFFD, as when decode([id]) made them, so the "
            "bytes of its fragments are lost",
            f"give the model's own files, or {option('spelling', 'literal')} for real keys",
        )
    file.warnings.append(
        f"{len(lost):,} entries of {file.name} contain U+FFFD; if decode([id]) made them, their "
        "bytes are lost, and only the model's own files have them"
    )
