"""Would an engine accept B as a draft model for A, in speculative decoding?

None of the engines can be a dependency, so these are their checks, as their sources have them.
"""

from collections.abc import Iterator

from vocabdump.encoders.choose import added_around
from vocabdump.errors import NoEncoderError
from vocabdump.text.display import quote
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import ALGORITHM_NAMES, Around

# From llama.cpp's common/speculative.cpp.
_MOST_EXTRA_TOKENS = 128
_FIRST_COMPARED_ID = 5


def draft_refusals(target: Vocab, draft: Vocab) -> dict[str, str | None]:
    """Give each engine's first reason to refuse the pair, or None if it accepts it."""
    unknown = _unknown_size(target, draft)
    other_size = None if unknown else _other_size(target, draft)
    return {
        "llama.cpp": next(_llama_cpp_refusals(target, draft), unknown),
        "vllm": other_size or unknown,
        "sglang": other_size or _other_map(target, draft) or unknown,
    }


def _size(vocab: Vocab) -> int | None:
    """Return `vocab_size`. A GGUF file has a token for each row."""
    return len(vocab) if vocab.rules.is_llama_cpp else vocab.facts.embedding_rows


def _unknown_size(target: Vocab, draft: Vocab) -> str | None:
    for vocab in (target, draft):
        if _size(vocab) is None:
            return (
                f"it cannot be checked, because no config.json gives the vocab_size of {vocab.name}"
            )
    return None


def _other_size(target: Vocab, draft: Vocab) -> str | None:
    if _size(target) == _size(draft):
        return None
    return f"vocab_size is {_size(target):,} in the target, but {_size(draft):,} in the draft"


def _other_map(target: Vocab, draft: Vocab) -> str | None:
    """Compare what `get_vocab` gives: every key with its id, added tokens too."""
    ours = dict(zip(target.table.ids, target.table.keys, strict=True))
    theirs = dict(zip(draft.table.ids, draft.table.keys, strict=True))
    if ours == theirs:
        return None
    id = min(id for id, _ in ours.items() ^ theirs.items())
    return _other_key(id, ours.get(id), theirs.get(id))


def _other_key(id: int, ours: str | None, theirs: str | None) -> str:
    one, other = ("no token" if key is None else quote(key) for key in (ours, theirs))
    return f"id {id} is {one} in the target, but {other} in the draft"


def _llama_cpp_refusals(target: Vocab, draft: Vocab) -> Iterator[str]:
    """Compare the two as GGUF files. One that is not yet converted is taken as it would be."""
    are_both_gguf = target.rules.is_llama_cpp and draft.rules.is_llama_cpp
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
    is_converted = target.rules.is_llama_cpp != draft.rules.is_llama_cpp
    for id in sorted({*target.table.ids, *draft.table.ids}):
        if not _FIRST_COMPARED_ID <= id < min(sizes):
            continue
        ours, theirs = (_gguf_key(vocab, id) for vocab in (target, draft))
        if ours != theirs:
            is_in_both = id in target and id in draft
            if not (is_converted and is_in_both and target[id].bytes == draft[id].bytes):
                yield _other_key(id, ours, theirs)


def _type(vocab: Vocab, is_exact: bool) -> str:
    """Describe the type of a vocabulary. Only a GGUF file says how llama.cpp runs its BPE."""
    algorithm = vocab.rules.algorithm
    name = "SentencePiece BPE" if is_exact and algorithm == "scores" else ALGORITHM_NAMES[algorithm]
    return name if is_exact else f"{name} with {vocab.spelling} keys"


def _added(vocab: Vocab) -> tuple[list[int], list[int]]:
    """Return the BOS and the EOS that are added to a text, each in a list that may be empty."""
    try:
        before, after = added_around(vocab) or Around([], [])
    except NoEncoderError:
        before = after = []
    bos = vocab.facts.role_id("bos")
    if not before and vocab.facts.adds_bos and bos is not None:
        before = [bos]
    return before[:1], after[-1:]


def _gguf_key(vocab: Vocab, id: int) -> str:
    row = vocab.table.row_of(id)
    return f"[PAD{id}]" if row is None else vocab.table.keys[row]
