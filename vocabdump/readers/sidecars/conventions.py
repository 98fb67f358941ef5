"""What a model's other files reveal about a vocabulary that does not say so itself."""

import os
from contextlib import suppress

from vocabdump.errors import VocabdumpError
from vocabdump.readers.draft import Draft, spelled_table
from vocabdump.readers.json_file import parse_object
from vocabdump.sources import names
from vocabdump.sources.file import File

# The model types, and the tokenizer classes of the same names, that put ids of their own before the pieces.
_SHIFTING = "xlmroberta camembert mbart mbart50 nllb m2m100 xglm plbart pegasus seamlessm4t bartpho mluke layoutxlm"
_SHIFTED_FILES = (
    "sentencepiece.bpe.model",
    "source.spm",
    "target.spm",
)  # as fairseq and Marian name them


def with_word_delimiter(draft: Draft) -> Draft:
    """A CTC model for speech has a token of its own for the space, by default `|`."""
    meta, keys = draft.meta, draft.table.keys
    if draft.spelling.name != "literal" or draft.spelling.replaces or meta.pipeline:
        return draft
    stated = next((role.content for role in meta.roles if role.name == "word_delimiter"), None)
    is_ctc = meta.settings.get("ctc") or "CTC" in (meta.tokenizer_class or "")
    delimiter = stated or ("|" if is_ctc and "word_delimiter_token" not in meta.settings else None)
    if delimiter in keys and delimiter and delimiter != " ":
        spelling = draft.spelling._replace(space=delimiter, replaces=((delimiter, " "),))
        return draft._replace(
            spelling=spelling, table=spelled_table(draft.table.ids, keys, spelling)
        )
    if (
        "|" in keys
        and " " not in keys
        and len(keys) > 9
        and all(len(key) == 1 or key[:1] in "<[" for key in keys)
    ):
        meta.warnings.append(
            'its keys are single characters with "|" but no space, as in a CTC model, where "|" stands for a space; '
            f"it is read so only if a {names.TOKENIZER_CONFIG} beside it gives it as word_delimiter_token"
        )
    return draft


def check_numbering(draft: Draft, files: dict[str, File]) -> None:
    """Warn if the pieces of a SentencePiece file are numbered otherwise than the model's ids."""
    meta = draft.meta
    if reason := None if meta.pipeline else _other_numbering(draft, files):
        meta.other_numbering = (
            f"these are the piece numbers of {os.path.basename(meta.files[0])}, and {reason}"
        )
        meta.warnings.append(meta.other_numbering)
        meta.config_ids, meta.embedding_rows = [], None


def _other_numbering(draft: Draft, files: dict[str, File]) -> str | None:
    meta, table = draft.meta, draft.table
    ids = None
    with suppress(VocabdumpError):
        ids = parse_object(files[names.VOCAB_JSON], dict) if names.VOCAB_JSON in files else None
        if ids and any(
            ids.get(key, id) != id for key, id in zip(table.keys, table.ids, strict=True)
        ):
            return f"the {names.VOCAB_JSON} beside it gives the model's ids, which differ; give that file"
    shifted = f"the model's ids are shifted against them; give the model's {names.TOKENIZER_JSON}"
    if other := next((left.file for left in meta.left_out if left.id is not None), None):
        return f"by {os.path.basename(other)}, {shifted}"
    short = (meta.tokenizer_class or "").removesuffix("Fast").removesuffix("Tokenizer")
    kind = (short or meta.settings.get("model_type", "")).lower().replace("-", "").replace("_", "")
    stated = {entry.key: entry.id for entry in meta.config_ids}
    as_fairseq = (stated.get("bos_token_id"), stated.get("pad_token_id")) == (
        0,
        1,
    ) and meta.role_id("unk") == 0
    if kind in _SHIFTING.split() or as_fairseq:
        return f"by the config beside it, {shifted}"
    if os.path.basename(meta.files[0]) in _SHIFTED_FILES and not (kind or ids):
        return (
            "the models that name it so (from fairseq and Marian) have other ids; "
            f"give the model's {names.TOKENIZER_JSON} or {names.VOCAB_JSON}"
        )
    return None
