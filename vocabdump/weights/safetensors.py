"""The header of a safetensors file: eight bytes of length, then JSON."""

import math
from functools import partial
from typing import Annotated

import msgspec

from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.weights.tensor import FLOATS, Encoding, Tensor

_LONGEST_HEADER = 100_000_000  # the format's own limit
_Size = Annotated[int, msgspec.Meta(ge=0)]


class _Entry(msgspec.Struct):
    dtype: str
    shape: list[_Size]
    data_offsets: tuple[_Size, _Size]


def tensors(file: File) -> list[Tensor]:
    with file.open() as stream:
        length = int.from_bytes(stream.read(8), "little")
        size = stream.seek(0, 2)
        if not 2 <= length <= min(size - 8, _LONGEST_HEADER):
            raise file.damaged(
                f"its safetensors header claims {length:,} bytes, and the file has {size:,}"
            )
        stream.seek(8)
        header = stream.read(length)
    try:
        raw = msgspec.json.decode(header, type=dict[str, msgspec.Raw])
        entries = {
            name: msgspec.json.decode(entry, type=_Entry)
            for name, entry in raw.items()
            if name != "__metadata__"
        }
    except (ValueError, RecursionError) as error:
        raise file.damaged(f"its safetensors header is not valid ({error})") from None
    end = 8 + length + max((entry.data_offsets[1] for entry in entries.values()), default=0)
    if end > size:
        raise file.damaged(f"its tensors end at byte {end:,}, but the file has {size:,}")
    return [
        Tensor(
            file,
            name,
            entry.shape,
            8 + length + entry.data_offsets[0],
            partial(_encoding, file, name, entry),
        )
        for name, entry in entries.items()
    ]


def _encoding(file: File, name: str, entry: _Entry) -> Encoding:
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
