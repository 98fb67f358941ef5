"""Time whole processes side by side. It needs `os.wait4`, so Linux or macOS."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

Command = Sequence[str | os.PathLike[str]]
VOCABDUMP = os.path.join(os.path.dirname(sys.executable), "vocabdump")
# An installed package has its bytecode; an editable one gets it in the warm-up round.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def run_once(command: Command, statuses: Sequence[int] = (0,)) -> Cost:
    """Time one run. If the command ends in `<` and a file, that file is its standard input."""
    command, source = (command[:-2], command[-1]) if "<" in command else (command, os.devnull)
    start = time.perf_counter()
    with open(source, "rb") as stdin:
        process = subprocess.Popen(
            command, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if "-o" in command:  # or the next run would pay for freeing this one's disk blocks
        os.unlink(command[command.index("-o") + 1])
    process.returncode = os.waitstatus_to_exitcode(status)
    is_an_answer = process.returncode == 1 and ("diff" in command or "search" in command)
    if process.returncode not in statuses and not is_an_answer:
        raise SystemExit(f"exit status {process.returncode} from: {' '.join(map(str, command))}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def side_by_side(
    commands: dict[str, Command], rounds: int, statuses: Sequence[int] = (0,)
) -> dict[str, list[Cost]]:
    """Run each command after a warm-up. They take turns, so that all meet the same load."""
    runs = [
        {name: run_once(command, statuses) for name, command in commands.items()}
        for _ in range(rounds + 1)
    ]
    return {name: [run[name] for run in runs[1:]] for name in commands}


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(row), "|", flush=True)
    print()
