"""Run every command at one and at ten times each of its inputs, and on odd vocabularies.

It exits with 1 if ten times the input takes over twelve times the time or the memory.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from measure import VOCABDUMP, Command, print_table, side_by_side

LIMIT = 12
# At one times the input: tokens, characters, ids and words. Real models have 30,000 to 262,000.
VOCABULARY, TEXT, PASTE, WORDS = 30_000, 50_000, 50_000, 10_000
SHAPES = ("plain", "one token of 1 MB", "100,000 added tokens", "an id of 4 billion")
TEMPLATE = Path(__file__).parent.parent / "samples" / "tiny" / "chat_template.jinja"
# The last alphabet has no tokens, so its characters are spelled in bytes.
ALPHABETS = [
    "abcdefghijklmnopqrstuvwxyz",
    "абвгдежзиклмнопрст",
    "".join(map(chr, range(0x1200, 0x1248))),
]
BYTE_LEVEL = {
    "type": "ByteLevel",
    "add_prefix_space": False,
    "trim_offsets": False,
    "use_regex": True,
}

# Each line is a command. The input that grows is named first, and has the number {n} in its name.
JOBS = {
    "vocabulary": [
        "dump model{n}",
        "search model{n} a",
        "search model{n} --words words1 --vs other{n}",
        "audit model{n}",
        "decode model{n} < ids1",
        "encode model{n} --file text1",
        "explain model{n} 300",
        "special model{n} --probe",
        "diff model{n} other{n}",
        "diff model{n} other{n} --draft",
        "diff small model{n} --list only-b",
        "count model{n} text1",
        "count model{n} text1 --list unused",
        "ban model{n} --script Cyrillic",
        "view model{n} -o page.html",
    ],
    "text": [
        "encode model1 --file text{n}",
        "encode model1 --file text{n} --vs other1",
        "count model1 text{n}",
        "count model1 text{n} --list split-words",
        "count model1 chats{n} --field messages --chat",
        "special model1 --messages chat{n}",
        "diff model1 other1 --text text{n}",
        "diff model1 other1 --text text{n} --list longer",
        "ungarble --reverse < text{n}",
    ],
    "paste": [
        "decode model1 < ids{n}",
        "decode model1 < keys{n}",
        "ungarble < keys{n}",
        "ungarble < garbled{n}",
        "ungarble < misread{n}",
    ],
    "word list": [
        "search model1 --words words{n}",
        "search model1 --words records{n} --field word",
    ],
}


def word(rng: random.Random, alphabets: list[str]) -> str:
    return "".join(rng.choices(rng.choice(alphabets), k=rng.randint(3, 7)))


def write_model(folder: Path, size: int, shape: str = "plain", shuffle: bool = False) -> None:
    """Make a byte-level BPE model in which each token is an earlier one and one more byte."""
    from vocabdump import bytes_to_key

    rng = random.Random(0)
    tokens = dict.fromkeys(bytes([byte]) for byte in range(256))
    while len(tokens) < size:
        data = (" " * rng.randrange(2) + word(rng, ALPHABETS[:2])).encode()
        tokens.update(dict.fromkeys(data[:stop] for stop in range(2, len(data) + 1)))
    keys = list(map(bytes_to_key, tokens))[:size]
    merges = [[key[:-1], key[-1]] for key in keys[256:]]
    if shuffle:
        rng.shuffle(keys)
    vocab = {key: id for id, key in enumerate(keys)}
    if shape == "one token of 1 MB":
        vocab[bytes_to_key("a你\n".encode() * 200_000)] = size + 2
    if shape == "an id of 4 billion":
        vocab["FAR"] = 4_000_000_000
    added = ["<|im_start|>", "<|im_end|>"]
    if shape == "100,000 added tokens":
        added += [f"<|extra_{number}|>" for number in range(100_000)]
    flags = dict.fromkeys(["lstrip", "rstrip", "normalized", "single_word"], False)
    document = {
        "added_tokens": [
            {"id": id, "content": content, "special": True, **flags}
            for id, content in enumerate(added, size)
        ],
        "pre_tokenizer": BYTE_LEVEL,
        "decoder": BYTE_LEVEL,
        "model": {"type": "BPE", "vocab": vocab, "merges": merges},
    }
    folder.mkdir()
    (folder / "tokenizer.json").write_text(json.dumps(document, ensure_ascii=False), "utf-8")
    shutil.copy(TEMPLATE, folder)


def inputs(times: int, shrink: int) -> dict[str, str]:
    from vocabdump import bytes_to_key

    rng = random.Random(times)
    lines = [
        " ".join(word(rng, ALPHABETS) for _ in range(8))
        for _ in range(TEXT * times // shrink // 48)
    ]
    text = "\n".join(lines)
    words = [word(rng, ALPHABETS) for _ in range(WORDS * times // shrink)]
    turns = [
        {"role": ("user", "assistant")[n % 2], "content": line} for n, line in enumerate(lines)
    ]
    chats = [{"messages": turns[start : start + 2]} for start in range(0, len(turns), 2)]
    single_bytes = text.encode()[: PASTE * times // shrink]
    return {
        "text": text,
        "chat": json.dumps(turns),
        "chats": "\n".join(map(json.dumps, chats)),
        "ids": str(list(single_bytes)),
        "keys": json.dumps(list(bytes_to_key(single_bytes))),
        "garbled": " ".join(bytes_to_key(each.encode()) for each in text.split()),
        "misread": text.encode().decode("latin-1"),
        "words": "\n".join(words),
        "records": "\n".join(json.dumps({"word": each}) for each in words),
    }


def generate(folder: Path, shrink: int) -> None:
    for times in (1, 10):
        write_model(folder / f"model{times}", VOCABULARY * times // shrink)
        write_model(folder / f"other{times}", VOCABULARY * times // shrink, shuffle=True)
        for name, content in inputs(times, shrink).items():
            (folder / f"{name}{times}").write_text(content, encoding="utf-8")
    write_model(folder / "small", 1_000)
    for shape in SHAPES:
        write_model(folder / shape, VOCABULARY // shrink, shape)


def growth(rounds: int) -> bool:
    """Print how each command grows, and tell whether all stay within the limit."""
    all_ratios = []

    def row(grows: str, line: str, form: str) -> list[str]:
        start, redirect, file = line.partition(" <")
        typed = f"{start} {form}{redirect}{file}"
        pair: dict[str, Command] = {n: [VOCABDUMP, *typed.format(n=n).split()] for n in ("1", "10")}
        one, ten = map(min, side_by_side(pair, rounds).values())
        ratios = [large / small for small, large in zip(one, ten, strict=True)]
        all_ratios.extend(ratios)
        return [grows, typed, f"{ten.seconds:.2f}", *(f"{each:.1f}" for each in ratios)]

    rows = (
        row(grows, line, form)
        for grows, lines in JOBS.items()
        for line in lines
        for form in ([""] if line.startswith(("ban", "view")) else ["-f table", "-f json"])
    )
    print_table(["input", "command", "s at 10 times", "time ×", "memory ×"], rows)
    return max(all_ratios) <= LIMIT


def odd_shapes(rounds: int) -> None:
    jobs = ["dump -f json", "search a --limit 10", "audit --quick", "diff plain --quick"]
    rows = []
    for shape in SHAPES:
        commands: dict[str, Command] = {
            job: [VOCABDUMP, job.split()[0], shape, *job.split()[1:]] for job in jobs
        }
        costs = map(min, side_by_side(commands, rounds).values())
        rows.append([shape, *("{:.2f} s, {:.0f} MB".format(*cost) for cost in costs)])
    print_table(["vocabulary", *jobs], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--shrink", type=int, default=1, help="divide the inputs by this")
    parser.add_argument("--generate", type=Path, metavar="FOLDER", help="only write the inputs")
    options = parser.parse_args()
    if options.generate:
        options.generate.mkdir(exist_ok=True)
        generate(options.generate, options.shrink)
        return
    with tempfile.TemporaryDirectory() as temporary:
        # In a process of its own, because a child's peak memory starts at its parent's.
        subprocess.run([sys.executable, *sys.argv, "--generate", temporary], check=True)
        with chdir(temporary):
            is_linear = growth(options.rounds)
            odd_shapes(options.rounds)
    sys.exit(0 if is_linear else f"a command grew more than {LIMIT} times")


if __name__ == "__main__":
    main()
