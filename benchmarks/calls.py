"""Time library calls beside their rivals, in one process. See docs/benchmark.md."""

import argparse
import timeit
from pathlib import Path

import tokenizers
from measure import print_table

import vocabdump

SAMPLE = Path(__file__).parent.parent / "samples" / "text.txt"


def seconds(call, rounds):
    call()
    number = max(1, int(0.05 / timeit.timeit(call, number=1)))
    return min(timeit.repeat(call, number=number, repeat=rounds)) / number


def jobs(folder, text):
    """List the name of each job, with our call and the rival's."""
    file = str(folder / "tokenizer.json")

    def load_rival():
        loaded = tokenizers.Tokenizer.from_file(file)
        return loaded.compile() if hasattr(loaded, "compile") else loaded

    vocab = vocabdump.load(folder)
    rival = load_rival()
    ids = vocabdump.encode(vocab, text).ids
    ids *= 50_000 // len(ids) + 1
    yield "load", lambda: vocabdump.load(folder), load_rival
    for size in (200, 50_000):
        some = ids[:size]
        yield (
            f"decode(...).text, {size:,} ids",
            lambda some=some: vocabdump.decode(vocab, some).text,
            lambda some=some: rival.decode(some, skip_special_tokens=False),
        )
        yield (
            f"labels, {size:,} ids",
            lambda some=some: vocabdump.labels(vocab, some),
            lambda some=some: [rival.decode([id], skip_special_tokens=False) for id in some],
        )
    for size in (100, 240_000):
        part = (text.encode() * (size // len(text) + 1))[:size].decode(errors="ignore")
        yield (
            f"encode(...).ids, {size:,} bytes",
            lambda part=part: vocabdump.encode(vocab, part).ids,
            lambda part=part: rival.encode(part, add_special_tokens=False).ids,
        )
        if not hasattr(tokenizers.Tokenizer, "compile"):  # 1.x has no offsets
            exact = vocabdump.encode(vocab, part).text
            yield (
                f"encode(...).offsets, {size:,} bytes",
                lambda part=exact: vocabdump.encode(vocab, part).offsets,
                lambda part=exact: rival.encode(part, add_special_tokens=False).offsets,
            )
    for size in (10, 10_000):
        keys = [vocab[id].token for id in ids[:size]]
        data = [vocab[id].bytes for id in ids[:size]]
        words = [each.decode(errors="ignore") + "s" for each in data]
        yield (
            f"id_of, {size:,} tokens",
            lambda data=data: list(map(vocab.id_of, data)),
            lambda keys=keys: list(map(rival.token_to_id, keys)),
        )
        yield (
            f"compare_words, {size:,} words",
            lambda words=words: vocabdump.compare_words(vocab, words),
            lambda words=words: [
                [rival.decode([id]) for id in each.ids] for each in rival.encode_batch(words)
            ],
        )
    everything = [[token.id] for token in vocab]
    for query in ("你好", "e"):
        yield (
            f"search for {query}",
            lambda query=query: vocabdump.search(vocab, query),
            lambda query=query: [ids for ids in everything if query in rival.decode(ids)],
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a folder with a byte-level tokenizer.json")
    parser.add_argument("texts", nargs="*", type=Path, default=[SAMPLE])
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    share = 100_000 // len(options.texts)
    text = "".join(path.read_text("utf-8")[:share] for path in options.texts)
    rows = []
    for name, ours, theirs in jobs(options.model, text):
        a, b = seconds(ours, options.rounds), seconds(theirs, options.rounds)
        rows.append([name, f"{a * 1000:.3g}", f"{b * 1000:.3g}", f"{a / b:.2f}"])
    print_table(["call", "ms", f"tokenizers {tokenizers.__version__}, ms", "ratio"], rows)


if __name__ == "__main__":
    main()
