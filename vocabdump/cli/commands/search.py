"""`vocabdump search`."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import TypedDict, Unpack, get_args

import click

import vocabdump
from vocabdump.analysis.search import Matches, Sort, union
from vocabdump.cli.console import input_stream, read_input
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import (
    PATH,
    TEXT,
    FilterOptions,
    TakesNegativeNumbers,
    any_given,
    encoder_options,
    encoding_option,
    examples,
    field_option,
    filter_options,
    output_options,
    vs_option,
)
from vocabdump.corpus.texts import StandardInput, check_size, read_text
from vocabdump.errors import VocabdumpError
from vocabdump.reports import headings, short_names
from vocabdump.terminal import Styled, aligned
from vocabdump.text.display import display, escape, quote
from vocabdump.text.utf8 import loose_bytes
from vocabdump.writers.output import LIST_FORMATS

_EXAMPLES = examples(
    "search Qwen/Qwen2.5-7B 你好",
    "search ./model --escapes '\\n\\n'",
    "search ./model --sort length --limit 20",
    "search ./model --words terms.txt --vs openai-community/gpt2",
)

_TAB = re.compile(r"\S *\t[ \t]*\S")
# A word may look like one of these too, so they count only if half of the lines do.
_OTHER_ROWS = re.compile(
    r"""^\S+ [ ,;]+ -?[0-9.]+ (?:[ ,;]\S*)? $   # a word and a number, such as its frequency
      | ^[0-9]+ [ ,;]+ \S+ $                    # an id and a word
      | [\w"] [,;] [\w"]                        # CSV
      | ^\[?\{"                                 # JSON
    """,
    re.VERBOSE,
)


class _Keywords(TypedDict):
    exact: bool
    prefix: bool
    suffix: bool
    ignore_case: bool
    regex: bool
    hex: bool
    key: bool
    escapes: bool
    sort: Sort
    limit: int | None


@click.command("search", cls=TakesNegativeNumbers, epilog=_EXAMPLES)
@click.argument("source", type=PATH)
@click.argument("query", metavar="[QUERY]", type=TEXT, required=False)
@click.option("--exact", is_flag=True, help="The whole token must match.")
@click.option("--prefix", is_flag=True, help="The token must start with the query.")
@click.option("--suffix", is_flag=True, help="The token must end with the query.")
@click.option("-i", "--ignore-case", is_flag=True, help="Use Unicode case folding.")
@click.option("--regex", is_flag=True, help="The query is a regular expression.")
@click.option("--hex", is_flag=True, help="The query is bytes in hex, as in e4bd.")
@click.option("--key", is_flag=True, help="Search the stored keys, not the bytes.")
@click.option("--escapes", is_flag=True, help=r"The query has escapes such as \n and \xe4.")
@click.option(
    "--words",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="Show how many tokens each word takes. One word on each line. Can be repeated.",
)
@field_option
@encoding_option
@vs_option
@click.option(
    "--sort",
    type=click.Choice(get_args(Sort)),
    default="match",
    help="length: longest first. [default: match]",
)
@click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help="Show only the first N tokens."
)
@output_options(LIST_FORMATS)
@filter_options
@encoder_options
def command(
    source: str,
    query: str | None,
    words: tuple[str, ...],
    field: tuple[str, ...],
    encoding: str | None,
    others: tuple[str, ...],
    job: Job,
    filters: FilterOptions,
    loading: Loading,
    **keywords: Unpack[_Keywords],
) -> int:
    """Find the tokens whose bytes contain QUERY: exact matches first, then shorter before longer.

    Exits with 1 if there are none. Put -- before a query that starts with a dash.
    """
    vocabs = job.load_several(source, others, loading)
    if words:
        if query is not None:
            raise click.UsageError("Give either QUERY or --words.")
        if any_given(filters) or any_given({**keywords, "sort": keywords["sort"] != "match"}):
            job.warn("the other options of a search are ignored, because --words is given")
        listed = [word for path in words for word in _read_words(path, field, encoding, job)]
        return _compare_words(job, vocabs, list(dict.fromkeys(listed)))
    if field or encoding:
        job.warn("--field and --encoding are ignored, because they are only for --words")
    results = [vocabdump.search(vocab, query, **keywords, **filters) for vocab in vocabs]
    if others:
        is_plain = not any(keywords[name] for name in ("regex", "hex", "key", "escapes"))
        first = [loose_bytes(query)] if query and is_plain else []
        return _compare_matches(job, vocabs, results, first, keywords["limit"])
    (found,) = results
    job.write_list(found)
    job.notes += found.warnings if job.quiet else found.notes
    return 0 if found.total else 1


def _compare_words(job: Job, vocabs: list["vocabdump.Vocab"], words: list[str]) -> int:
    rows = vocabdump.compare_words(vocabs, words)
    ones = [
        sum(row.one_token for row in rows[place :: len(vocabs)]) for place in range(len(vocabs))
    ]
    totals = {"one token": [f"{count:,} of {len(words):,}" for count in ones]}
    _write_comparison(job, vocabs, words, rows, totals)
    return 0 if any(ones) else 1


def _compare_matches(
    job: Job,
    vocabs: list["vocabdump.Vocab"],
    results: list[Matches],
    first: list[bytes],
    limit: int | None,
) -> int:
    """Show `first`, and then the matches of all vocabularies, in each of them."""
    wanted = list(dict.fromkeys([*first, *union(results)]))
    shown = wanted[:limit]
    ones = [sum(data in vocab for data in wanted) for vocab in vocabs]
    totals = {
        "one token": [f"{count:,} of {len(wanted):,}" for count in ones],
        "matches": [f"{found.total:,}" for found in results],
    }
    job.notes += results[0].warnings
    _write_comparison(job, vocabs, shown, vocabdump.compare_words(vocabs, shown), totals)
    if len(shown) < len(wanted):
        job.notes.append(f"these are the first {len(shown):,} of {len(wanted):,} tokens")
    if not job.wants_report:
        for vocab, total in zip(vocabs, totals["matches"], strict=True):
            job.notes.append(f"matches in {vocab.name}: {total}")
    return 0 if any(ones) else 1


def _write_comparison(
    job: Job,
    vocabs: list["vocabdump.Vocab"],
    words: Sequence[str | bytes],
    rows: "vocabdump.Records[vocabdump.WordSplit]",
    totals: dict[str, list[str]],
) -> None:
    job.notes += rows.notes
    if job.wants_report:
        job.write_lines(_words_lines(rows, words, [vocab.name for vocab in vocabs], totals))
    else:
        job.write_list(rows)


def _read_words(path: str, fields: Sequence[str], encoding: str | None, job: Job) -> list[str]:
    if not fields:
        text = read_input("the words", encoding) if path == "-" else read_text(path, encoding)
        words = _lines(text)
        _refuse_a_table(path, words)
    else:
        words = _field_values(path, fields, encoding, job)
    if not words:
        raise VocabdumpError("it contains no words", "write one on each line", subject=path)
    return words


def _lines(text: str) -> list[str]:
    """Take a word from each line. White space after a word is dropped, but a line of it counts."""
    return [line.rstrip() or line for line in re.split("[\r\n]", text) if line]


def _refuse_a_table(path: str, lines: list[str]) -> None:
    rows = list(filter(_OTHER_ROWS.search, lines))
    if 2 * len(rows) < len(lines):
        rows = []
    if row := next(chain(filter(_TAB.search, lines), rows), None):
        raise VocabdumpError(
            f"its lines have several columns, as in {quote(row)}",
            "keep only the words, or name a column of the header with --field; if such a line is "
            "one word, give the words as JSON Lines, with --field",
            subject="standard input" if path == "-" else path,
        )


def _field_values(path: str, fields: Sequence[str], encoding: str | None, job: Job) -> list[str]:
    from vocabdump.corpus.files import Corpus, Texts

    corpus = Corpus(fields, encoding)
    if path == "-":
        parts = corpus.open_file(StandardInput(input_stream("the words")))
    else:
        parts = corpus.path(path)
    words = []
    size = 0
    for part in parts:
        assert isinstance(part, Texts)
        words += part.texts
        size += len("\n".join(part.texts).encode())
        check_size(size, "standard input" if path == "-" else path)
    job.notes += corpus.notes
    return list(filter(None, words))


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
