"""Record what a release gives, for the tests beside this file.

Run this in the root of a checkout, with that release installed:

python -m tests.released.record VERSION

Its outputs replace those of the release before. If its `Counts` is a new version of that format,
move counts.pkl into a folder counts-N, which stays. Otherwise delete it.
"""

import inspect
import io
import json
import os
import pickle
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import click

import vocabdump
from vocabdump.cli.main import root

LISTS = ["json", "jsonl", "csv", "tsv", "parquet"]
OTHER = "tests/released/other.json"
WEIGHTS = "samples/tiny.safetensors"
STORED_TEXT = "the zebra, the zebra 饕"
COUNT = "count samples/tiny samples/text.txt"
# Their output must keep its bytes. Parquet must keep its schema, rows and metadata.
EXACT = {
    **{f"dump.{format}": f"dump samples/tiny -f {format}" for format in [*LISTS, "map"]},
    **{f"dump-raw.{format}": f"dump samples/tiny -f {format} --raw" for format in ["csv", "tsv"]},
    "dump-columns.csv": (
        "dump samples/tiny --ids 0-40,280-305 --columns script,id,length,score,text -f csv"
    ),
    "dump-filtered.jsonl": "dump samples/tiny --added --special -f jsonl --raw",
    "dump-empty.json": "dump samples/tiny --undecodable --added -f json",
    "search-script.jsonl": "search samples/tiny --script Han --sort length --limit 5 -f jsonl",
    "search-nothing.json": "search samples/tiny zzz -f json",
    **{f"search.{format}": f"search samples/tiny 好 -f {format}" for format in LISTS},
    **{
        f"decode.{format}": f"decode samples/tiny 280 160 462 -100 500 -f {format}"
        for format in LISTS
    },
    "decode-columns.json": "decode samples/tiny ä½ ł --columns hex,id -f json",
    **{
        f"encode.{format}": f"encode samples/tiny '饕 hello<think>' -f {format}" for format in LISTS
    },
    "ungarble.json": "ungarble ä½łæĺ¯ -f json",
    **{
        f"fragments.{format}": f"audit samples/tiny --list fragments -f {format}"
        for format in ["json", "csv"]
    },
    "fragments.parquet": "audit samples/tiny --list fragments -f parquet",
    **{
        f"unreachable.{each}": f"audit samples/tiny --list unreachable -f {each}"
        for each in [*LISTS, "map"]
    },
    "duplicates.json": f"audit {OTHER} --list duplicates -f json",
    **{
        f"diff-{name}.json": f"diff {OTHER} samples/tiny --list {name} -f json"
        for name in ["moved", "flags"]
    },
    "diff-reused.json": f"diff {OTHER} samples/tiny --list reused -f json",
    **{
        f"count.{format}": f"{COUNT} --vs samples/tiny/tokenizer.json -f {format}"
        for format in LISTS
    },
    **{
        f"count-{name}.json": f"{COUNT} --list {name} -f json"
        for name in ["used", "unused", "broken"]
    },
    "count-split-words.json": f"{COUNT} --list split-words -f json",
    "count-field.json": "count samples/tiny tests/released/records.jsonl --field text -f json",
    "dump-filters.jsonl": "dump samples/tiny --ordinary --only-script Han -f jsonl",
    "dump-of-a-dump.json": "dump tests/released/dumps-1/dump.csv -f json",
    "diff-only-a.json": f"diff {OTHER} samples/tiny --list only-a -f json",
    "diff-only-b.json": f"diff samples/tiny {OTHER} --list only-b -f json",
    **{
        f"ban-{consumer}.json": f"ban samples/tiny --script Han --chars q --for {consumer}"
        for consumer in ["ids", "transformers", "llama.cpp", "logit-bias"]
    },
}
# Reports may gain fields.
REPORTS = {
    "audit.json": "audit samples/tiny -f json",
    "audit-quick.json": "audit samples/tiny --quick -f json",
    "special.json": "special samples/tiny --probe --probe-text '你<|im_end|>好</think>' -f json",
    "special-findings.json": f"special {OTHER} --strict -f json",
    "diff.json": f"diff samples/tiny {OTHER} -f json",
    "diff-identical.json": "diff samples/tiny samples/tiny -f json",
    "diff-quick.json": f"diff samples/tiny {OTHER} --quick -f json",
    "diff-text.json": "diff samples/tiny samples/tiny --strict --text samples/text.txt -f json",
    "explain.json": "explain samples/tiny 你好 -f json",
    "explain-unreachable.json": "explain samples/tiny 457 --as id -f json",
    "explain-no-token.json": "explain samples/tiny 你好世界 -f json",
    "weights.json": f"audit samples/tiny --weights-from {WEIGHTS} -f json",
    "under-trained.json": (
        f"audit samples/tiny --weights-from {WEIGHTS} --list under-trained -f json"
    ),
    "words.json": "search samples/tiny --words tests/released/words.txt -f json",
    "search-vs.json": "search samples/tiny 好 --vs samples/tiny/tokenizer.json -f json",
}


def signature(function):
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def parameters(command):
    """By flag, or for an argument by its place."""
    found = {}
    for place, each in enumerate(
        each for each in command.params if isinstance(each, click.Argument)
    ):
        found[str(place)] = {"required": each.required, "nargs": each.nargs}
    for each in command.params:
        if isinstance(each, click.Option):
            shape = {
                "flag": each.is_flag,
                "multiple": each.multiple,
                "choices": getattr(each.type, "choices", []),
            }
            found |= dict.fromkeys(each.opts, shape)
    return found


def commands():
    context = click.Context(root)
    return {
        name: parameters(root.get_command(context, name)) for name in root.list_commands(context)
    }


def results():
    """One result of each kind, by name."""
    vocab = vocabdump.load("samples/tiny")
    other = vocabdump.load(OTHER)
    counts = vocabdump.count(vocab, [STORED_TEXT], broken=True, split_words=True)
    changes = vocabdump.diff(other, vocab)
    return {
        "select": vocabdump.select(vocab, added=True),
        "search": vocabdump.search(vocab, "好"),
        "words": vocabdump.compare_words(vocab, ["你好世界"]),
        "dumped": vocabdump.dump(vocab, io.BytesIO(), format="json"),
        "decoded": vocabdump.decode(vocab, [280, 160]),
        "explanation": vocabdump.explain(vocab, 300),
        "ungarbled": vocabdump.ungarble("ä½ł"),
        "audit": vocabdump.audit(vocab),
        "under_trained": vocabdump.under_trained(vocab, WEIGHTS),
        "fragments": vocabdump.fragments(vocab)[100:102],
        "unreachable": vocabdump.unreachable(vocab),
        "duplicates": vocabdump.duplicates(other),
        "counts": counts,
        "used": counts.used(vocab),
        "unused": counts.unused(vocab)[:2],
        "broken": counts.broken(vocab),
        "split_words": counts.split_words(vocab),
        "special": vocabdump.special(vocab),
        "finding": vocabdump.Finding("id-gaps", "warning", "text", (3,), ("vocab.json",)),
        "probe": vocabdump.probe(vocab),
        "probe_text": vocabdump.probe_text(vocab, "a<think>"),
        "diff": changes,
        "moved": changes.moved_tokens(),
        "reused": changes.reused_tokens(),
        "flag_changes": changes.flag_changes(),
        "rule_change": vocabdump.RuleChange("eos", "1", "2"),
        "ban": vocabdump.ban(vocab, chars="q"),
    }


def stored_counts():
    """Counts with both lists, and with every kind of note that the release can put into them."""
    count = partial(vocabdump.count, vocabdump.load("samples/tiny"), broken=True, split_words=True)
    return [
        count([STORED_TEXT]),
        count([{"text": "a"}, {"text": None}], field="text"),  # a value is skipped
        count(["samples/text.txt"]),  # a string that names a file
    ]


def main(folder):
    folder.mkdir()
    program = os.path.join(os.path.dirname(sys.executable), "vocabdump")
    runs = {}
    for name, line in (EXACT | REPORTS).items():
        done = subprocess.run([program, *shlex.split(line)], capture_output=True)
        (folder / name).write_bytes(done.stdout)
        runs[name] = {"line": line, "status": done.returncode, "exact": name in EXACT}
    (folder / "counts.pkl").write_bytes(pickle.dumps(stored_counts()))
    public = {name: getattr(vocabdump, name) for name in vocabdump.__all__}
    contract = {
        "names": list(public),
        "calls": {
            name: signature(value) for name, value in public.items() if inspect.isfunction(value)
        },
        "commands": commands(),
        "runs": runs,
    }
    (folder / "contract.json").write_text(
        json.dumps(contract, ensure_ascii=False, indent=1) + "\n", encoding="utf-8"
    )


if __name__ == "__main__":
    main(Path(__file__).with_name(sys.argv[1]))
