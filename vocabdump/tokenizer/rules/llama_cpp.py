"""The rules by which llama.cpp (commit f5e6915c2) encodes with a GGUF file.

The table of `tokenizer.ggml.pre` leaves out the names for which it runs code that no pattern here
matches, such as `kimi-k2`, and `superbpe`, whose second pattern has no width.
"""

from collections.abc import Container
from functools import partial
from typing import Any

from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.errors import UnusableMergesError
from vocabdump.readers.formats.gguf import Deferred
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_text, loose_texts
from vocabdump.tokenizer.rules.patterns import (
    GPT2,
    LEAD,
    SIGNS,
    SPACES,
    Split,
    by_case,
    by_words,
    by_words_with_marks,
    with_split,
    words_by_case,
)
from vocabdump.tokenizer.rules.rules import (
    Around,
    Merges,
    Refusal,
    Rules,
    as_pair,
    bert_normalizer,
    sentencepiece_normalizer,
    split_at,
)
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, Origin
from vocabdump.vocab.file_rules import GgufSettings

_CONTRACTION = "(?:'[sS]|'[tT]|'[rR][eE]|'[vV][eE]|'[mM]|'[lL][lL]|'[dD])"
_ENDING = _CONTRACTION + "?"
_DIGIT = r"\p{N}"
_THREE_DIGITS = r"\p{N}{1,3}"
_DIGITS_FROM_THE_RIGHT = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"
_LINES = r"[^\n]+|\n+"
_HAN_AND_KANA = r"[\u4e00-\u9fa5\u3040-\u30ff]+"
_WIDE_CJK = r"[\u0800-\u9fa5\uac00-\ud7ff]+"
_BLOOM = r" ?[^(\s|.,!?…。，、।۔،)]+"
_DEEPSEEK_WORDS = r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+"
_CASED_LETTERS = (
    r"A-Za-z\u00b5\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u01ba\u01bc-\u01bf\u01c4-\u0293"
    r"\u0295-\u02af\u0370-\u0373\u0376\u0377\u037b-\u037d\u037f\u0386\u0388-\u038a"
    r"\u038c\u038e-\u03a1\u03a3-\u03f5\u03f7-\u0481\u048a-\u052f\u0531-\u0556\u10a0-\u10c5"
    r"\u13a0-\u13f5\u13f8-\u13fd\u1c90-\u1cba\u1cbd-\u1cbf\u1d00-\u1d2b\u1d6b-\u1d77\u1d79-\u1d9a"
    r"\u1e00-\u1f15\u1f18-\u1f1d\u1f20-\u1f45\u1f48-\u1f4d\u1f50-\u1f57\u1f59\u1f5b\u1f5d"
    r"\u1f5f-\u1f7d\u1f80-\u1fb4\u1fb6-\u1fbc\u1fbe\u1fc2-\u1fc4\u1fc6-\u1fcc\u1fd0-\u1fd3"
    r"\u1fd6-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ff4\u1ff6-\u1ffc\u2102\u2107\u210a-\u2113\u2115"
    r"\u2119-\u211d\u2124\u2126\u2128\u212a-\u212d\u212f-\u2134\u2139\u213c-\u213f\u2145-\u2149"
    r"\u214e\u2183\u2184\u2c00-\u2c7b\u2c7e-\u2ce4\u2ceb-\u2cee\u2cf2\u2cf3\ua640-\ua66d"
    r"\ua680-\ua69b\ua722-\ua76f\ua771-\ua787\ua78b-\ua78e\uab70-\uabbf\ufb00-\ufb06\ufb13-\ufb17"
    r"\uff21-\uff3a\uff41-\uff5a𐐀-𐑏𐒰-𐓓𐓘-𐓻𐲀-𐲲𐳀-𐳲𑢠-𑣟𞤀-𞥃"
)
_HALVING_SPACES = "".join(rf"\s{{{2**power}}}(?!\S)|" for power in range(9, 1, -1))
_LLAMA3 = (
    "llama3",
    "llama-v3",
    "llama-bpe",
    "falcon3",
    "falcon-h1",
    "midm-2.0",
    "lfm2",
    "jina-v5-nano",
)
_TEKKEN = ("tekken", "tekken-num3", "pixtral", "nemotron-3.5-embed")
_WHOLE_WORDS = (
    *_LLAMA3,
    *_TEKKEN,
    "glm4",
    "glm5",
    "minicpm5",
    "youtu",
    "inkling2",
    "granite-embed-multi-97m",
)
_ADDS_BOS = (*_LLAMA3, *_TEKKEN, "chameleon")  # unless the file says otherwise
_ALWAYS_ADDS_BOS = ("gemma4", "granite-embed-multi-311m")
# llama.cpp takes these keys as control tokens and stops at them, whatever the file says.
_STOP_NAMES = """
    <|eot_id|> <|eot|> <|im_end|> <|end|> <|return|> <|call|> <|flush|> <|calls|> <end_of_turn>
    <|endoftext|> </s> <|eom_id|> <EOT> _<EOT> [EOT] [EOS] <|end_of_text|> <end_of_utterance> <eos>
    <turn|> <|tool_response> <｜end▁of▁sentence｜> [e~[ <|ifm|im_end|>
""".split()  # noqa: SIM905
# Three tokens of fill-in-the-middle also stop it. Their keys count if the file gives no id.
_FIM_STOP_NAMES = {
    "fim_pad_token_id": ("<|fim_pad|>", "<fim-pad>", "<fim_pad>", "<PAD>", "[PAD]"),
    "fim_rep_token_id": ("<|fim_repo|>", "<|repo_name|>", "<fim-repo>", "<REPO>", "<reponame>"),
    "fim_sep_token_id": ("<|file_sep|>", "<|plamo:file_separator|>"),
}

# What llama.cpp takes for a role that the file does not give.
_DEFAULT_IDS = {
    "llama": {"bos": 1, "eos": 2, "unk": 0},
    "bert": {"bos": 101, "sep": 102, "unk": 100},
    "gpt2": {"bos": 11, "eos": 11},
    "t5": {"eos": 1, "unk": 2},
}


def _by_ascii_case(number: str, ending: str) -> str:
    """Write llama.cpp's approximation of `by_case`, which knows only ASCII's case."""
    letter = r"(?=[\p{L}\p{M}])"
    return by_case(number, ending, f"(?:{letter}[^a-z])", f"(?:{letter}[^A-Z])")


_PATTERNS = {
    "default": [r"[\p{P}$+<=>^~|]+", GPT2, r"\p{N}+", "[0-9][0-9][0-9]"],
    "falcon": [r"[\p{P}$+<=>^~|`]+", GPT2, "[0-9][0-9][0-9]"],
    """gpt-2 mpt phi-2 jina-es jina-de gigachat jina-v2-es jina-v2-de a.x-4.0 mellum modern-bert
    jina-v1-en jina-v2-code roberta-bpe olmo jais exaone4 trillion granite-docling""": [GPT2],
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": [_DIGIT, GPT2],
    """llama3 llama-v3 llama-bpe falcon3 falcon-h1 midm-2.0 lfm2 jina-v5-nano dbrx smaug-bpe
    chatglm-bpe glm4 glm5""": [by_words("{1,3}", _CONTRACTION)],
    "qwen2 deepseek-r1-qwen kormo f2llmv2 domyn-edge stablelm2 megrez hunyuan grok-2 solar-open": [
        by_words("", _CONTRACTION)
    ],
    "qwen35": [by_words_with_marks(_CONTRACTION)],
    "laguna": [_LINES, by_words("", _CONTRACTION)],
    "minicpm5": [_THREE_DIGITS, by_words("+", _CONTRACTION)],
    "bailingmoe bailingmoe2 llada-moe": [by_words("", _CONTRACTION)],
    "jais-2": [by_words("{1,3}", _CONTRACTION, rf"\s*[\r\n]+|{_HALVING_SPACES}\s{{1,2}}(?!\S)|\s")],
    "ufakzeka": [rf"{LEAD}\p{{L}}+|\p{{N}}|{SIGNS}[\r\n]*|{SPACES}"],
    "seed-coder": [rf"{_CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}|{SIGNS}|{SPACES}"],
    "exaone-moe": [
        rf"{_CONTRACTION}|{LEAD}(?:\p{{L}}\p{{M}}*(?: \p{{L}}\p{{M}}*)*)+"
        rf"|\p{{N}}|{SIGNS}[\r\n/]?|{SPACES}"
    ],
    "k2-horizon": [
        rf"{_CONTRACTION}|{LEAD}[\p{{L}}\p{{M}}\u200c\u200d]+"
        rf"|{_THREE_DIGITS}|{SIGNS}[\r\n]*|{SPACES}"
    ],
    "gpt-4o llama4 kanana2 talkie minimax-m2 inkling2 granite-embed-multi-97m": [
        _by_ascii_case(_THREE_DIGITS, _ENDING)
    ],
    "tekken pixtral nemotron-3.5-embed": [_by_ascii_case(_DIGIT, "")],
    "tekken-num3": [_by_ascii_case(_DIGITS_FROM_THE_RIGHT, "")],
    # llama.cpp's code cuts after each group of digits, but not before the first.
    "tiny_aya cohere2moe": [
        rf"\P{{N}}*{_DIGITS_FROM_THE_RIGHT}|\P{{N}}+",
        by_case(_THREE_DIGITS, _ENDING),
    ],
    "flint": [
        _THREE_DIGITS,
        _HAN_AND_KANA,
        rf"{words_by_case(_ENDING)}| ?[\p{{P}}\p{{S}}]+[\r\n]*|{SPACES}",
    ],
    "zonos3": [rf"{_THREE_DIGITS}| ?[^\s\p{{L}}\p{{N}}]{{2,}}[\r\n/]*| +(?!\S)"],
    "youtu": [
        rf"[가-힣ㄱ-ㆎ]+|[！…“”‘’—：；，、-〿︰-﹏]+|[ㄅ-ㄯ]+|{_HAN_AND_KANA}",
        by_case(_DIGIT, _ENDING),
    ],
    "deepseek-v3 hunyuan-dense hy_v4 joyai-llm": [
        _THREE_DIGITS,
        _HAN_AND_KANA,
        rf"{_DEEPSEEK_WORDS}[\r\n]*|{SPACES}",
    ],
    "spark2_5": [_THREE_DIGITS, _HAN_AND_KANA, rf"{_DEEPSEEK_WORDS}|[\r\n]|\s+(?!\S)|\s+", _DIGIT],
    "deepseek-coder": [r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _WIDE_CJK, _DIGIT],
    "deepseek-llm": [
        r"[\r\n]",
        rf"\s?[{_CASED_LETTERS}]+",
        r"\s?[!-/:-~！-／：-～‘-‟\u3000-。]+",
        r"\s+\z",
        _WIDE_CJK,
        r"\p{N}+",
    ],
    "bloom poro-chat gpt3-finnish": [_BLOOM],
    "viking": [_BLOOM, _DIGIT],
    "chameleon": [
        "<sentinel:[0-9]+>",
        "IMGIMG[A-I]{1,4}Z",
        r"[\t\n]|    |  ",
        _DIGIT,
        r"[\p{P}!-/:-@\[-`{-~]",
        GPT2,
    ],
    "gemma4 granite-embed-multi-311m sarvam-moe domyn-small": [_LINES],
}
PRE_SPLITS = {
    name: Split(list(map(split_at, patterns)), whole_words=name in _WHOLE_WORDS)
    for names, patterns in _PATTERNS.items()
    for name in names.split()
}


def _stops_by_name(keys: Container[str], pre: str, settings: Container[str]) -> list[str]:
    """Return the keys that llama.cpp treats as stop tokens."""
    names = {name for name in _STOP_NAMES if name in keys}
    if pre == "flint":
        names.update(name for name in ("<|user|>", "<|observation|>") if name in keys)
    for setting, candidates in _FIM_STOP_NAMES.items():
        if setting not in settings:
            names.update([name for name in candidates if name in keys][:1])
    # In the formats that have these tokens, two of the names mean something else.
    if names & {"<|call|>", "<|calls|>"} and names & {"<|return|>", "<|flush|>"}:
        names.discard("<|end|>")
    if any(key in keys for key in ("<|tool_response>", "<|plamo:eos|>", '<rfl:parameter name="')):
        names.discard("</s>")
    return sorted(names)


class GgufRules(GgufSettings):
    def read(self, vocab: Vocab) -> Rules:
        rules = self._common_rules(vocab)
        if self.model in ("llama", "t5"):
            return self._as_sentencepiece(rules)
        if self.model == "rwkv":
            return replace(rules, algorithm="longest", notes=[])
        if self.model == "bert":
            return self._as_bert(rules, vocab)
        return self._as_bpe(rules, vocab)

    @property
    def _pre(self) -> str:
        """The name of the pre-tokenizer, or "" if the file gives none."""
        if self.model == "gemma4":
            return "gemma4"
        stored = self.settings.get("pre")
        return loose_text(stored) if isinstance(stored, bytes) else ""

    def _flag(self, name: str, default: bool) -> bool:
        return bool(self.settings.get(name, default))

    def _role_ids(self, vocab: Vocab, role: str) -> list[int]:
        """Return the role's id in a list, or an empty list if there is no such token."""
        id = vocab.facts.role_id(role)
        if id is None:
            id = _DEFAULT_IDS.get(self.model, {}).get(role)
        return [id] if id is not None and id in vocab else []

    def _common_rules(self, vocab: Vocab) -> Rules:
        added = {token.id: token for token in vocab.facts.listings}
        names = _stops_by_name(vocab.row_by_key, self._pre, self.settings)
        stops = {vocab.row_by_key[key]: key for key in names}
        fim_ids = [self.settings[name] for name in _FIM_STOP_NAMES if name in self.settings]
        for id, key in stops.items():
            added.setdefault(id, AddedToken(id, key, True, Origin.ROLE, ""))
        unknown = [] if vocab.spelling == "byte-level" else self._role_ids(vocab, "unk")
        return Rules(
            file=vocab.files[0],
            algorithm="merges",
            added=list(added.values()),
            is_llama_cpp=True,
            lacks_pre=self.model == "gpt2" and self._pre in ("", "default"),
            stops_by_name=sorted(
                {*stops, *(id for id in fim_ids if type(id) is int and id in vocab)}
            ),
            unknown=unknown[0] if unknown else None,
            around=self._around(vocab),
            notes=[
                "the split is llama.cpp's, which can differ from that of the publisher's tokenizer"
            ],
        )

    def _around(self, vocab: Vocab) -> Around:
        bos_by_default = self.model == "llama" or self._pre in _ADDS_BOS
        adds_bos = self._flag("add_bos_token", bos_by_default) or self._pre in _ALWAYS_ADDS_BOS
        adds_eos = self._flag("add_eos_token", self.model == "t5")
        return Around(
            before=self._role_ids(vocab, "bos") if adds_bos else [],
            after=self._role_ids(vocab, "eos") if adds_eos else [],
        )

    def _as_sentencepiece(self, rules: Rules) -> Rules:
        is_t5 = self.model == "t5"
        charsmap = _as_bytes(self.settings.get("precompiled_charsmap")) if is_t5 else b""
        collapse_spaces = is_t5 and self._flag("remove_extra_whitespaces", False)
        prefix_space = self._flag("add_space_prefix", not is_t5) or collapse_spaces
        normalizer = sentencepiece_normalizer(charsmap, collapse_spaces, prefix_space)
        if is_t5 and self._flag("normalizer.nfc", False):
            normalizer.insert(0, {"type": "NFC"})
        return replace(rules, algorithm="unigram" if is_t5 else "scores", normalizer=normalizer)

    def _as_bert(self, rules: Rules, vocab: Vocab) -> Rules:
        lowercase = self._flag("normalizer.lowercase", True)
        strip_accents = self._flag("normalizer.strip_accents", lowercase)
        first = self._role_ids(vocab, "cls") or self._role_ids(vocab, "bos")
        return replace(
            rules,
            algorithm="wordpiece",
            normalizer=[bert_normalizer(lowercase, strip_accents)],
            split=[{"type": "BertPreTokenizer"}],
            longest_word=1000,
            around=Around(first, self._role_ids(vocab, "sep")),
        )

    def _as_bpe(self, rules: Rules, vocab: Vocab) -> Rules:
        rules = replace(
            rules, read_merges=partial(_read_merges, self.settings.get("merges"), vocab)
        )
        split = PRE_SPLITS.get(self._pre or "default")
        if self.model not in ("gpt2", "gemma4"):
            return replace(rules, refusal=_cannot_run(f"tokenizer model {quote(self.model)}"))
        if split is None:
            return replace(rules, refusal=_cannot_run(f"pre-tokenizer {quote(self._pre)}"))
        if not self._pre:
            note = (
                "the file names no pre-tokenizer, so llama.cpp uses its default, which is rarely "
                f"right; use {option('split')} to choose another"
            )
            rules = replace(rules, notes=[*rules.notes, note])
        return with_split(rules, vocab, split)


def _cannot_run(what: str) -> Refusal:
    return Refusal(
        f"llama.cpp's {what} cannot be run here",
        f"give its rules with {option('split')}: a regex, or a name such as gpt2, qwen2, llama3 "
        "or o200k",
    )


def _as_list(stored: object) -> list[Any]:
    values = stored.read() if isinstance(stored, Deferred) else None
    return values if isinstance(values, list) else []


def _as_bytes(stored: object) -> bytes:
    return bytes(value & 0xFF for value in _as_list(stored) if type(value) is int)


def _read_merges(stored: object, vocab: Vocab) -> Merges:
    lines = _as_list(stored)
    if not lines or not isinstance(lines[0], bytes):
        raise UnusableMergesError(
            "it has no merges, so llama.cpp refuses it too",
            "convert the model again",
            subject=vocab.files[0],
        )
    keys = vocab.row_by_key
    pairs = map(as_pair, loose_texts(lines))
    return [
        (left, right)
        for left, right in pairs
        if left in keys and right in keys and left + right in keys
    ]
