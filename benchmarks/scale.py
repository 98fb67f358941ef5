"""Measure the cost per token from 250,000 to 2.5 million tokens, and that of odd vocabularies."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import VOCABDUMP, Command, print_table, side_by_side

SIZES = {"small": 250_000, "large": 2_500_000}
SHAPES = ("plain", "one token of 1 MB", "100,000 added tokens", "an id of 4 billion")


def write(path: Path, size: int, shape: str = "plain", shuffle: bool = False) -> None:
    """Make a byte-level tokenizer.json of random words in three scripts, 1% of them fragments."""
    from vocabdump import bytes_to_key

    rng = random.Random(0)
    letters = ["abcdefghijklmnopqrstuvwxyz"] * 4 + [
        "абвгдежзиклмнопрст",
        "".join(map(chr, range(0x4E00, 0x6000))),
    ]
    tokens = dict.fromkeys(bytes([byte]) for byte in range(256))
    while len(tokens) < size:
        word = (
            " " * rng.randrange(2) + "".join(rng.choices(rng.choice(letters), k=rng.randint(4, 7)))
        ).encode()
        tokens[word[:-1] if rng.random() < 0.01 else word] = None
    keys = list(map(bytes_to_key, tokens))
    if shuffle:
        rng.shuffle(keys)
    vocab = {key: id for id, key in enumerate(keys)}
    if shape == "one token of 1 MB":
        vocab[bytes_to_key("a你\n".encode() * 200_000)] = size
    if shape == "an id of 4 billion":
        vocab["FAR"] = 4_000_000_000
    added = range(size, size + 100_000) if shape == "100,000 added tokens" else []
    document = {
        "added_tokens": [{"id": id, "content": f"<|extra_{id}|>", "special": True} for id in added],
        "decoder": {"type": "ByteLevel"},
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
    }
    path.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")


def generate(folder: Path) -> None:
    for name, size in SIZES.items():
        write(folder / f"{name}.json", size)
        write(folder / f"{name}-shuffled.json", size, shuffle=True)
    for shape in SHAPES:
        write(folder / f"{shape}.json", 50_000, shape)


def commands(folder: Path, name: str, other: str) -> dict[str, Command]:
    source = folder / f"{name}.json"
    return {
        "dump": [VOCABDUMP, "dump", source, "-o", folder / "out.json"],
        "search": [VOCABDUMP, "search", source, "a", "--limit", "10"],
        "audit --quick": [VOCABDUMP, "audit", source, "--quick"],
        "diff --quick": [VOCABDUMP, "diff", source, folder / f"{other}.json", "--quick"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--generate", type=Path, metavar="FOLDER", help="only write the vocabularies"
    )
    options = parser.parse_args()
    if options.generate:
        generate(options.generate)
        return
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        # In a process of its own, because a child's peak memory starts at its parent's.
        subprocess.run([sys.executable, __file__, "--generate", folder], check=True)
        sets = {name: commands(folder, name, f"{name}-shuffled") for name in SIZES}
        sets |= {shape: commands(folder, shape, "plain") for shape in SHAPES}
        runs = side_by_side(
            {f"{name}/{job}": run for name in sets for job, run in sets[name].items()},
            options.rounds,
        )
    costs = {name: min(each) for name, each in runs.items()}

    def cell(name: str, job: str) -> str:
        return "{:.2f} s, {:.0f} MB".format(*costs[f"{name}/{job}"])

    def growth(job: str) -> list[str]:
        pairs = zip(costs[f"small/{job}"], costs[f"large/{job}"], strict=True)
        return [
            f"{large / SIZES['large'] / (small / SIZES['small']):.2f}" for small, large in pairs
        ]

    jobs = list(sets["small"])
    print_table(
        [
            "command",
            *(f"{size:,} tokens" for size in SIZES.values()),
            "time per token ×",
            "memory per token ×",
        ],
        ([job, cell("small", job), cell("large", job), *growth(job)] for job in jobs),
    )
    print_table(
        ["50,000 tokens, and", *jobs],
        ([shape, *(cell(shape, job) for job in jobs)] for shape in SHAPES),
    )


if __name__ == "__main__":
    main()
