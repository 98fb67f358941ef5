"""What a model's configs say about the spelling of its keys."""

import re

from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.readers.file_vocab import FileVocab, spelled_table
from vocabdump.readers.sidecars.classes import class_basis, find_class, short_class
from vocabdump.readers.sidecars.configs import parse_model_config, parse_tokenizer_config
from vocabdump.readers.sidecars.precedence import Parser, config_of
from vocabdump.sources import names
from vocabdump.sources.file import File
from vocabdump.text.spelling import Spelling
from vocabdump.vocab.facts import FileFacts, ModelFacts

# The classes that decode the lines of their vocab.txt in their own code, and their model types.
_OWN_DECODING = ("gptneoxjapanese", "gptsanjapanese", "cpmant")
_CONFIGS: list[tuple[str, Parser]] = [
    (names.TOKENIZER_CONFIG, parse_tokenizer_config),
    (names.MODEL_CONFIG, parse_model_config),
]


def stated_spelling(beside: dict[str, File]) -> str:
    """Return the spelling that the configs imply, or "" if they imply none."""
    try:
        config = config_of([parse(beside[name]) for name, parse in _CONFIGS if name in beside])
    except VocabdumpError:  # `choose_sidecars` reports it
        return ""
    if known := find_class(config):
        return known.spelling
    return "literal" if _is_ctc(config) or "word_delimiter_token" in config.settings else ""


def with_word_delimiter(vocab: FileVocab, facts: ModelFacts) -> FileVocab:
    """Read the word delimiter of a CTC speech model, by default `|`, as a space."""
    if vocab.spelling.name != "literal" or vocab.spelling.replaces or facts.pipeline:
        return vocab
    delimiter = _word_delimiter(facts)
    if delimiter and delimiter != " " and delimiter in vocab.table.keys:
        spelling = vocab.spelling._replace(space=delimiter, replaces=((delimiter, " "),))
        table = spelled_table(vocab.table.ids, vocab.table.keys, spelling)
        return vocab._replace(spelling=spelling, table=table)
    return vocab


def with_ordinary_delimiter(vocab: FileVocab, facts: ModelFacts) -> tuple[FileVocab, ModelFacts]:
    """Make the word delimiter an ordinary token. transformers lists it, but never skips it."""
    delimiter = _word_delimiter(facts)
    id = next((id for id, token in facts.added.items() if token.content == delimiter), None)
    if id is None or delimiter is None:
        return vocab, facts
    if vocab.table.row_of(id) is None:
        vocab.table.extend(spelled_table([id], [delimiter], vocab.spelling))
    added = {other: token for other, token in facts.added.items() if other != id}
    return vocab._replace(table=vocab.table.by_id()), replace(facts, added=added)


def refuse_unstated_delimiter(vocab: FileVocab, facts: ModelFacts, file: File) -> None:
    """Refuse keys in which `|` could be that character or a space."""
    is_plain = vocab.spelling == Spelling("literal") and not facts.pipeline
    is_stated = "word_delimiter_token" in facts.settings
    if is_plain and not is_stated and _look_like_ctc(vocab.table.keys):
        raise file.error(
            'its keys are single characters with "|" but no space, as in a CTC model, where "|" '
            "stands for a space",
            f'put a {names.TOKENIZER_CONFIG} with "word_delimiter_token": "|" beside it, or give '
            f'{option("spelling", "literal")} if "|" is that character',
        )


def _word_delimiter(facts: ModelFacts) -> str | None:
    for role in facts.roles:
        if role.name == "word_delimiter":
            return role.content
    for step in facts.pipeline.steps("decoder") if facts.pipeline else []:
        if step.get("type") == "CTC":
            return step.get("word_delimiter_token")
    return "|" if _is_ctc(facts) and "word_delimiter_token" not in facts.settings else None


def _is_ctc(facts: ModelFacts | FileFacts) -> bool:
    return bool(facts.settings.get("ctc")) or "CTC" in (facts.tokenizer_class or "")


def _look_like_ctc(keys: list[str]) -> bool:
    if "|" not in keys or " " in keys or len(keys) < 10:
        return False
    return all(len(key) == 1 or key[:1] in "<[" for key in keys)


def with_class_spelling(vocab: FileVocab, facts: ModelFacts) -> FileVocab:
    """Read a vocab.txt as WordPiece if its class is BERT's, even if no key has `##`."""
    known = find_class(facts)
    is_wordpiece = known is not None and known.spelling == "wordpiece"
    if vocab.format != "vocab.txt" or vocab.spelling.name != "literal" or not is_wordpiece:
        return vocab
    spelling = Spelling("wordpiece", prefix="##")
    table = spelled_table(vocab.table.ids, vocab.table.keys, spelling)
    return vocab._replace(spelling=spelling, table=table)


def refuse_own_decoding(vocab: FileVocab, facts: ModelFacts, file: File) -> None:
    """Refuse a vocab.txt whose lines are not the tokens' text."""
    family = short_class(facts) or facts.settings.get("model_type", "")
    if re.sub("[-_]", "", family).lower() in _OWN_DECODING:
        whose = class_basis(facts)
    elif {"<SP>", "<BR>", "<TAB>"} <= set(vocab.table.keys):
        whose = "a class such as GPTNeoXJapaneseTokenizer"
    else:
        return
    raise file.error(
        f"its lines are not the tokens' text, because {whose} decodes them in its own code",
        f"decode with transformers, or see the lines with {option('spelling', 'literal')}",
    )
