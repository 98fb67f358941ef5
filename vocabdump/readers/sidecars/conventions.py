"""What a model's other files reveal about a vocabulary that does not say it itself."""

import os
import re
from contextlib import suppress
from typing import Any

import msgspec

from vocabdump.errors import VocabdumpError
from vocabdump.readers.draft import Draft, spelled_table
from vocabdump.readers.formats import sentencepiece, vocab_txt
from vocabdump.readers.json_file import parse_object
from vocabdump.readers.rules.classes import find_class
from vocabdump.sources import names
from vocabdump.sources.file import File
from vocabdump.text.spelling import Spelling
from vocabdump.vocab.facts import ModelFacts
from vocabdump.vocab.table import Table

# The model types, and the tokenizer classes of the same names, that put ids of their own before
# the pieces.
_SHIFTING = {
    "bartpho",
    "camembert",
    "layoutxlm",
    "m2m100",
    "mbart",
    "mbart50",
    "mluke",
    "nllb",
    "pegasus",
    "plbart",
    "seamlessm4t",
    "xglm",
    "xlmroberta",
}
# The names that fairseq and Marian give to such files.
_SHIFTED_FILES = ("sentencepiece.bpe.model", "source.spm", "target.spm")


def with_word_delimiter(draft: Draft, facts: ModelFacts) -> tuple[Draft, ModelFacts]:
    """Read the word delimiter of a CTC speech model, by default `|`, as a space."""
    if draft.spelling.name != "literal" or draft.spelling.replaces or facts.pipeline:
        return draft, facts
    keys = draft.table.keys
    delimiter = _word_delimiter(facts)
    if delimiter and delimiter != " " and delimiter in keys:
        spelling = draft.spelling._replace(space=delimiter, replaces=((delimiter, " "),))
        table = spelled_table(draft.table.ids, keys, spelling)
        return draft._replace(spelling=spelling, table=table), facts
    if _look_like_ctc(keys):
        facts = facts.with_warning(
            'its keys are single characters with "|" but no space, as in a CTC model, where "|" '
            f"stands for a space; it is read so only if a {names.TOKENIZER_CONFIG} beside it "
            "gives it as word_delimiter_token"
        )
    return draft, facts


def _word_delimiter(facts: ModelFacts) -> str | None:
    for role in facts.roles:
        if role.name == "word_delimiter":
            return role.content
    is_ctc = facts.settings.get("ctc") or "CTC" in (facts.tokenizer_class or "")
    return "|" if is_ctc and "word_delimiter_token" not in facts.settings else None


def _look_like_ctc(keys: list[str]) -> bool:
    if "|" not in keys or " " in keys or len(keys) < 10:
        return False
    return all(len(key) == 1 or key[:1] in "<[" for key in keys)


def with_class_spelling(draft: Draft, facts: ModelFacts) -> Draft:
    """Read a vocab.txt as WordPiece if its class is BERT's, even if no key has `##`."""
    known = find_class(facts)
    is_wordpiece = known is not None and known.spelling == "wordpiece"
    if draft.format != vocab_txt.FORMAT or draft.spelling.name != "literal" or not is_wordpiece:
        return draft
    spelling = Spelling("wordpiece", prefix="##")
    table = spelled_table(draft.table.ids, draft.table.keys, spelling)
    return draft._replace(spelling=spelling, table=table)


def with_list_numbering_checked(
    draft: Draft, facts: ModelFacts, files: dict[str, File]
) -> ModelFacts:
    """Warn if a vocab.txt is not numbered like a SentencePiece model beside it, as in NeMo."""
    for name, file in files.items():
        if name.endswith(".model") and _numbers_differently(draft.table, file):
            note = (
                f"these are the line numbers of {os.path.basename(facts.files[0])}, and the "
                f"{name} beside it numbers the tokens differently; if the model uses {name}, as "
                "NeMo's models do, give that file"
            )
            return msgspec.structs.replace(facts, other_numbering=note).with_warning(note)
    return facts


def _numbers_differently(table: Table, file: File) -> bool:
    """Tell whether a file is a SentencePiece model with other tokens at the table's ids."""
    try:
        if not sentencepiece.matches(file):
            return False
        pieces = sentencepiece.read(file, None).table
    except VocabdumpError:  # a damaged file says nothing about the ids
        return False
    return any(
        kind == "normal" and piece.strip("▁") != key.removeprefix("##").strip("▁")
        for piece, kind, key in zip(pieces.keys, pieces.kinds, table.keys, strict=False)
    )


def with_numbering_checked(draft: Draft, facts: ModelFacts, files: dict[str, File]) -> ModelFacts:
    """Warn if the pieces of a SentencePiece file are not numbered like the model's ids."""
    if facts.pipeline:  # the tokenizer.json beside it has the same ids
        return facts
    reason = _other_numbering(draft.table, facts, files)
    if reason is None:
        return facts
    note = f"these are the piece numbers of {os.path.basename(facts.files[0])}, and {reason}"
    facts = msgspec.structs.replace(facts, other_numbering=note, config_ids=[], embedding_rows=None)
    return facts.with_warning(note)


def _other_numbering(table: Table, facts: ModelFacts, files: dict[str, File]) -> str | None:
    """Say what shows that the model has other ids, if anything does."""
    model_ids = _ids_in_vocab_json(files)
    if any(model_ids.get(key, id) != id for key, id in zip(table.keys, table.ids, strict=True)):
        return (
            f"the {names.VOCAB_JSON} beside it gives the model's ids, which differ; give that file"
        )
    shifted = f"the model's ids are offset from them; give the model's {names.TOKENIZER_JSON}"
    for left in facts.left_out:
        if left.id is not None:
            return f"according to {os.path.basename(left.file)}, {shifted}"
    family = _family(facts)
    if family in _SHIFTING or _has_fairseq_ids(facts):
        return f"according to the config beside it, {shifted}"
    if os.path.basename(facts.files[0]) in _SHIFTED_FILES and not family and not model_ids:
        return (
            "fairseq and Marian models, which use that file name, have different ids; give the "
            f"model's {names.TOKENIZER_JSON} or {names.VOCAB_JSON}"
        )
    return None


def _ids_in_vocab_json(files: dict[str, File]) -> dict[str, Any]:
    if names.VOCAB_JSON in files:
        with suppress(VocabdumpError):
            return parse_object(files[names.VOCAB_JSON], dict) or {}
    return {}


def _family(facts: ModelFacts) -> str:
    """Return the tokenizer's class, or else the model's type, in the form that _SHIFTING has."""
    name = facts.short_class or facts.settings.get("model_type", "")
    return re.sub("[-_]", "", name).lower()


def _has_fairseq_ids(facts: ModelFacts) -> bool:
    """Tell whether the config has fairseq's bos and pad, while piece 0 is the unknown token."""
    stated = {entry.key: entry.id for entry in facts.config_ids}
    return (
        stated.get("bos_token_id") == 0
        and stated.get("pad_token_id") == 1
        and facts.role_id("unk") == 0
    )
