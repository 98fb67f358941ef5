"""Time `count` and the loop that a user would write, and measure its memory on each format."""

import argparse
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle
from pathlib import Path

from measure import VOCABDUMP, Command, print_table, run_once, side_by_side

RIVALS = Path(__file__).with_name("rivals.py")
SIZE = 30_000_000
FORMATS = ("jsonl", "json", "csv", "parquet", "arrow")


def write(path: Path, sources: Iterable[Path], size: int) -> Path:
    """Write the sources one after another, again and again."""
    with path.open("wb") as out:
        for source in cycle(sorted(sources)):
            if out.tell() >= size:
                return path
            out.write(source.read_bytes().decode(errors="ignore").replace("\0", "").encode())
    raise SystemExit("there is no text to read")


def write_records(folder: Path, text: Path) -> list[Path]:
    """Write a text as records of 2,000 characters, in each format that `count` reads."""
    import pandas
    import pyarrow.feather
    import pyarrow.parquet

    content = text.read_text(encoding="utf-8")
    frame = pandas.DataFrame(
        {"text": [content[at : at + 2000] for at in range(0, len(content), 2000)]}
    )
    table = pyarrow.Table.from_pandas(frame)
    paths = [folder / f"{text.name}.{kind}" for kind in FORMATS]
    jsonl, array, csv, parquet, arrow = paths
    frame.to_json(jsonl, orient="records", lines=True, force_ascii=False)
    frame.to_json(array, orient="records", force_ascii=False)
    frame.to_csv(csv, index=False)
    pyarrow.parquet.write_table(table, parquet, row_group_size=1000)
    with pyarrow.ipc.new_stream(arrow, table.schema) as writer:
        writer.write_table(table, max_chunksize=1000)
    return paths


def memory_by_format(model: Path, texts: Path) -> None:
    costs = []
    for size in (SIZE, 10 * SIZE):
        with tempfile.TemporaryDirectory() as temporary:
            text = write(Path(temporary, "text"), texts.glob("*.txt"), size)
            # In another process, since a child starts with the peak memory of its parent.
            with ProcessPoolExecutor(1) as pool:
                paths = pool.submit(write_records, Path(temporary), text).result()
            costs.append(
                [run_once([VOCABDUMP, "count", model, path, "--field", "text"]) for path in paths]
            )
    print_table(
        ["format", "30 MB", "300 MB"],
        (
            [kind, *(f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for cost in pair)]
            for kind, *pair in zip(FORMATS, *costs, strict=True)
        ),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a folder with a tokenizer.json")
    parser.add_argument("texts", type=Path, help="a folder of .txt files in several languages")
    parser.add_argument("--old-python", help="a Python that has vocabdump and tokenizers 0.x")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--formats", action="store_true", help="measure the data formats only")
    options = parser.parse_args()
    if options.formats:
        memory_by_format(options.model, options.texts)
        return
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
