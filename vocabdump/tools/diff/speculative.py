"""Would an engine accept B as a draft model for A, in speculative decoding?

None of the engines can be a dependency, so these are their checks, as their sources have them.
"""

from collections.abc import Callable, Iterator

from vocabdump.text.display import quote
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.rules import ALGORITHM_NAMES, Around
from vocabdump.tokenizer.run import added_around
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import Json

# The versions whose sources were read.
ENGINES = {"llama.cpp": "llama.cpp f5e6915", "vllm": "vLLM 0.36", "sglang": "SGLang 1.0.1"}
UNKNOWN = "unknown, because "  # how an answer starts that is no refusal

# From llama.cpp's common/speculative.cpp.
_MOST_EXTRA_TOKENS = 128
_FIRST_COMPARED_ID = 5


def draft_refusals(target: Vocab, draft: Vocab, unread: list[str]) -> dict[str, str | None]:
    """Give each engine's first reason to refuse the pair, or None if it accepts it."""
    if unread:
        return dict.fromkeys(ENGINES, UNKNOWN + unread[0])
    return {
        "llama.cpp": next(_llama_cpp_refusals(target, draft), _unknown_size(target, draft)),
        "vllm": _other_size(target, draft, _unpadded_size),
        "sglang": _other_size(target, draft, _size),
    }


def _size(vocab: Vocab) -> int | None:
    """Return `vocab_size`. A GGUF file has a token for each row."""
    return len(vocab) if rules_of(vocab).is_llama_cpp else vocab.facts.embedding_rows


def _unpadded_size(vocab: Vocab) -> int | None:
    return vocab.facts.settings.get("unpadded_vocab_size") or _size(vocab)


def _unknown_size(target: Vocab, draft: Vocab) -> str | None:
    for vocab in (target, draft):
        if _size(vocab) is None:
            return f"{UNKNOWN}no config.json gives the vocab_size of {vocab.name}"
    return None


def _other_size(target: Vocab, draft: Vocab, size_of: Callable[[Vocab], int | None]) -> str | None:
    ours = size_of(target)
    theirs = size_of(draft)
    if ours is None or theirs is None:
        return _unknown_size(target, draft)
    is_padded = (ours, theirs) == (_size(target), _size(draft))
    name = "vocab_size" if is_padded else "the size without padding (unpadded_vocab_size)"
    return (
        None if ours == theirs else f"{name} is {ours:,} in the target, but {theirs:,} in the draft"
    )


def _llama_cpp_refusals(target: Vocab, draft: Vocab) -> Iterator[str]:
    """Compare the two as GGUF files. One that is not yet converted is taken as it would be."""
    are_both_gguf = rules_of(target).is_llama_cpp and rules_of(draft).is_llama_cpp
    ours, theirs = (_type(vocab, are_both_gguf) for vocab in (target, draft))
    if ours != theirs:
        yield f"the target's vocabulary is {ours}, but the draft's is {theirs}"
    for name, one, other in zip(("BOS", "EOS"), _added(target), _added(draft), strict=True):
        if one != other:
            first, second = (
                f"the {name} {ids[0]}" if ids else f"no {name}" for ids in (one, other)
            )
            yield f"the target adds {first}, but the draft adds {second}"
    sizes = [_size(vocab) or vocab.table.ids[-1] + 1 for vocab in (target, draft)]
    if abs(sizes[0] - sizes[1]) > _MOST_EXTRA_TOKENS and not _unknown_size(target, draft):
        yield (
            f"the target has {sizes[0]:,} tokens and the draft {sizes[1]:,}, with placeholders; "
            f"they may differ by at most {_MOST_EXTRA_TOKENS}"
        )
    # A converter rewrites some keys, so there only their bytes can be compared.
    is_converted = rules_of(target).is_llama_cpp != rules_of(draft).is_llama_cpp
    for id in sorted({*target.table.ids, *draft.table.ids}):
        if not _FIRST_COMPARED_ID <= id < min(sizes):
            continue
        ours, theirs = (_gguf_key(vocab, id) for vocab in (target, draft))
        if ours != theirs:
            is_in_both = id in target and id in draft
            if not (is_converted and is_in_both and target[id].bytes == draft[id].bytes):
                yield f"id {id} is {quote(ours)} in the target, but {quote(theirs)} in the draft"


def _type(vocab: Vocab, is_exact: bool) -> str:
    """Describe the type of a vocabulary. Only a GGUF file says how llama.cpp runs its BPE."""
    algorithm = rules_of(vocab).algorithm
    name = "SentencePiece BPE" if is_exact and algorithm == "scores" else ALGORITHM_NAMES[algorithm]
    return name if is_exact else f"{name} with {vocab.spelling} keys"


def _added(vocab: Vocab) -> Around:
    """Return the BOS and the EOS that llama.cpp adds to a text, each in a list that may be empty.

    Its converter follows the post-processor, then the config. What both leave open is decided by
    the vocabulary's type.
    """
    if rules_of(vocab).is_llama_cpp:
        return added_around(vocab) or Around([], [])
    facts = vocab.facts
    ids = {"bos": facts.role_id("bos"), "eos": facts.role_id("eos")}
    if ids["bos"] is None:
        ids["bos"] = facts.role_id("cls")
    adds: dict[str, bool] = {}
    steps = facts.pipeline.steps("post_processor") if facts.pipeline else []
    for step in steps:
        if step.get("type") == "ByteLevel":
            adds = {"bos": False, "eos": False} | adds
        elif step.get("type") == "RobertaProcessing":
            adds = {"bos": True, "eos": True}
        for name, id in _ends_of_template(vocab, step):
            # A first token must be the BOS. A last one becomes the EOS.
            adds[name] = name == "eos" or ids[name] in (None, id)
            ids[name] = id
    adds = _adds_by_config(vocab) | adds
    return Around(*([id] if adds[name] and id is not None else [] for name, id in ids.items()))


def _adds_by_config(vocab: Vocab) -> dict[str, bool]:
    """Tell whether a BOS and an EOS are added: as the config says, or else by the type."""
    is_unigram = rules_of(vocab).algorithm == "unigram"
    defaults = {"bos": vocab.spelling != "byte-level" and not is_unigram, "eos": is_unigram}
    stated = {"bos": vocab.facts.adds_bos, "eos": vocab.facts.settings.get("add_eos_token")}
    return defaults | {name: value for name, value in stated.items() if isinstance(value, bool)}


def _ends_of_template(vocab: Vocab, step: Json) -> Iterator[tuple[str, int | None]]:
    """List the special tokens that a TemplateProcessing step has in its first and last place."""
    single = step.get("single")
    if isinstance(single, list) and len(single) > 1:
        for name, item in (("bos", single[0]), ("eos", single[-1])):
            match item:
                case {"SpecialToken": {"id": str(key)}}:
                    yield name, vocab.id_of_key(key)


def _gguf_key(vocab: Vocab, id: int) -> str:
    row = vocab.table.row_of(id)
    return f"[PAD{id}]" if row is None else vocab.table.keys[row]
