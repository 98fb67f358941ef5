"""Write tiny.safetensors: a made-up embedding for samples/tiny, with three untrained tokens."""

from pathlib import Path

import numpy
from safetensors.numpy import save_file

import vocabdump

HERE = Path(__file__).parent
UNTRAINED = (" assistant", "10", "天气很")

vocab = vocabdump.load(HERE / "tiny")
rng = numpy.random.default_rng(0)
rows = rng.normal(size=(512, 16))
unused = [
    0xC0,
    0xC1,
    *range(0xF5, 0x100),
    *(token.id for token in vocab if token.text in UNTRAINED),
    *range(465, 512),
]
rows[unused] = rng.normal(size=16) + 0.1 * rng.normal(size=(len(unused), 16))
save_file({"model.embed_tokens.weight": rows.astype(numpy.float16)}, HERE / "tiny.safetensors")
