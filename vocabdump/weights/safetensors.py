"""The tensors of a safetensors file."""

import math
from functools import partial

from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.weights.headers import Entry, safetensors_header
from vocabdump.weights.tensor import FLOATS, Encoding, Tensor


def tensors(file: File) -> list[Tensor]:
    entries, start = safetensors_header(file)
    with file.open() as stream:
        size = stream.seek(0, 2)
    end = start + max((entry.data_offsets[1] for entry in entries.values()), default=0)
    if end > size:
        raise file.damaged(f"its tensors end at byte {end:,}, but the file has {size:,}")
    return [
        Tensor(
            file,
            name,
            entry.shape,
            start + entry.data_offsets[0],
            partial(_encoding, file, name, entry),
        )
        for name, entry in entries.items()
    ]


def _encoding(file: File, name: str, entry: Entry) -> Encoding:
    if entry.dtype not in FLOATS:
        kind = (
            "packed integers"
            if entry.dtype[:1] in ("I", "U")
            else "numbers of a type that is not read"
        )
        raise file.error(
            f"{name} contains {kind} ({quote(entry.dtype, 12)})",
            "give weights in F32, F16 or BF16, or as GGUF",
        )
    first, stop = entry.data_offsets
    if stop - first != math.prod(entry.shape) * FLOATS[entry.dtype].size:
        raise file.damaged(f"the size of {name} does not match its shape")
    return FLOATS[entry.dtype]
