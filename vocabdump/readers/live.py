"""A vocabulary in a Python object: a live tokenizer, or a dict or list of tokens."""

import re
from collections.abc import Mapping
from itertools import filterfalse
from typing import Any

import msgspec

from vocabdump.arguments import option
from vocabdump.errors import ArgumentTypeError, VocabdumpError
from vocabdump.guard import guarded
from vocabdump.readers.file_vocab import FileVocab, vocab_of_bytes
from vocabdump.readers.formats import nested
from vocabdump.sources import names
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.spelling import MARKER
from vocabdump.vocab import Vocab, tokens_of
from vocabdump.vocab.facts import MAIN_ROLES, MATCH_FLAGS
from vocabdump.vocab.file_rules import Ranks

_TAKES = (
    "a path, a Hub id, a tokenizer of tokenizers, transformers, tiktoken or sentencepiece, or one "
    "dict or list whose tokens are all bytes or strings"
)
_SETTINGS = ("chat_template", "do_lower_case")
_SPLITS = ("split_special_tokens", "encode_special_tokens")  # in transformers, and in tokenizers
_SURROGATE = re.compile("[\ud800-\udfff]")  # no text has one, though CANINE gives each an id
_SAMPLE = 300  # keys


def read_object(source: Any, spelling_override: str | None) -> tuple[File, FileVocab | None]:
    """Return the file that an object would save, with its sidecars, or its tokens.

    No library is imported for it.
    """
    name = type(source).__name__
    file = File(f"<{name}>", b"")
    if entries := nested.entries_of(source):
        return file, nested.vocab_of_entries(file, name, entries, spelling_override)
    if isinstance(source, Mapping) and nested.matches(source):
        return file, nested.read(file, source, spelling_override)
    if hasattr(source, "_mergeable_ranks"):
        return file, _vocab_of_encoding(file, vars(source), spelling_override)
    try:
        file.content = _vocabulary(source)
        file.beside[names.TOKENIZER_CONFIG] = File(f"<{name} settings>", _config(source))
    except Exception as error:  # tokenizers raises a plain Exception for a custom Python step
        problem = f"cannot read a vocabulary from this {name}"
        if hasattr(source, "get_vocab"):
            advice = "to see its tokens without its rules, give its get_vocab()"
            raise VocabdumpError(f"{problem} ({error})", advice) from error
        raise ArgumentTypeError(problem, f"`source` takes {_TAKES}") from error
    return file, None


def _vocab_of_encoding(
    file: File, parts: dict[str, Any], spelling_override: str | None
) -> FileVocab:
    """Read a tiktoken Encoding, by the attributes that its README uses to extend one."""
    ranks = parts["_mergeable_ranks"]
    special = parts["_special_tokens"]
    rules = Ranks(len(ranks), parts["_pat_str"])
    ids = list(ranks.values())
    vocab = vocab_of_bytes(file, "tiktoken", list(ranks), spelling_override, rules, ids=ids)
    return nested.with_special_tokens(file, vocab, list(special.values()), list(special))


def _vocabulary(tokenizer: Any) -> Any:
    """Return the bytes of its SentencePiece model, its tokenizer.json, or else a vocab.json."""
    if hasattr(tokenizer, "serialized_model_proto"):
        return tokenizer.serialized_model_proto()
    if hasattr(tokenizer, "_tokenizer_path"):  # MistralCommonBackend only runs that file
        return vars(tokenizer)["_tokenizer_path"].read_bytes()
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if hasattr(backend, "to_str"):
        return backend.to_str().encode()
    if type(tokenizer).__name__ == "CompiledTokenizer":
        _, (content, *_), *_ = backend.__reduce__()  # 1.0 gives out its JSON only for pickling
        return content
    added = {token.content for token in tokenizer.added_tokens_decoder.values()}
    size = tokenizer.vocab_size
    own = {key: id for key, id in tokenizer.get_vocab().items() if id < size or key not in added}
    return msgspec.json.encode({key: own[key] for key in filterfalse(_SURROGATE.search, own)})


def _config(tokenizer: Any) -> bytes:
    """Write the settings of an object of transformers or tokenizers as a tokenizer_config.json."""
    settings = {name: getattr(tokenizer, name) for name in _SETTINGS if hasattr(tokenizer, name)}
    settings["split_special_tokens"] = any(getattr(tokenizer, name, False) for name in _SPLITS)
    if isinstance(getattr(tokenizer, "added_tokens_decoder", None), Mapping):
        settings |= dict.fromkeys(f"{role}_token" for role in MAIN_ROLES)  # so no default applies
        settings |= tokenizer.special_tokens_map
        settings["tokenizer_class"] = type(tokenizer).__name__
        added = set(map(str, tokenizer.added_tokens_decoder.values()))
        listed = [token for token in tokenizer.all_special_tokens if token in added]
        settings["additional_special_tokens"] = listed
        settings["added_tokens_decoder"] = {
            str(id): {name: getattr(token, name) for name in ("content", "special", *MATCH_FLAGS)}
            for id, token in tokenizer.added_tokens_decoder.items()
        }
    return msgspec.json.encode(settings, enc_hook=str)


def as_the_object(tokenizer: Any, vocab: Vocab, is_spelling_given: bool) -> Vocab:
    """Let an object of transformers encode, unless it has a pipeline."""
    if hasattr(tokenizer, "special_tokens_map") and not vocab.facts.pipeline:
        vocab.live_tokenizer = tokenizer
        if vocab.format == "vocab.json" and not is_spelling_given:
            _check_texts(tokenizer, vocab)
    return vocab


def _check_texts(tokenizer: Any, vocab: Vocab) -> None:
    """Refuse an object that decodes some of its keys otherwise than their spelling says."""
    table = vocab.ordinary
    spelling = vocab.key_spelling
    markers = [row for row, key in enumerate(table.keys) if MARKER.fullmatch(key)]
    rows = [*markers[:_SAMPLE], *range(0, table.size, table.size // _SAMPLE + 1)]
    for token in tokens_of(table.take(rows)):
        with guarded(vocab.name, "transformers", "decode with it", VocabdumpError):
            text = tokenizer.decode([token.id])
        if not text and spelling.name == "metaspace":  # a control piece of SentencePiece
            continue
        # Alone, a key may keep the mark that joins it to a neighbour.
        bare = text.removeprefix(spelling.prefix).removesuffix(spelling.joiner)
        if token.text and token.text.split() not in (text.split(), bare.split()):
            raise VocabdumpError(
                f"its class decodes the key {quote(token.token)} in its own code, as {quote(text)}",
                f"use its own decode, or see its keys with {option('spelling', 'literal')}",
                subject=vocab.name,
            )
