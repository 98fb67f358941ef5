"""The rules by which llama.cpp encodes with a GGUF file."""

from functools import partial
from typing import Any, NamedTuple, Protocol, runtime_checkable

from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.errors import UnusableMergesError
from vocabdump.readers.rules.llama_cpp import (
    ADDS_BOS,
    ALWAYS_ADDS_BOS,
    FIM_STOP_NAMES,
    PRE_SPLITS,
    stops_by_name,
)
from vocabdump.readers.rules.patterns import with_split
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_text, loose_texts
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import AddedToken, Origin
from vocabdump.vocab.rules import (
    Around,
    Merges,
    Refusal,
    Rules,
    as_pair,
    bert_normalizer,
    sentencepiece_normalizer,
)

# What llama.cpp takes for a role that the file does not give.
_DEFAULT_IDS = {
    "llama": {"bos": 1, "eos": 2, "unk": 0},
    "bert": {"bos": 101, "sep": 102, "unk": 100},
    "gpt2": {"bos": 11, "eos": 11},
    "t5": {"eos": 1, "unk": 2},
}


@runtime_checkable
class _Unread(Protocol):
    """An array of the metadata that is built only when it is needed."""

    def read(self) -> Any: ...


class GgufRules(NamedTuple):
    model: str
    settings: dict[str, Any]  # the entries under `tokenizer.ggml.`, except the tokens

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
        names = stops_by_name(vocab.row_by_key, self._pre, self.settings)
        stops = {vocab.row_by_key[key]: key for key in names}
        fim_ids = [self.settings[name] for name in FIM_STOP_NAMES if name in self.settings]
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
        bos_by_default = self.model == "llama" or self._pre in ADDS_BOS
        adds_bos = self._flag("add_bos_token", bos_by_default) or self._pre in ALWAYS_ADDS_BOS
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
    values = stored.read() if isinstance(stored, _Unread) else None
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
