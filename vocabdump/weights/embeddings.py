"""Find the input and the output embedding among a model's tensors."""

from contextlib import ExitStack
from typing import NamedTuple

import numpy

from vocabdump.errors import VocabdumpError
from vocabdump.readers.validation import refuse_stand_ins
from vocabdump.sources.file import File
from vocabdump.vocab import Vocab
from vocabdump.weights.files import WeightFiles, never_opened, weight_files
from vocabdump.weights.headers import INPUT, OUTPUT, is_embedding
from vocabdump.weights.tensor import Matrix, Tensor, gguf_tensors, safetensors_tensors

_SAMPLES = 8  # rows, by which a head is recognised as a copy


class Embeddings(NamedTuple):
    input: Matrix
    output: Matrix | None  # the input itself if they are tied, and None if no head can be read
    tied: bool | None  # None: not known
    why_no_output: str | None = None


def find_embeddings(vocab: Vocab, source: str | None, stack: ExitStack) -> Embeddings:
    """Open a model's embeddings. The files stay open as long as `stack`."""
    found = weight_files(vocab, source, is_embedding)
    # The shortest name comes first: `shared.weight` before a decoder's copy of it.
    tensors = [
        tensor for file in found.files for tensor in _tensors(file) if len(tensor.shape) == 2
    ]
    tensors.sort(key=lambda tensor: len(tensor.name))
    where = found.files[0].path if found.files else source or vocab.name
    inputs = Matrix(_input_tensor(vocab, tensors, where, found.gap), stack)

    head = _head_tensor(vocab, tensors, inputs)
    if head is None:
        return _without_head(inputs, tensors, found)
    try:
        outputs = _open_head(vocab, head, stack)
    except VocabdumpError as error:
        if found.says_tied:
            return Embeddings(inputs, inputs, tied=True)
        return Embeddings(inputs, None, found.says_tied, error.detail)
    if _is_a_copy(inputs, outputs, _needed_rows(vocab)):
        return Embeddings(inputs, inputs, tied=True)
    return Embeddings(inputs, outputs, tied=False)


def _tensors(file: File) -> list[Tensor]:
    with file.open() as stream:
        head = stream.read(9)
    if head.startswith(b"GGUF"):
        return gguf_tensors(file)
    if head[8:] != b"{" and not file.is_remote:
        if head.startswith((b"PK\x03\x04", b"\x80\x02", b"\x80\x04", b"\x80\x05")):
            raise never_opened(file.path)
        refuse_stand_ins(file)
        raise file.error("it is neither safetensors nor GGUF", "give the model's weights")
    return safetensors_tensors(file)


def _needed_rows(vocab: Vocab) -> int:
    return max(vocab.ordinary.ids, default=0) + 1


def _input_tensor(vocab: Vocab, tensors: list[Tensor], where: str, gap: str | None) -> Tensor:
    """Choose the input embedding: it has a known name, and about one row for each id."""
    named = [tensor for tensor in tensors if INPUT.fullmatch(tensor.name)]
    if not named:
        problem = "it contains no token embedding" + (f" ({gap})" if gap else "")
        raise VocabdumpError(problem, "give the weights of the whole model", subject=where)
    ids = vocab.table.ids[-1] + 1
    fitting = range(_needed_rows(vocab), ids + max(256, ids // 6) + 1)
    for tensor in named:
        if tensor.shape[0] in fitting:
            return tensor
    largest = max(named, key=lambda tensor: tensor.shape[0])
    largest.encoding()  # packed integers have another shape too, and are then the cause to give
    raise largest.file.error(
        f"{largest.name} has {largest.shape[0]:,} rows, which does not fit the {ids:,} ids of "
        f"{vocab.name}",
        "give that model's own weights",
    )


def _head_tensor(vocab: Vocab, tensors: list[Tensor], inputs: Matrix) -> Tensor | None:
    """Choose the head. Layers have such names too, so its size must fit, at least when packed."""
    rows = range(_needed_rows(vocab), 2 * vocab.table.ids[-1] + 258)
    for tensor in tensors:
        is_flattened = tensor.shape[1] == 1 and tensor.shape[0] * 8 >= inputs.rows * inputs.width
        has_rows = tensor.shape[0] in rows or tensor.shape[1] in rows
        if OUTPUT.fullmatch(tensor.name) and (has_rows or is_flattened):
            return tensor
    return None


def _open_head(vocab: Vocab, head: Tensor, stack: ExitStack) -> Matrix:
    outputs = Matrix(head, stack)
    if outputs.rows < _needed_rows(vocab) or outputs.width == 1:
        raise head.file.error(f"{head.name} does not have one row for each id")
    return outputs


def _without_head(inputs: Matrix, tensors: list[Tensor], found: WeightFiles) -> Embeddings:
    """Decide whether weights with no known head are tied. Many configs do not say."""
    if found.says_tied:
        return Embeddings(inputs, inputs, tied=True)
    suspects = [
        tensor.name
        for tensor in tensors
        if sorted(tensor.shape) == sorted([inputs.rows, inputs.width])
        and not INPUT.fullmatch(tensor.name)
    ]
    if suspects:
        reason = f"{suspects[0]} may be the head, but that name is not known"
    elif found.gap:
        reason = found.gap
    elif found.says_tied is False:
        reason = "no tensor has the name of a head"
    else:
        return Embeddings(inputs, inputs, tied=True)
    return Embeddings(inputs, None, found.says_tied, reason)


def _is_a_copy(inputs: Matrix, outputs: Matrix, needed_rows: int) -> bool:
    """Compare a few rows. In a GGUF file, a copy may be quantized in another way."""
    if outputs.width != inputs.width:
        return False
    rows = range(0, needed_rows, needed_rows // _SAMPLES + 1)
    ours = inputs.take(rows)
    theirs = outputs.take(rows)
    return bool(numpy.linalg.norm(ours - theirs) <= 0.15 * numpy.linalg.norm(ours))
