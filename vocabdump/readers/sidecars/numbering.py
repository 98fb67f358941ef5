"""Give the pieces of a SentencePiece model the ids that the model itself uses."""

import os
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.readers.file_vocab import FileVocab, mapping_in_id_order, spelled_table
from vocabdump.readers.json_files import parse_object
from vocabdump.readers.sidecars.classes import (
    TokenizerClass,
    class_basis,
    find_class,
    is_not_followed,
    is_unknown,
    short_class,
)
from vocabdump.readers.sidecars.precedence import Sidecars
from vocabdump.sources import names
from vocabdump.sources.file import File
from vocabdump.vocab import Table
from vocabdump.vocab.facts import FileFacts
from vocabdump.vocab.file_rules import Pieces


class Numbering(NamedTuple):
    ids: list[int]
    keys: list[str]
    basis: str  # what determines it, for a note


def model_numbering(vocab: FileVocab, file: File, chosen: Sidecars) -> Numbering | None:
    """Find the model's ids in the files beside its pieces. None: they are the piece numbers."""
    if chosen.same_tokenizer:
        return None
    if chosen.other_tokenizer:
        return _by_tokenizer_json(vocab.table, chosen.other_tokenizer.table)
    known = find_class(chosen.config)
    if names.VOCAB_JSON in file.beside and (known is None or known.has_own_ids):
        return _by_vocab_json(vocab.table, file, chosen.config, is_expected=known is not None)
    if known and known.first:
        return _by_class(vocab.table, file, known, chosen.config)
    if reason := _sign_of_other_ids(vocab, file, chosen, known):
        raise _undetermined(file, reason)
    if is_unknown(chosen.config):
        file.notes.append(
            f"the ids are the piece numbers of {file.name}; what {class_basis(chosen.config)} adds "
            "in its own code is not known"
        )
    return None


def check_numbering(file: File, chosen: Sidecars) -> None:
    """Refuse pieces whose ids one of the files beside them still contradicts."""
    for left in chosen.left_out:
        if left.id is not None:
            name = os.path.basename(left.file)
            raise _undetermined(file, f"{name} beside it has another token at id {left.id}")


def _undetermined(file: File, reason: str) -> VocabdumpError:
    return file.error(
        f"its piece numbers may not be the model's ids, because {reason}",
        f"give the model's {names.TOKENIZER_JSON} or its whole folder, or pass "
        f"{option('sidecars', False)} to see the piece numbers",
    )


def _offsets(pieces: Table, ids: list[int], keys: list[str]) -> list[int | None]:
    """Return how far another list moves each ordinary piece, or None if it lacks the piece."""
    id_of = dict(zip(keys, ids, strict=True))
    return [
        id_of[key] - id if key in id_of else None
        for id, key, kind in zip(pieces.ids, pieces.keys, pieces.kinds, strict=True)
        if kind == "normal" and not key.startswith(("<", "["))
    ]


def _by_tokenizer_json(pieces: Table, theirs: Table) -> Numbering | None:
    """Follow a tokenizer.json that moves all pieces alike. Any other has another vocabulary."""
    offsets = set(_offsets(pieces, theirs.ids, theirs.keys))
    if len(offsets) != 1 or not offsets.pop():
        return None
    return Numbering(theirs.ids, theirs.keys, names.TOKENIZER_JSON)


def _by_vocab_json(
    pieces: Table, file: File, config: FileFacts, is_expected: bool
) -> Numbering | None:
    if config.settings.get("separate_vocabs") and file.name.startswith("target"):
        raise _undetermined(file, "the target language has its ids in target_vocab.json")
    vocab_json = file.beside[names.VOCAB_JSON]
    entries = parse_object(vocab_json, dict) or {}
    ids, keys = mapping_in_id_order(vocab_json, entries)
    offsets = _offsets(pieces, ids, keys)
    if not is_expected and not any(offsets):
        return None
    if offsets.count(None) * 2 > len(offsets):
        raise _undetermined(file, f"the {names.VOCAB_JSON} beside it lacks most of its pieces")
    return Numbering(ids, keys, names.VOCAB_JSON)


def _by_class(pieces: Table, file: File, known: TokenizerClass, config: FileFacts) -> Numbering:
    basis = class_basis(config) or ""
    if not all(key.startswith("<") for key in pieces.keys[: known.replaced]):
        raise _undetermined(
            file, f"it does not start with the special pieces that {basis} replaces"
        )
    keys = pieces.keys[known.replaced :]
    start = len(known.first.split())
    return Numbering(list(range(start, start + len(keys))), keys, basis)


def _sign_of_other_ids(
    vocab: FileVocab, file: File, chosen: Sidecars, known: TokenizerClass | None
) -> str | None:
    config = chosen.config
    family = short_class(config) or config.settings.get("model_type", "")
    if (known and known.has_own_ids) or is_not_followed(config):
        return f"{class_basis(config)} numbers them, or changes the text, in its own way"
    stated = {entry.key: entry.id for facts in chosen.accepted for entry in facts.config_ids}
    has_fairseq_ids = stated.get("bos_token_id") == 0 and stated.get("pad_token_id") == 1
    if has_fairseq_ids and any(role.name == "unk" and role.id == 0 for role in vocab.facts.roles):
        return "the config beside it has fairseq's ids for bos and pad"
    if file.name in (*names.PIECES_OF_VOCAB_JSON, "target.spm") and not family:
        has_same_ids = names.VOCAB_JSON in file.beside
        return None if has_same_ids else "fairseq and Marian, which use that name, have other ids"
    return None


def renumbered(vocab: FileVocab, numbering: Numbering) -> FileVocab:
    """Give the pieces their new ids. A key that is no piece becomes an ordinary token."""
    old = vocab.table
    table = spelled_table(numbering.ids, numbering.keys, vocab.spelling)
    old_rows = dict(zip(old.keys, range(old.size), strict=True))
    for row, key in enumerate(table.keys):
        if (old_row := old_rows.get(key)) is not None:
            table.data[row] = old.data[old_row]
            table.kinds[row] = old.kinds[old_row]
            table.scores[row] = old.scores[old_row]
    id_of = dict(zip(reversed(table.keys), reversed(table.ids), strict=True))
    listings = [token for token in vocab.facts.listings if token.content in id_of]
    facts = replace(
        vocab.facts,
        listings=[replace(token, id=id_of[token.content]) for token in listings],
        roles=[replace(role, id=None, is_default=True) for role in vocab.facts.roles],
    )
    return vocab._replace(table=table, facts=facts, file_rules=_by_key(vocab))


def _by_key(pieces: FileVocab) -> Pieces:
    assert isinstance(pieces.file_rules, Pieces)
    return pieces.file_rules._replace(has_other_ids=True)


def with_rules_of_pieces(vocab: FileVocab, file: File, config: FileFacts) -> FileVocab:
    """Give the vocab.json of Marian or M2M100 the rules of the SentencePiece model beside it."""
    known = find_class(config)
    found = [file.beside[name] for name in names.PIECES_OF_VOCAB_JSON if name in file.beside]
    if known and known.has_own_ids and found and (pieces := _pieces_in(found[0])):
        return vocab._replace(file_rules=_by_key(pieces))
    return vocab


def model_behind_list(listed: Table, file: File) -> File | None:
    """Find the SentencePiece model from which a vocab.txt was made with other ids, as in NeMo."""
    bare = [key.removeprefix("##").strip("▁") for key in listed.keys]
    for name, other in file.beside.items():
        if name.endswith(".model") and (pieces := _pieces_in(other)):
            theirs = [key.strip("▁") for key in pieces.table.keys]
            has_same_keys = len(set(bare) - set(theirs)) * 10 <= len(bare)
            if has_same_keys and bare[: len(theirs)] != theirs[: len(bare)]:
                return other
    return None


def _pieces_in(file: File) -> FileVocab | None:
    from vocabdump.readers.formats import sentencepiece

    with suppress(VocabdumpError):  # a damaged file says nothing about the ids
        if not file.is_text and sentencepiece.matches(file):
            return sentencepiece.read(file, None)
    return None
