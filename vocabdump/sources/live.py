"""A live tokenizers or transformers object, as the files that it would save. Neither library is imported."""

from typing import Any

import orjson

from vocabdump.errors import ArgumentTypeError
from vocabdump.sources import names
from vocabdump.sources.file import File
from vocabdump.vocab.facts import MATCH_FLAGS


def files_of(tokenizer: Any) -> tuple[File, dict[str, File]]:
    """The vocabulary file and its sidecars."""
    name = type(tokenizer).__name__
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    try:
        if hasattr(backend, "to_str"):
            content = backend.to_str().encode()
        elif name == "CompiledTokenizer":  # tokenizers 1.0 gives out its JSON only for pickling
            content = backend.__reduce__()[1][0]
        else:
            added = {token.content for token in tokenizer.added_tokens_decoder.values()}
            size = tokenizer.vocab_size
            content = orjson.dumps(
                {
                    key: id
                    for key, id in tokenizer.get_vocab().items()
                    if id < size or key not in added
                }
            )
        sidecars = {}
        if hasattr(tokenizer, "special_tokens_map"):
            sidecars[names.TOKENIZER_CONFIG] = File(f"<{name} settings>", _config(tokenizer))
    except (
        Exception
    ) as error:  # tokenizers raises plain Exception, for one with a custom Python step
        raise ArgumentTypeError(
            f"cannot read a vocabulary from this {name} ({error})",
            "`source` takes a path, a Hub id, or a tokenizers or transformers tokenizer",
        ) from error
    return File(f"<{name}>", content), sidecars


def _config(tokenizer: Any) -> bytes:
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
    return orjson.dumps(settings, default=str)
