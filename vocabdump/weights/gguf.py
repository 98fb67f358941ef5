"""The tensors of a GGUF file. The gguf package undoes quantization."""

from functools import partial

import numpy

from vocabdump.readers.formats.gguf_metadata import TensorInfo, read_tensor_infos
from vocabdump.sources.file import File
from vocabdump.weights.tensor import FLOATS, Encoding, Floats, Tensor

_FLOAT_TYPES = {0: "F32", 1: "F16", 30: "BF16"}


def tensors(file: File) -> list[Tensor]:
    infos = read_tensor_infos(file)
    with file.open() as stream:
        size = stream.seek(0, 2)
    if (last := max((info.start for info in infos), default=0)) >= size:
        raise file.damaged(f"a tensor starts at byte {last:,}, but the file has {size:,}")
    return [
        Tensor(file, info.name, info.shape, info.start, partial(_encoding, file, info))
        for info in infos
    ]


def _encoding(file: File, info: TensorInfo) -> Encoding:
    if info.type in _FLOAT_TYPES:
        return FLOATS[_FLOAT_TYPES[info.type]]
    try:
        import gguf
    except ImportError:
        raise file.error(
            f"{info.name} is quantized, and reading that needs the gguf package",
            "install the extra, vocabdump[gguf], or run `pip install gguf`",
        ) from None

    def decode(data: bytes) -> Floats:
        return gguf.dequantize(numpy.frombuffer(data, numpy.uint8).reshape(-1, size), kind)

    try:
        kind = gguf.GGMLQuantizationType(info.type)
        values, size = gguf.GGML_QUANT_SIZES[kind]
        decode(bytes(size))
    except (ValueError, KeyError, NotImplementedError):
        raise file.error(
            f"the gguf package cannot read the type of {info.name} ({info.type})",
            "upgrade it, or give another file",
        ) from None
    return Encoding(values, size, decode)
