"""Find the input and the output embedding among a model's tensors."""

import re
from contextlib import ExitStack
from functools import cached_property

import numpy

from vocabdump.errors import VocabdumpError
from vocabdump.readers.checks import refuse_stand_ins
from vocabdump.sources.file import File
from vocabdump.vocab import Vocab
from vocabdump.weights import gguf, safetensors
from vocabdump.weights.files import never_opened, weight_files
from vocabdump.weights.tensor import Matrix, Tensor

_NAME = r"(?:.*\.)?(?:{})\.q?weight(?:_packed)?"
_INPUT = re.compile(
    _NAME.format(
        "wte|embed_tokens|embed_in|word_embeddings|shared|tok_embeddings|token_embd|embeddings?"
    )
)
_OUTPUT = re.compile(
    _NAME.format(
        r"lm_head(?:\.linear|\.decoder)?|predictions\.decoder|embed_out|output|output_layer|head|ff_out|proj_out"
    )
)
_SAMPLES = 8


def _tensors(file: File) -> list[Tensor]:
    with file.open() as stream:
        head = stream.read(9)
    if head.startswith(b"GGUF"):
        return gguf.tensors(file)
    if head[8:] != b"{" and not file.is_remote:
        if head.startswith((b"PK\x03\x04", b"\x80\x02", b"\x80\x04", b"\x80\x05")):
            raise never_opened(file.path)
        refuse_stand_ins(file)
        raise file.error("it is neither safetensors nor GGUF", "give the model's weights")
    return safetensors.tensors(file)


class Embeddings:
    def __init__(self, vocab: Vocab, source: str | None, stack: ExitStack) -> None:
        files = weight_files(
            vocab, source, lambda name: _INPUT.fullmatch(name) or _OUTPUT.fullmatch(name)
        )
        # The shortest name first: `shared.weight` before a decoder's copy, a language model's before a part's.
        tensors = sorted(
            (tensor for file in files for tensor in _tensors(file)),
            key=lambda tensor: len(tensor.name),
        )
        inputs = [
            tensor for tensor in tensors if _INPUT.fullmatch(tensor.name) and len(tensor.shape) == 2
        ]
        if not inputs:
            where = files[0].path if files else source or vocab.name
            raise VocabdumpError(
                "it holds no token embedding", "give the weights of the whole model", subject=where
            )
        least = max(vocab.ordinary.ids, default=0) + 1
        ids = vocab.table.ids[-1] + 1
        fitting = [
            tensor for tensor in inputs if least <= tensor.shape[0] <= ids + max(256, ids // 6)
        ]
        if not fitting:
            largest = max(inputs, key=lambda tensor: tensor.shape[0])
            largest.encoding()  # packed integers have another shape too
            raise largest.file.error(
                f"{largest.name} has {largest.shape[0]:,} rows, which does not fit the {ids:,} "
                f"ids of {vocab.name}",
                "give that model's own weights",
            )
        self.input = Matrix(fitting[0], stack)
        outputs = (
            tensor
            for tensor in tensors
            if _OUTPUT.fullmatch(tensor.name) and len(tensor.shape) == 2
        )
        self._output = next(
            (tensor for tensor in outputs if least <= max(tensor.shape) <= 2 * ids + 256), None
        )
        self._least, self._stack = least, stack

    @cached_property
    def output(self) -> Matrix:
        """The input embedding itself, if the two are tied. A stored head may be a mere copy."""
        if self._output is None:
            return self.input
        output = Matrix(self._output, self._stack)
        if output.rows < self._least:
            raise output.file.error(
                f"{output.name} has only {output.rows:,} rows", "give that model's own weights"
            )
        rows = range(0, self._least, self._least // _SAMPLES + 1)
        if output.width != self.input.width:
            return output
        ours, theirs = self.input.take(rows), output.take(rows)
        # a copy in a GGUF file may be quantized in another way
        return (
            self.input
            if numpy.linalg.norm(ours - theirs) <= 0.15 * numpy.linalg.norm(ours)
            else output
        )
