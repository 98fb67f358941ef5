"""The published split patterns that have a name."""

from typing import NamedTuple

from msgspec.structs import replace

from vocabdump.tokenizer.rules.rules import Rules, bert_normalizer, byte_level, replacing, split_at
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import Json

CONTRACTION = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
LEAD = r"[^\r\n\p{L}\p{N}]?"
SIGNS = r" ?[^\s\p{L}\p{N}]+"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"


def by_words(digits: str, contraction: str = CONTRACTION, spaces: str = SPACES) -> str:
    """Write the pattern of GPT-4, Llama 3 and Qwen. `digits` says how many stay together."""
    return rf"{contraction}|{LEAD}\p{{L}}+|\p{{N}}{digits}|{SIGNS}[\r\n]*|{spaces}"


def by_words_with_marks(contraction: str = CONTRACTION) -> str:
    """Write the pattern of Qwen3.5, which keeps combining marks with their letters."""
    words = rf"{contraction}|{LEAD}[\p{{L}}\p{{M}}]+"
    return rf"{words}|\p{{N}}| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{SPACES}"


def words_by_case(ending: str, upper: str = _UPPER, lower: str = _LOWER) -> str:
    """Write a pattern for words, which also cuts where lower case turns to upper."""
    return f"{LEAD}{upper}*{lower}+{ending}|{LEAD}{upper}+{lower}*{ending}"


def by_case(number: str, ending: str, upper: str = _UPPER, lower: str = _LOWER) -> str:
    """Write the pattern of GPT-4o and tekken. `number` matches the digits that stay together."""
    return rf"{words_by_case(ending, upper, lower)}|{number}|{SIGNS}[\r\n/]*|{SPACES}"


GPT2 = rf"'s|'t|'re|'ve|'m|'ll|'d| ?\p{{L}}+| ?\p{{N}}+|{SIGNS}|\s+(?!\S)|\s+"
_CLIP = r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"
_KIMI_WORDS = words_by_case(
    CONTRACTION + "?", rf"[{_UPPER}&&[^\p{{Han}}]]", rf"[{_LOWER}&&[^\p{{Han}}]]"
)
_KIMI = rf"\p{{Han}}+|{_KIMI_WORDS}|\p{{N}}{{1,3}}|{SIGNS}[\r\n]*|{SPACES}"
_NFC: Json = {"type": "NFC"}
# Patterns of published tokenizer.json files that have no name here: tekken's, and DeepSeek-V3's.
PUBLISHED = (
    by_case(r"\p{N}", ""),
    "[一-龥\u3040-ゟ゠-ヿ]+",
    r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+"""
    "|[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+"
    r"|\s+(?!\S)|\s+",
)


class Split(NamedTuple):
    steps: list[Json]
    normalizer: list[Json] = []  # noqa: RUF012
    whole_words: bool = False


SPLITS = {
    "gpt2": Split([split_at(GPT2)]),
    "gpt-neox": Split([split_at(GPT2)], [_NFC]),
    "cohere": Split([split_at(r"\p{N}"), split_at(GPT2)], [_NFC]),
    "qwen2": Split([split_at(by_words(""))], [_NFC]),
    "qwen3.5": Split([split_at(by_words_with_marks())], [_NFC]),
    "llama3": Split([split_at(by_words("{1,3}"))], whole_words=True),
    "cl100k": Split([split_at(by_words("{1,3}", spaces=r"\s+\z|" + SPACES))], whole_words=True),
    "o200k": Split([split_at(by_case(r"\p{N}{1,3}", CONTRACTION + "?"))], whole_words=True),
    "kimi": Split([split_at(_KIMI)], whole_words=True),
    "clip": Split(
        [split_at(_CLIP) | {"behavior": "Removed", "invert": True}, split_at(GPT2)],
        [_NFC, replacing(r"\s+", " "), {"type": "Lowercase"}],
    ),
    "bert-cased": Split([{"type": "BertPreTokenizer"}], [bert_normalizer(lowercase=False)]),
    "bert-uncased": Split([{"type": "BertPreTokenizer"}], [bert_normalizer(lowercase=True)]),
}


def with_split(rules: Rules, vocab: Vocab, split: Split) -> Rules:
    """Give rules a normalizer and a split, with the steps that the vocabulary's spelling needs."""
    spelling = vocab.key_spelling
    normalizer = split.normalizer
    if spelling.name == "metaspace":  # a normalizer that it has already spells the spaces
        normalizer = rules.normalizer or [*split.normalizer, replacing(" ", spelling.space)]
    steps = list(split.steps)
    if spelling.name == "byte-level" and rules.algorithm != "ranks":
        ends_as_gpt2 = steps[-1] == split_at(GPT2)
        if ends_as_gpt2:  # ByteLevel has that pattern built in
            steps.pop()
        prefix_space = vocab.facts.settings.get("add_prefix_space") is True
        steps.append(byte_level(prefix_space, gpt2_split=ends_as_gpt2))
    whole_words = split.whole_words or rules.algorithm == "ranks"
    return replace(rules, normalizer=normalizer, split=steps, whole_words=whole_words)
