"""What `audit --weights` adds to an audit, and what it costs on the embedding of an 8B model."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import VOCABDUMP, Command, print_table, side_by_side

RIVALS = Path(__file__).with_name("rivals.py")
WIDTH = 4096


def generate(path: Path, source: str) -> None:
    """Write random rows in bf16. The untrained ones are alike, or there would be no ranking."""
    import numpy

    import vocabdump

    vocab = vocabdump.load(source)
    size = -(-len(vocab) // 256) * 256
    untrained = [token.id for token in vocab if token.length == 1 and token.utf8 == "invalid"]

    entry = {"dtype": "BF16", "shape": [size, WIDTH], "data_offsets": [0, 2 * size * WIDTH]}
    header = json.dumps({"model.embed_tokens.weight": entry}).encode()
    rng = numpy.random.default_rng(0)
    with path.open("wb") as out:
        out.write(len(header).to_bytes(8, "little") + header)
        for start in range(0, size, 256):
            rows = rng.standard_normal((256, WIDTH), numpy.float32)
            if start == 0:
                rows[untrained] = rows[untrained[0]]
            out.write((rows.view(numpy.uint32) >> 16).astype("<u2"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder with a tokenizer and its weights")
    parser.add_argument("large", help="a byte-level vocabulary, for which a matrix is made")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--generate", type=Path, metavar="FILE", help="only write the large matrix")
    options = parser.parse_args()
    if options.generate:
        generate(options.generate, options.large)
        return
    with tempfile.TemporaryDirectory() as temporary:
        large = Path(temporary, "model.safetensors")
        # In a process of its own, because a child's peak memory starts at its parent's.
        subprocess.run([sys.executable, *sys.argv, "--generate", large], check=True)
        commands: dict[str, Command] = {
            "audit": [VOCABDUMP, "audit", options.model],
            "audit --weights": [VOCABDUMP, "audit", options.model, "--weights"],
            "large: numpy's row norms": [sys.executable, RIVALS, "row_norms", large],
            "large: audit --weights": [VOCABDUMP, "audit", options.large, "--weights-from", large],
            "large: --list": [
                VOCABDUMP,
                "audit",
                options.large,
                "--weights-from",
                large,
                "--list",
                "under-trained",
            ],
        }
        best = {name: min(costs) for name, costs in side_by_side(commands, options.rounds).items()}
    print_table(
        ["fastest run", "s", "MB"],
        ([name, f"{s:.2f}", f"{mb:.0f}"] for name, (s, mb) in best.items()),
    )


if __name__ == "__main__":
    main()
