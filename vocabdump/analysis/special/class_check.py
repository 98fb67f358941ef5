"""Check the file against the tokenizer that transformers 5 builds from its class.

Most classes take only the vocabulary and the merges from tokenizer.json, and use their own
normalizer, split and model.
"""

import os
from collections.abc import Iterator
from itertools import chain

from vocabdump.analysis.diff import splitting
from vocabdump.analysis.diff.findings import named
from vocabdump.analysis.diff.probe import PROBE
from vocabdump.analysis.diff.stages import spelled_out
from vocabdump.analysis.special.findings import Finding, NotChecked, finding
from vocabdump.analysis.special.model import Model
from vocabdump.encoders.chunks import encode_long
from vocabdump.errors import NoEncoderError
from vocabdump.readers.rules.classes import TokenizerClass, class_around, find_class, short_class
from vocabdump.readers.rules.rebuilt import as_class
from vocabdump.sources.names import MODEL_CONFIG, TOKENIZER_CONFIG
from vocabdump.vocab import Vocab
from vocabdump.vocab.pipeline import Json
from vocabdump.vocab.rules import ALGORITHM_NAMES, Rules, byte_level

_CLASSES_THAT_USE_THE_FILE = ("PreTrained", "TokenizersBackend")


def class_contradicts_file(model: Model) -> Iterator[Finding]:
    facts = model.facts
    if facts.pipeline is None or short_class(facts) in _CLASSES_THAT_USE_THE_FILE:
        return
    known = find_class(facts)
    if known is None or known.is_remote:
        if facts.tokenizer_class is None:
            raise NotChecked(f"no {TOKENIZER_CONFIG} gives tokenizer_class")
        raise _not_known(facts.tokenizer_class)
    name = facts.tokenizer_class or f"{known.names.split()[0]}Tokenizer"
    vocab = model.vocab
    rebuilt = as_class(vocab, known)
    other_kind = vocab.spelling != known.spelling or vocab.rules.algorithm != known.algorithm
    if not other_kind and known.spelling == "metaspace":
        raise _not_known(name)

    if other_kind:
        cause = f"{name} is {_kind(rebuilt)}, but the file is {_kind(vocab)}."
    else:
        model.need_encoder()
        if _are_written_alike(vocab.rules, rebuilt.rules):
            return
        cause = f"{name} has other split rules than the file."
    example = _example(vocab, rebuilt)
    if not example and not other_kind:
        return
    sentences = [
        cause,
        "transformers 5 can rebuild the tokenizer from its class, and then gives other ids.",
        example,
        _cure(model, known),
    ]
    stated_in = TOKENIZER_CONFIG if facts.tokenizer_class else MODEL_CONFIG
    message = " ".join(filter(None, sentences))
    yield finding("warning", message, [], [stated_in, os.path.basename(facts.pipeline.file)])


def _not_known(name: str) -> NotChecked:
    return NotChecked(
        f"the split rules of {name} are not known here; to compare them, give vocabdump.diff the "
        "folder and the loaded AutoTokenizer"
    )


def _kind(vocab: Vocab) -> str:
    return f"{vocab.spelling} {ALGORITHM_NAMES[vocab.rules.algorithm]}".replace("wordpiece ", "")


def _are_written_alike(ours: Rules, theirs: Rules) -> bool:
    """Compare the rules as they are written, which saves loading a second tokenizer."""
    if ours.whole_words != theirs.whole_words or ours.normalizer != theirs.normalizer:
        return False
    return list(map(_effective, ours.split)) == list(map(_effective, theirs.split))


def _effective(step: Json) -> Json:
    """Fill in the defaults of a step, and drop what only concerns offsets."""
    if step.get("type") == "ByteLevel":
        return byte_level(bool(step.get("add_prefix_space")), bool(step.get("use_regex", True)))
    return step


def _example(vocab: Vocab, rebuilt: Vocab) -> str:
    """Show a text that the two encode differently, or return "" if none is found."""
    try:
        texts = chain(PROBE, splitting.token_texts(vocab))
        text = splitting.first_split_differently(vocab, rebuilt, texts)
        if text is None:
            return ""
        by_file = named(vocab, encode_long(vocab, text))
        by_class = named(vocab, encode_long(rebuilt, text))
    except NoEncoderError:
        return ""
    return f"For {spelled_out(text)}, the file gives {by_file}, and the class gives {by_class}."


def _cure(model: Model, known: TokenizerClass) -> str:
    cure = f"set tokenizer_class in {TOKENIZER_CONFIG} to PreTrainedTokenizerFast"
    lost = [id for id in _added_by_class(model, known) if id not in chain(*(model.around or ()))]
    if not lost:
        return f"To keep the file's rules, {cure}."
    return (
        f"To keep the file's rules, first make its post-processor add {model.names(lost)}, and "
        f"then {cure}. In transformers 4, the present class adds that BOS or EOS itself, and "
        "PreTrainedTokenizerFast does not."
    )


def _added_by_class(model: Model, known: TokenizerClass) -> list[int]:
    """List what the class adds around a text in transformers 4, whatever the file says."""
    around = class_around(model.vocab, known)
    return around.before + around.after
