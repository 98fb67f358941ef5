"""`search --words` and `search --vs`: words, or matches, in several vocabularies."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import cast

import vocabdump
from vocabdump.analysis.search import Matches, Query, union
from vocabdump.cli.inputs import input_stream
from vocabdump.cli.job import Job
from vocabdump.cli.layout import headings, short_names
from vocabdump.corpus.files import Texts
from vocabdump.corpus.folders import Corpus
from vocabdump.corpus.texts import STDIN, Piped, check_size
from vocabdump.errors import VocabdumpError
from vocabdump.terminal import Styled, aligned
from vocabdump.text.display import display, escape, quote
from vocabdump.vocab import Vocab

_TAB = re.compile(r"\S *\t[ \t]*\S")
# A word may look like one of these too, so they count only if half of the lines do.
_OTHER_ROWS = re.compile(
    r"""^\S+ [ ,;]+ -?[0-9.]+ (?:[ ,;]\S*)? $   # a word and a number, such as its frequency
      | ^[0-9]+ [ ,;]+ \S+ $                    # an id and a word
      | [\w"] [,;] [\w"]                        # CSV
    """,
    re.VERBOSE,
)


def compare_words(job: Job, vocabs: list[Vocab], words: list[str], only_missing: bool) -> int:
    """Show how many tokens each word takes in each vocabulary, and return the exit status."""
    rows = vocabdump.compare_words(vocabs, words)
    size = len(vocabs)
    ones = [sum(row.one_token for row in rows[place::size]) for place in range(size)]
    totals = {"one token": [f"{count:,} of {len(words):,}" for count in ones]}
    if only_missing:
        missing = dict.fromkeys(row.word for row in rows if not row.one_token)
        words = list(missing)
        # A line of the table needs the rows of all vocabularies.
        rows[:] = [
            row for row in rows if row.word in missing and (job.wants_report or not row.one_token)
        ]
    _write_comparison(job, vocabs, words, rows, totals)
    return 0 if any(ones) else 1


def compare_matches(
    job: Job, vocabs: list[Vocab], query: Query, results: list[Matches], limit: int | None
) -> int:
    """Show a plain query itself, and then the matches of all vocabularies, in each of them."""
    is_plain = not (query.regex or query.hex or query.key or query.escapes)
    first = [query.data()] if query.text and is_plain and not query.filters.are_given else []
    wanted = list(dict.fromkeys([*first, *union(results)]))
    shown = wanted[:limit]
    ones = [sum(data in vocab for data in wanted) for vocab in vocabs]
    totals = {
        "one token": [f"{count:,} of {len(wanted):,}" for count in ones],
        "matches": [f"{found.total:,}" for found in results],
    }
    job.notes += query.warnings()
    _write_comparison(job, vocabs, shown, vocabdump.compare_words(vocabs, shown), totals)
    if len(shown) < len(wanted):
        job.notes.append(f"these are the first {len(shown):,} of {len(wanted):,} tokens")
    if not job.wants_report:
        for vocab, total in zip(vocabs, totals["matches"], strict=True):
            job.notes.append(f"matches in {vocab.name}: {total}")
    return 0 if any(found.total for found in results) else 1


def _write_comparison(
    job: Job,
    vocabs: list[Vocab],
    words: Sequence[str | bytes],
    rows: "vocabdump.Records[vocabdump.WordSplit]",
    totals: dict[str, list[str]],
) -> None:
    job.notes += rows.notes
    if job.wants_report:
        job.write_lines(_words_lines(rows, words, [vocab.name for vocab in vocabs], totals))
    else:
        job.write_list(rows)


def read_words(path: str, fields: Sequence[str], encoding: str | None, job: Job) -> list[str]:
    """Read the lines of a text, the strings of a JSON array, or the fields of records."""
    corpus = Corpus(fields, encoding, as_words=True)
    name = STDIN if path == "-" else path
    parts = corpus.open_file(Piped(input_stream("the words"))) if path == "-" else corpus.path(path)
    words: list[str] = []
    size = 0
    for part in parts:
        blocks: list[str] = []
        for block in part.texts if isinstance(part, Texts) else cast(Iterator[str], part):
            blocks.append(block)
            size += len(block.encode()) + 1
            check_size(size, name)
        words += filter(None, blocks) if isinstance(part, Texts) else _lines("".join(blocks), name)
    job.notes += corpus.notes
    if not words:
        raise VocabdumpError("it contains no words", "write one on each line", subject=name)
    return words


def _lines(text: str, name: str) -> list[str]:
    """Take a word from each line. White space after a word is dropped, but a line of it counts."""
    lines = [line.rstrip() or line for line in re.split("[\r\n]", text) if line]
    rows = list(filter(_OTHER_ROWS.search, lines))
    if 2 * len(rows) < len(lines):
        rows = []
    if row := next(chain(filter(_TAB.search, lines), rows), None):
        raise VocabdumpError(
            f"its lines have several columns, as in {quote(row)}",
            "keep only the words, or name a column of the header with --field; if such a line is "
            "one word, give the words as a JSON array",
            subject=name,
        )
    return lines


def _words_lines(
    rows: Sequence["vocabdump.WordSplit"],
    words: Sequence[str | bytes],
    names: Sequence[str],
    totals: dict[str, list[str]],
) -> list[str]:
    """Lay out the rows of `compare_words`, with a count and an id for each vocabulary."""

    def over_the_counts(label: str, cells: Sequence[str]) -> list[str]:
        return [label, *chain.from_iterable((cell, "") for cell in cells)]

    header = ["word", *["tokens", "id"] * len(names)]
    table = [headings(over_the_counts("", short_names(names))), headings(header)]
    for place, word in enumerate(words):
        line = [f'"{escape(word) if isinstance(word, str) else display(word)}"']
        for row in rows[place * len(names) : (place + 1) * len(names)]:
            line += _cells(row)
        table.append(line)
    table += map(over_the_counts, totals, totals.values())
    return aligned(table, right=range(1, len(header), 2))


def _cells(row: "vocabdump.WordSplit") -> list[str]:
    """Show the number of tokens and, if it is one, its id. Its text is added where it differs."""
    if not row.one_token:
        return [str(len(row.ids)) if len(row.ids) > 1 else "unknown", "-"]
    id = str(row.ids[0]) if row.exact else f'{row.ids[0]} "{row.pieces[0]}"'
    return [Styled("1", "good"), id]
