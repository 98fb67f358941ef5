"""What a tokenizer class of transformers does to a text, where the files do not state it."""

from vocabdump.readers.sidecars.classes import TokenizerClass, short_class
from vocabdump.tokenizer.rules.rules import Around, replacing
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, Json, ModelFacts, Origin

# The classes that do their work in Python code, which cannot be run here, and what that code does.
# With their SentencePiece model beside them, Marian and M2M100 can be run.
_IN_CODE = {
    "Marian": "splits text with source.spm, and cuts out a language code such as >>fr<<",
    "M2M100": "splits text with sentencepiece.bpe.model, and then maps the pieces to ids",
    "Speech2Text": "splits text with a SentencePiece model, and then maps the pieces to ids",
    **dict.fromkeys(["XLM", "FSMT", "Flaubert", "BioGpt"], "splits words with Moses"),
    "BertJapanese": "splits words with a morphological analyzer",
}


def work_in_code(facts: ModelFacts) -> str | None:
    """Say what the tokenizer's class does in its own code, if it is known to do so."""
    work = _IN_CODE.get(short_class(facts))
    return work and f"{facts.tokenizer_class} {work}, in its own Python code"


def class_around(vocab: Vocab, known: TokenizerClass) -> Around:
    """Return what a class adds around a text, with the config's settings."""
    if known.before or known.after:
        language = vocab.facts.settings.get("src_lang") or known.language
        before = known.before.format(language)
        after = known.after.format(language)
        if known.language and vocab.facts.settings.get("legacy_behaviour") is True:  # of NLLB
            before, after = "", f"{after} {before}"
        return Around(ids_of_keys(vocab, before), ids_of_keys(vocab, after))
    around = around_by_settings(vocab) or Around([], [])
    if known.adds_bos and vocab.facts.adds_bos is None:
        bos = vocab.facts.role_id("bos")
        return around._replace(before=ids_of_keys(vocab, "<s>") if bos is None else [bos])
    return around


def class_folding(settings: Json, known: TokenizerClass) -> list[Json]:
    """List the normalizer steps that a class runs before its SentencePiece model."""
    if not known.folds_text:
        lowers = known.names == "DebertaV2" and settings.get("do_lower_case")
        return [{"type": "Lowercase"}] if lowers else []
    steps = [replacing("``", '"'), replacing("''", '"')]
    if not settings.get("keep_accents", known.keeps_accents):
        steps += [{"type": "NFKD"}, {"type": "StripAccents"}]
    if settings.get("do_lower_case", known.lowercase):
        steps.append({"type": "Lowercase"})
    return steps


def ids_of_keys(vocab: Vocab, keys: str) -> list[int]:
    """Look up keys that are written with spaces between them, and skip those that are missing."""
    ids = map(vocab.id_of_key, keys.split())
    return [id for id in ids if id is not None]


def added_by_sidecars(vocab: Vocab) -> list[AddedToken]:
    """List the added tokens that transformers cuts out of a text before the encoder sees it."""
    return [token for token in vocab.facts.added.values() if token.origin is not Origin.PIECE_TYPE]


def around_by_settings(vocab: Vocab) -> Around | None:
    """Return what `add_bos_token` and `add_eos_token` ask for, or None if neither is set."""
    facts = vocab.facts
    adds_eos = facts.settings.get("add_eos_token")
    if facts.adds_bos is None and adds_eos is None:
        return None
    return Around(
        _role_ids(vocab, "bos") if facts.adds_bos else [],
        _role_ids(vocab, "eos") if adds_eos else [],
    )


def _role_ids(vocab: Vocab, name: str) -> list[int]:
    id = vocab.facts.role_id(name)
    return [] if id is None else [id]
