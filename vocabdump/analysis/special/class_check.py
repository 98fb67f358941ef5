"""Check the file against the tokenizer that the installed transformers loads.

Most classes take only the vocabulary and the merges from tokenizer.json, and use their own
normalizer, split and model. Which class is loaded changes between versions, so it is run.
"""

import json
import os
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import chain
from typing import Any

from vocabdump.analysis.diff.findings import named
from vocabdump.analysis.diff.probe import PROBE
from vocabdump.analysis.diff.splitting import token_texts
from vocabdump.analysis.diff.stages import spelled_out
from vocabdump.analysis.special.findings import Finding, NotChecked, finding
from vocabdump.analysis.special.model import Model
from vocabdump.analysis.templates.child import Child, Stopped
from vocabdump.encoders.choose import encoder_for
from vocabdump.limits import TRANSFORMERS_MEMORY, TRANSFORMERS_SECONDS
from vocabdump.readers.rules.classes import class_around, find_class
from vocabdump.sources.names import MODEL_CONFIG, TOKENIZER_CONFIG, TOKENIZER_JSON
from vocabdump.text.display import printable

_TOKEN_TEXTS = 2000  # about this many tokens are encoded too, from all over the vocabulary
_LONGEST_EXAMPLE = 80  # characters


def class_contradicts_file(model: Model) -> Iterator[Finding]:
    pipeline = model.facts.pipeline
    if pipeline is None or os.path.basename(pipeline.file) != TOKENIZER_JSON:
        return
    names = list(map(os.path.basename, model.vocab.files))
    configs = [name for name in (TOKENIZER_CONFIG, MODEL_CONFIG) if name in names]
    if not configs:
        raise NotChecked(f"there is no {TOKENIZER_CONFIG}")
    model.need_encoder()
    if find_spec("transformers") is None:
        raise NotChecked("it needs transformers; run `pip install transformers`")

    texts = _texts(model)
    loaded = _run_transformers(model, os.path.abspath(os.path.dirname(pipeline.file)), texts)
    library = f"transformers {loaded['version']}"
    model.notes.append(f"the file was compared with {loaded['name']} of {library}")
    # The numbers that tokenizers gives to added tokens have a check of their own.
    renumbered = model.vocab.renumbered
    by_file = encoder_for(model.vocab).encode_all(texts)
    different = [
        (text, ours, theirs)
        for text, ours, theirs in zip(texts, by_file, loaded["ids"], strict=True)
        if [renumbered.get(id, id) for id in ours] != theirs
    ]
    if different:
        text, ours, theirs = min(different, key=lambda each: len(each[0]))
        if len(text) <= _LONGEST_EXAMPLE and all(id in model.vocab for id in theirs):
            by_class = named(model.vocab, theirs)
            example = f"For {spelled_out(text)}, the file gives {named(model.vocab, ours)}"
        else:
            by_class = model.names(theirs)
            example = f"For one of them, the file gives {model.names(ours)}"
        yield finding(
            "warning",
            f"{library} loads this tokenizer as {loaded['name']}, which gives other ids than the "
            f"file for {len(different):,} of {len(texts):,} texts. {example}, and the class gives "
            f"{by_class or 'nothing'}. {_cure(model)}",
            [],
            [*configs, TOKENIZER_JSON],
        )


def _texts(model: Model) -> list[str]:
    of_tokens = list(token_texts(model.vocab))
    chats = [chat.text for chat in model.chats.each()] if model.chats else []
    if model.own_chat:
        chats.append(model.own_chat.text)
    return [*PROBE, *chats, *of_tokens[:: len(of_tokens) // _TOKEN_TEXTS + 1]]


def _run_transformers(model: Model, folder: str, texts: list[str]) -> dict[str, Any]:
    try:
        with Child(TRANSFORMERS_SECONDS, TRANSFORMERS_MEMORY) as child:
            child.send(json.dumps({"folder": folder, "texts": texts}).encode())
            loaded: dict[str, Any] = child.receive()
    except Stopped as reason:
        raise NotChecked(f"transformers cannot be run ({reason})", is_stopped=True) from None
    if "error" not in loaded:
        return loaded
    library = f"transformers {loaded.get('version', '')}".strip()
    if "trust_remote_code" in loaded["error"]:
        raise NotChecked(f"{library} would need the model's own code, which is never run")
    if library.startswith("transformers 4") and model.lists_extra_tokens:
        raise NotChecked(f"{library} cannot load a list in extra_special_tokens; upgrade it")
    raise NotChecked(
        f"{library} cannot load the tokenizer ({printable(loaded['error'][:200])})",
        is_stopped=not loaded["lacks_package"],
    )


def _cure(model: Model) -> str:
    if model.facts.tokenizer_class in ("PreTrainedTokenizerFast", "TokenizersBackend"):
        return (
            f"The model_type in {MODEL_CONFIG} chooses that class. To keep the file's rules, load "
            "it with PreTrainedTokenizerFast itself."
        )
    cure = f"set tokenizer_class in {TOKENIZER_CONFIG} to PreTrainedTokenizerFast"
    known = find_class(model.facts)
    by_class = chain(*class_around(model.vocab, known)) if known else ()
    lost = [id for id in by_class if id not in chain(*(model.around or ()))]
    if not lost:
        return f"To keep the file's rules, {cure}."
    return (
        f"To keep the file's rules, first make its post-processor add {model.names(lost)}, and "
        f"then {cure}. In transformers 4, the present class adds that BOS or EOS itself, and "
        "PreTrainedTokenizerFast does not."
    )
