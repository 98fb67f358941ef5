"""A vocabulary in a Python object: a live tokenizer, or a dict or list of tokens."""

from collections.abc import Mapping
from typing import Any

import msgspec

from vocabdump.errors import ArgumentTypeError
from vocabdump.readers.draft import Draft, draft_of_bytes
from vocabdump.readers.formats import nested
from vocabdump.sources import names
from vocabdump.sources.file import File
from vocabdump.vocab.facts import MATCH_FLAGS
from vocabdump.vocab.file_rules import Ranks


def read_object(source: Any, spelling_override: str | None) -> tuple[File, Draft | None]:
    """Return the file that an object would save, with its sidecars, or the draft of its tokens.

    No library is imported for it.
    """
    name = type(source).__name__
    file = File(f"<{name}>", b"")
    if entries := nested.entries_of(source):
        return file, nested.draft_of_entries(file, name, entries, spelling_override)
    if isinstance(source, Mapping) and nested.matches(source):
        return file, nested.read(file, source, spelling_override)
    if hasattr(source, "_mergeable_ranks"):
        return file, _draft_of_encoding(file, vars(source), spelling_override)
    try:
        file.content = _vocabulary(source)
        if hasattr(source, "special_tokens_map"):
            file.beside[names.TOKENIZER_CONFIG] = File(f"<{name} settings>", _config(source))
    except Exception as error:  # tokenizers raises a plain Exception for a custom Python step
        reason = "" if isinstance(error, AttributeError) else f" ({error})"
        raise ArgumentTypeError(
            f"cannot read a vocabulary from this {name}{reason}",
            "`source` takes a path, a Hub id, a tokenizer of tokenizers, transformers, tiktoken or "
            "sentencepiece, or one dict or list whose tokens are all bytes or strings",
        ) from error
    return file, None


def _draft_of_encoding(file: File, parts: dict[str, Any], spelling_override: str | None) -> Draft:
    """Read a tiktoken Encoding, by the attributes that its README uses to extend one."""
    ranks = parts["_mergeable_ranks"]
    special = parts["_special_tokens"]
    rules = Ranks(len(ranks), parts["_pat_str"])
    ids = list(ranks.values())
    draft = draft_of_bytes(file, "tiktoken", list(ranks), spelling_override, rules, ids=ids)
    return nested.with_special_tokens(file, draft, list(special.values()), list(special))


def _vocabulary(tokenizer: Any) -> Any:
    """Return the bytes of its SentencePiece model, its tokenizer.json, or else a vocab.json."""
    if hasattr(tokenizer, "serialized_model_proto"):
        return tokenizer.serialized_model_proto()
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if hasattr(backend, "to_str"):
        return backend.to_str().encode()
    if type(tokenizer).__name__ == "CompiledTokenizer":
        _, (content, *_), *_ = backend.__reduce__()  # 1.0 gives out its JSON only for pickling
        return content
    added = {token.content for token in tokenizer.added_tokens_decoder.values()}
    size = tokenizer.vocab_size
    own = {key: id for key, id in tokenizer.get_vocab().items() if id < size or key not in added}
    return msgspec.json.encode(own)


def _config(tokenizer: Any) -> bytes:
    """Write the tokenizer's settings as a tokenizer_config.json."""
    added = {
        str(id): {name: getattr(token, name) for name in ("content", "special", *MATCH_FLAGS)}
        for id, token in tokenizer.added_tokens_decoder.items()
    }
    settings = {
        **tokenizer.special_tokens_map,
        "additional_special_tokens": tokenizer.all_special_tokens,
        "added_tokens_decoder": added,
        "chat_template": getattr(tokenizer, "chat_template", None),
    }
    return msgspec.json.encode(settings, enc_hook=str)
