"""`vocabdump search`."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TypedDict, Unpack, get_args

import click

import vocabdump
from vocabdump.analysis.search import Sort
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
    "search ./model --only-script Han --sort length --limit 20",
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
        return _compare(job, vocabs, listed)
    if field or encoding:
        job.warn("--field and --encoding are ignored, because they are only for --words")
    found = vocabdump.search(vocabs[0], query, **keywords, **filters)
    if others:
        job.notes += found.warnings
        wanted = [token.bytes for token in found]
        is_plain = not any(keywords[name] for name in ("regex", "hex", "key", "escapes"))
        if query and is_plain:
            wanted.insert(0, loose_bytes(query))
        return _compare(job, vocabs, wanted)
    job.write_list(found)
    job.notes += found.warnings if job.quiet else found.notes
    return 0 if found.total else 1


def _compare(job: Job, vocabs: list["vocabdump.Vocab"], words: Iterable[str | bytes]) -> int:

    distinct = list(dict.fromkeys(words))
    rows = vocabdump.compare_words(vocabs, distinct)
    job.notes += rows.notes
    if job.wants_report:
        job.write_lines(_words_lines(rows, distinct, [vocab.name for vocab in vocabs]))
    else:
        job.write_list(rows)
    return 0 if any(row.one_token for row in rows) else 1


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
    rows: Sequence["vocabdump.WordSplit"], words: Sequence[str | bytes], names: Sequence[str]
) -> list[str]:
    """Lay out the rows of `compare_words`, with a count and an id for each vocabulary."""
    titles = [""]
    header = ["word"]
    totals = ["one token"]
    for place, name in enumerate(short_names(names)):
        titles += [name, ""]
        header += ["tokens", "id"]
        ones = sum(row.one_token for row in rows[place :: len(names)])
        totals += [f"{ones:,} of {len(words):,}", ""]
    table = [headings(titles), headings(header)]
    for place, word in enumerate(words):
        line = [f'"{escape(word) if isinstance(word, str) else display(word)}"']
        for row in rows[place * len(names) : (place + 1) * len(names)]:
            line += _cells(row)
        table.append(line)
    return aligned([*table, totals], right=range(1, len(header), 2))


def _cells(row: "vocabdump.WordSplit") -> list[str]:
    """Show the number of tokens and, if it is one, its id. Its text is added where it differs."""
    if not row.one_token:
        return [str(len(row.ids)) if len(row.ids) > 1 else "unknown", "-"]
    id = str(row.ids[0]) if row.exact else f'{row.ids[0]} "{row.pieces[0]}"'
    return [Styled("1", "good"), id]
