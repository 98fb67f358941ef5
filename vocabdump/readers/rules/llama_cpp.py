"""How llama.cpp (commit f5e6915c2) splits text for each value of `tokenizer.ggml.pre`.

The table leaves out the names for which it runs code that no pattern here matches, such as
`kimi-k2`, and `superbpe`, whose second pattern has no width.
"""

from collections.abc import Container

from vocabdump.readers.rules.patterns import (
    GPT2,
    LEAD,
    SIGNS,
    SPACES,
    Split,
    by_case,
    by_words,
    by_words_with_marks,
    words_by_case,
)
from vocabdump.vocab.rules import split_at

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
ADDS_BOS = (*_LLAMA3, *_TEKKEN, "chameleon")  # unless the file says otherwise
ALWAYS_ADDS_BOS = ("gemma4", "granite-embed-multi-311m")

PRE_SPLITS = {
    name: Split(list(map(split_at, patterns)), whole_words=name in _WHOLE_WORDS)
    for names, patterns in _PATTERNS.items()
    for name in names.split()
}

# llama.cpp takes these keys as control tokens and stops at them, whatever the file says.
_STOP_NAMES = """
    <|eot_id|> <|eot|> <|im_end|> <|end|> <|return|> <|call|> <|flush|> <|calls|> <end_of_turn>
    <|endoftext|> </s> <|eom_id|> <EOT> _<EOT> [EOT] [EOS] <|end_of_text|> <end_of_utterance> <eos>
    <turn|> <|tool_response> <｜end▁of▁sentence｜> [e~[ <|ifm|im_end|>
""".split()  # noqa: SIM905
# Three tokens of fill-in-the-middle also stop it. Their keys count if the file gives no id.
FIM_STOP_NAMES = {
    "fim_pad_token_id": ("<|fim_pad|>", "<fim-pad>", "<fim_pad>", "<PAD>", "[PAD]"),
    "fim_rep_token_id": ("<|fim_repo|>", "<|repo_name|>", "<fim-repo>", "<REPO>", "<reponame>"),
    "fim_sep_token_id": ("<|file_sep|>", "<|plamo:file_separator|>"),
}


def stops_by_name(keys: Container[str], pre: str, settings: Container[str]) -> list[str]:
    """Return the keys that llama.cpp treats as stop tokens."""
    names = {name for name in _STOP_NAMES if name in keys}
    if pre == "flint":
        names.update(name for name in ("<|user|>", "<|observation|>") if name in keys)
    for setting, candidates in FIM_STOP_NAMES.items():
        if setting not in settings:
            names.update([name for name in candidates if name in keys][:1])
    # In the formats that have these tokens, two of the names mean something else.
    if names & {"<|call|>", "<|calls|>"} and names & {"<|return|>", "<|flush|>"}:
        names.discard("<|end|>")
    if any(key in keys for key in ("<|tool_response>", "<|plamo:eos|>", '<rfl:parameter name="')):
        names.discard("</s>")
    return sorted(names)
