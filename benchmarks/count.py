"""Time `count` beside the scripts that a user would write, and measure its memory by format."""

import argparse
import json
import random
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import VOCABDUMP, Command, print_table, run_once, side_by_side

RIVALS = Path(__file__).with_name("rivals.py")
FORMATS = (
    "jsonl",
    "jsonl.zst",
    "json",
    "csv",
    "parquet",
    "long.parquet",
    "one-page.parquet",
    "arrow",
)


def varied_text(texts: Path, size: int) -> str:
    """Make a text in which no line comes twice, from random phrases of real text."""
    rng = random.Random(0)
    languages = [
        re.findall(r"[^\n]{1,20}(?: |$)|[^\n]{1,8}", path.read_text(encoding="utf-8"))
        for path in sorted(texts.glob("*.txt"))
    ]
    lines = []
    while size > 0:
        lines.append("".join(rng.choices(rng.choice(languages), k=12)) + "\n")
        size -= len(lines[-1].encode())
    return "".join(lines)


def parts(text: str, size: int) -> Iterator[str]:
    return (text[start : start + size] for start in range(0, len(text), size))


def write_lines(path: Path, records: Iterator[object]) -> None:
    with path.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write_inputs(folder: Path, texts: Path, size: int) -> None:
    text = varied_text(texts, size)
    (folder / "text.txt").write_text(text, encoding="utf-8")
    (folder / "short.txt").write_text(text[:500], encoding="utf-8")
    write_lines(folder / "data.jsonl", ({"text": part} for part in parts(text, 500)))
    roles = ["user", "assistant"] * 2
    turns = (zip(roles, parts(part, 250), strict=False) for part in parts(text, 1000))
    chats = ([{"role": role, "content": content} for role, content in each] for each in turns)
    write_lines(folder / "chats.jsonl", ({"messages": chat} for chat in chats))


def write_formats(folder: Path, texts: Path, size: int) -> None:
    """Write the records in each format that `count` reads."""
    import pyarrow.json
    import pyarrow.parquet
    from xopen import xopen

    write_inputs(folder, texts, size)
    table = pyarrow.json.read_json(folder / "data.jsonl")
    frame = table.to_pandas()
    frame.to_json(folder / "data.json", orient="records", force_ascii=False)
    frame.to_csv(folder / "data.csv", index=False)
    pyarrow.parquet.write_table(table, folder / "data.parquet")
    long = pyarrow.table({"text": list(parts("".join(frame["text"]), 500_000))})  # about 1 MB each
    pyarrow.parquet.write_table(long, folder / "data.long.parquet", write_batch_size=1)
    pyarrow.parquet.write_table(long, folder / "data.one-page.parquet")
    with pyarrow.ipc.new_stream(folder / "data.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=1000)
    with xopen(folder / "data.jsonl.zst", "wb", threads=0) as out:
        out.write((folder / "data.jsonl").read_bytes())


def in_another_process(write: Callable[..., None], *arguments: object) -> None:
    """Keep this process small, since a child starts with the peak memory of its parent."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write, *arguments).result()


def memory_by_format(model: Path, texts: Path, least: int) -> None:
    inputs = {kind: [f"data.{kind}", "--field", "text"] for kind in FORMATS}
    inputs["chats"] = ["chats.jsonl", "--field", "messages", "--chat"]
    rows = {name: [name] for name in inputs}
    for size in (least, 10 * least):
        with tempfile.TemporaryDirectory() as temporary:
            in_another_process(write_formats, Path(temporary), texts, size)
            for name, (file, *options) in inputs.items():
                cost = run_once([VOCABDUMP, "count", model, Path(temporary, file), *options])
                rows[name].append(f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB")
    print_table(["format", f"{least / 1e6:g} MB", "ten times as much"], rows.values())


def pairs(model: Path, folder: Path, old_python: str | None) -> dict[str, tuple[Command, Command]]:
    """For each work, our command and the one to compare it with."""
    count = [VOCABDUMP, "count", model]
    rival = [sys.executable, RIVALS]
    file = model / "tokenizer.json"
    text, data, chats = (folder / name for name in ("text.txt", "data.jsonl", "chats.jsonl"))
    found: dict[str, tuple[Command, Command]] = {
        "text": ([*count, text], [*rival, "count_text", file, "<", text]),
        "text, beside kitoken": ([*count, text], [*rival, "kitoken_count", file, "<", text]),
        "JSON Lines": (
            [*count, data, "--field", "text"],
            [*rival, "count_records", file, "<", data],
        ),
        "500 characters, beside encode": (
            [*count, folder / "short.txt"],
            [VOCABDUMP, "encode", model, "--file", folder / "short.txt"],
        ),
    }
    if old_python:
        old_count = [Path(old_python).with_name("vocabdump"), "count", model]
        as_chats = [chats, "--field", "messages", "--chat"]
        loop = [old_python, RIVALS, "count_chats", model, "<", chats]
        found["chats"] = ([*count, *as_chats], loop)
        found["chats, with tokenizers 0.x"] = ([*old_count, *as_chats], loop)
        found["text, with 0.x beside 1.x"] = ([*old_count, text], [*count, text])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a folder with a tokenizer.json and a template")
    parser.add_argument("texts", type=Path, help="a folder of .txt files in several languages")
    parser.add_argument("--old-python", help="a Python that has vocabdump and transformers")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--bytes", type=int, default=30_000_000, help="of text")
    parser.add_argument("--formats", action="store_true", help="measure the data formats only")
    options = parser.parse_args()
    if options.formats:
        memory_by_format(options.model, options.texts, options.bytes)
        return
    rows = []
    with tempfile.TemporaryDirectory() as temporary:
        in_another_process(write_inputs, Path(temporary), options.texts, options.bytes)
        for name, pair in pairs(options.model, Path(temporary), options.old_python).items():
            runs = side_by_side(dict(zip("ab", pair, strict=True)), options.rounds)
            ours, other = min(runs["a"]), min(runs["b"])
            cells = ["{:.2f} s, {:.0f} MB".format(*cost) for cost in (ours, other)]
            rows.append([name, *cells, f"{other.seconds / ours.seconds:.2f}"])
    print_table(["work", "count", "the other", "times as fast"], rows)


if __name__ == "__main__":
    main()
