"""The files that a live tokenizer object would save."""

from typing import Any

import msgspec

from vocabdump.errors import ArgumentTypeError
from vocabdump.sources import names
from vocabdump.sources.file import File
from vocabdump.vocab.facts import MATCH_FLAGS


def files_of(tokenizer: Any) -> tuple[File, dict[str, File]]:
    """Return the vocabulary file and the sidecars that a live tokenizer would save.

    It is an object of tokenizers or transformers. Neither library is imported for it.
    """
    name = type(tokenizer).__name__
    sidecars = {}
    try:
        content = _vocabulary(tokenizer)
        if hasattr(tokenizer, "special_tokens_map"):
            sidecars[names.TOKENIZER_CONFIG] = File(f"<{name} settings>", _config(tokenizer))
    except Exception as error:  # tokenizers raises a plain Exception for a custom Python step
        raise ArgumentTypeError(
            f"cannot read a vocabulary from this {name} ({error})",
            "`source` takes a path, a Hub id, or a tokenizers or transformers tokenizer",
        ) from error
    return File(f"<{name}>", content), sidecars


def _vocabulary(tokenizer: Any) -> Any:
    """Return the bytes of its tokenizer.json, or else of a vocab.json."""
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
