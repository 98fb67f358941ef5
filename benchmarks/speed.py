"""Time vocabdump and the usual scripts on real vocabularies. See docs/benchmark.md."""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from measure import VOCABDUMP, Command, print_table, side_by_side

RIVALS = Path(__file__).with_name("rivals.py")
SENTENCE = "你好, this is one sentence."
ENCODE_LOOP = """
import sys, vocabdump
vocab = vocabdump.load(sys.argv[1])
for number in range(10_000):
    vocabdump.encode(vocab, f"This is sentence {number}.")
"""
Comparison = tuple[str, str]


def report(
    title: str, commands: dict[str, Command], comparisons: list[Comparison], rounds: int
) -> None:
    runs = side_by_side(commands, rounds)
    best = {name: min(costs) for name, costs in runs.items()}

    def ratios(a: str, b: str) -> list[str]:
        typical = median(x.seconds / y.seconds for x, y in zip(runs[a], runs[b], strict=True))
        return [f"{a} ÷ {b}", f"{best[a].seconds / best[b].seconds:.2f}", f"{typical:.2f}"]

    print(f"### {title}\n")
    print_table(
        ["fastest run", "s", "MB"],
        ([name, f"{s:.3f}", f"{mb:.0f}"] for name, (s, mb) in best.items()),
    )
    print_table(
        ["time", "of the fastest runs", "median of the rounds"],
        (ratios(a, b) for a, b in comparisons),
    )


def model(folder: Path, old_python: str, out: Path, rounds: int) -> None:
    file = folder / "tokenizer.json"
    old_vocabdump = Path(old_python).with_name("vocabdump")
    commands: dict[str, Command] = {
        "floor": [sys.executable, RIVALS, "floor", file],
        "transformers script": [old_python, RIVALS, "transformers_loop", folder],
        "tokenizers 0.x loop": [old_python, RIVALS, "tokenizers_loop", file],
        "tokenizers 1.x loop": [sys.executable, RIVALS, "tokenizers_loop", file],
        "dump JSON": [VOCABDUMP, "dump", folder, "-o", out / "dump.json"],
        "dump map": [VOCABDUMP, "dump", folder, "-f", "map", "-o", out / "map.json"],
        "encode": [VOCABDUMP, "encode", folder, SENTENCE],
        "encode script, 0.x": [old_python, RIVALS, "encode_sentence", file],
        "encode script, 1.x": [sys.executable, RIVALS, "encode_sentence", file],
        "encode script, kitoken": [sys.executable, RIVALS, "kitoken_sentence", file],
        "dump CSV": [VOCABDUMP, "dump", folder, "-o", out / "dump.csv"],
        "dump Parquet": [VOCABDUMP, "dump", folder, "-o", out / "dump.parquet"],
        "search": [VOCABDUMP, "search", folder, "你好"],
        "ban": [VOCABDUMP, "ban", folder, "--range", "4E00-9FFF"],
        "audit --quick": [VOCABDUMP, "audit", folder, "--quick"],
        "audit, 0.x": [old_vocabdump, "audit", folder],
        "re-encode loop, 0.x": [old_python, RIVALS, "reencode_loop", file],
        "audit, 1.x": [VOCABDUMP, "audit", folder],
        "re-encode loop, 1.x": [sys.executable, RIVALS, "reencode_loop", file],
    }
    comparisons = [
        *(
            (rival, "dump JSON")
            for rival in ("transformers script", "tokenizers 0.x loop", "tokenizers 1.x loop")
        ),
        ("transformers script", "dump map"),
        ("tokenizers 0.x loop", "dump map"),
        ("encode script, 0.x", "encode"),
        ("encode script, 1.x", "encode"),
        ("encode script, kitoken", "encode"),
        ("dump JSON", "floor"),
        ("search", "floor"),
        *(
            (ours, "dump JSON")
            for ours in ("dump CSV", "dump Parquet", "search", "ban", "audit --quick")
        ),
        ("audit, 0.x", "re-encode loop, 0.x"),
        ("audit, 1.x", "re-encode loop, 1.x"),
    ]
    report(folder.name, commands, comparisons, rounds)


def beside_release(folder: Path, release: str, out: Path, rounds: int) -> None:
    jobs: dict[str, Command] = {
        **{
            f"dump {name}": ["dump", folder, "-o", out / f"dump.{name}"]
            for name in ("json", "csv", "parquet")
        },
        "dump map": ["dump", folder, "-f", "map", "-o", out / "map.json"],
        "search": ["search", folder, "你好"],
        "search, no match": ["search", folder, "zzqqxx"],
        "encode": ["encode", folder, SENTENCE],
        "explain": ["explain", folder, "你好"],
        "ban": ["ban", folder, "--range", "4E00-9FFF"],
        "audit --quick": ["audit", folder, "--quick"],
        "audit": ["audit", folder],
        "decode": ["decode", folder, "300", "301"],
        "special": ["special", folder],
        "count": ["count", folder, __file__],
        "view": ["view", folder, "-o", out / "page.html"],
        "--help": ["--help"],
    }
    programs = {"": VOCABDUMP, ", released": release}
    commands = {
        name + side: [program, *job]
        for name, job in jobs.items()
        for side, program in programs.items()
    }
    for side, program in programs.items():
        python = Path(program).with_name("python")
        commands[f"10,000 calls{side}"] = [python, "-P", "-c", ENCODE_LOOP, folder]
    comparisons = [(name, f"{name}, released") for name in [*jobs, "10,000 calls"]]
    report(f"{folder.name}, beside the release", commands, comparisons, rounds)


def diffs(a: str, b: str, release: str | None, rounds: int) -> None:
    commands: dict[str, Command] = {
        "diff": [VOCABDUMP, "diff", a, b],
        "diff --quick": [VOCABDUMP, "diff", a, b, "--quick"],
    }
    commands |= {"diff, released": [release, "diff", a, b]} if release else {}
    report(
        f"{Path(a).name} against {Path(b).name}",
        commands,
        [("diff", name) for name in list(commands)[1:]],
        rounds,
    )


def encoders(tokenizer_json: str, others: list[str], rounds: int) -> None:
    """Time `encode` and `explain` on the same vocabulary in several formats."""
    commands: dict[str, Command] = {}
    for source in [tokenizer_json, *others]:
        commands[f"encode {Path(source).name}"] = [
            VOCABDUMP,
            "encode",
            source,
            SENTENCE,
        ]
        commands[f"explain {Path(source).name}"] = [VOCABDUMP, "explain", source, "你好"]
    first, *rest = commands
    report("encoders", commands, [(name, first) for name in rest], rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="*", type=Path, help="folders with a byte-level tokenizer.json"
    )
    parser.add_argument("--old-python", help="a Python that has vocabdump and transformers")
    parser.add_argument(
        "--release", help="the vocabdump command of an earlier release, to run beside this one"
    )
    parser.add_argument(
        "--formats", nargs="+", help="one vocabulary in several formats, its tokenizer.json first"
    )
    parser.add_argument(
        "--diff", nargs=2, action="append", default=[], metavar=("A", "B"), help="two to compare"
    )
    parser.add_argument("--ranks", help="a tiktoken rank file")
    parser.add_argument("--gguf", help="a GGUF file")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    if options.models and not (options.old_python or options.release):
        parser.error("models need --old-python or --release")
    with tempfile.TemporaryDirectory() as temporary:
        out = Path(temporary)
        for folder in options.models:
            if options.old_python:
                model(folder, options.old_python, out, options.rounds)
            if options.release:
                beside_release(folder, options.release, out, options.rounds)
        for a, b in options.diff:
            diffs(a, b, options.release, options.rounds)
        if options.formats:
            encoders(options.formats[0], options.formats[1:], options.rounds)
        commands: dict[str, Command] = {
            "bare Python": [sys.executable, "-c", "pass"],
            "import click": [sys.executable, "-c", "import click"],
            "--help": [VOCABDUMP, "--help"],
            "ungarble": [VOCABDUMP, "ungarble", "ä½łæĺ¯"],
        }
        comparisons = [
            ("--help", "bare Python"),
            ("import click", "bare Python"),
            ("ungarble", "--help"),
        ]
        for name, rival, path in (
            ("tiktoken", "tiktoken_loop", options.ranks),
            ("gguf", "gguf_reader", options.gguf),
        ):
            if path:
                commands[f"{name} script"] = [sys.executable, RIVALS, rival, path]
                commands[f"dump {name} file"] = [VOCABDUMP, "dump", path, "-o", out / "dump.json"]
                comparisons.append((f"{name} script", f"dump {name} file"))
        report("start-up and other formats", commands, comparisons, options.rounds)


if __name__ == "__main__":
    main()
