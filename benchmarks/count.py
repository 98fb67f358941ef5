"""`count` against the loop that a user would write, on about 30 MB of text, and its memory at ten times that."""

import argparse
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path

from measure import VOCABDUMP, Command, print_table, side_by_side

RIVALS = Path(__file__).with_name("rivals.py")
SIZE = 30_000_000


def write(path: Path, sources: Iterable[Path], size: int) -> Path:
    """The sources one after another, again and again."""
    with path.open("wb") as out:
        for source in cycle(sorted(sources)):
            if out.tell() >= size:
                return path
            out.write(source.read_bytes().decode(errors="ignore").replace("\0", "").encode())
    raise SystemExit("there is no text to read")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a folder with a tokenizer.json")
    parser.add_argument("texts", type=Path, help="a folder of .txt files in several languages")
    parser.add_argument("--old-python", help="a Python that has vocabdump and tokenizers 0.x")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    pythons = {"1.x": sys.executable} | ({"0.x": options.old_python} if options.old_python else {})
    code = [
        path
        for path in Path(sysconfig.get_path("stdlib")).rglob("*.py")
        if "site-packages" not in path.parts
    ]
    with tempfile.TemporaryDirectory() as temporary:
        files = {
            "languages": write(Path(temporary, "languages"), options.texts.glob("*.txt"), SIZE),
            "code": write(Path(temporary, "code"), code, SIZE),
        }
        commands: dict[str, Command] = {}
        for version, python in pythons.items():
            for name, file in files.items():
                commands[f"{name}, {version}"] = [
                    Path(python).with_name("vocabdump"),
                    "count",
                    options.model,
                    file,
                ]
                commands[f"{name}, {version} loop"] = [
                    python,
                    RIVALS,
                    "count_loop",
                    options.model / "tokenizer.json",
                    "<",
                    file,
                ]
        commands["large"] = [
            VOCABDUMP,
            "count",
            options.model,
            write(Path(temporary, "large"), files.values(), 10 * SIZE),
        ]
        best = {name: min(costs) for name, costs in side_by_side(commands, options.rounds).items()}
    rows = [
        [
            name,
            f"{ours.seconds:.1f}",
            f"{ours.megabytes:.0f}",
            f"{loop.seconds:.1f}",
            f"{loop.seconds / ours.seconds:.2f}",
        ]
        for name, ours in best.items()
        if (loop := best.get(f"{name} loop"))
    ]
    rows.append(
        [
            "300 MB of both, 1.x",
            f"{best['large'].seconds:.1f}",
            f"{best['large'].megabytes:.0f}",
            "",
            "",
        ]
    )
    print_table(["text, tokenizers", "count, s", "count, MB", "loop, s", "times as fast"], rows)


if __name__ == "__main__":
    main()
