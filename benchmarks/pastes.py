"""Is the time of `decode` linear in the paste, malformed ones included?"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from measure import VOCABDUMP, Command, print_table, side_by_side

PASTES = {
    "`tensor(` and digits": (40_000, lambda size: "tensor(" + "1" * size),
    'a list of `\\"a `': (40_000, lambda size: "[" + '\\"a ' * size),
    "logprobs that are not one token": (
        2_000,
        lambda size: json.dumps(
            [{"token": f"qz{number}x zz", "logprob": -1.0} for number in range(size)]
        ),
    ),
    "ids": (1_000_000, lambda size: str(random.Random(0).choices(range(256), k=size))),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--shrink", type=int, default=1, help="divide the pastes by this")
    options = parser.parse_args()
    commands: dict[str, Command] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (size, make) in PASTES.items():
            for times in (1, 4):
                path = Path(folder, f"{len(commands)}.txt")
                path.write_text(make(size * times // options.shrink), encoding="utf-8")
                commands[f"{name} {times}"] = [
                    VOCABDUMP,
                    "decode",
                    options.model,
                    "-f",
                    "json",
                    "<",
                    path,
                ]
        runs = side_by_side(commands, options.rounds, statuses=(0, 2))
    print_table(
        ["paste", "items", "s", "s at 4 times the items"],
        (
            [
                name,
                f"{size // options.shrink:,}",
                *(f"{min(runs[f'{name} {times}']).seconds:.2f}" for times in (1, 4)),
            ]
            for name, (size, _) in PASTES.items()
        ),
    )


if __name__ == "__main__":
    main()
