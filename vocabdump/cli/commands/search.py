"""`vocabdump search`."""

from collections.abc import Iterable
from typing import TypedDict, Unpack, get_args

import click

import vocabdump
from vocabdump.analysis.search.matches import Sort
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
from vocabdump.cli.word_list import read_words
from vocabdump.text.utf8 import loose_bytes
from vocabdump.writers.formats import LIST_FORMATS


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


_EXAMPLES = examples(
    "search Qwen/Qwen2.5-7B 你好",
    "search ./model --escapes '\\n\\n'",
    "search ./model --only-script Han --sort length --limit 20",
    "search ./model --words terms.txt --vs openai-community/gpt2",
)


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
        listed = [word for path in words for word in read_words(path, field, encoding, job)]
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
    from vocabdump.reports.search import words_lines

    distinct = list(dict.fromkeys(words))
    rows = vocabdump.compare_words(vocabs, distinct)
    job.notes += rows.notes
    if job.wants_report:
        job.write_lines(words_lines(rows, distinct, [vocab.name for vocab in vocabs]))
    else:
        job.write_list(rows)
    return 0 if any(row.one_token for row in rows) else 1
