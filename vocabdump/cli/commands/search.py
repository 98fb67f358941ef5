"""`vocabdump search`."""

import re
from typing import TypedDict, Unpack, get_args

import click

import vocabdump
from vocabdump.analysis.search.matches import Sort
from vocabdump.cli.console import read_input
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import (
    PATH,
    TEXT,
    FilterOptions,
    TakesNegativeNumbers,
    encoder_options,
    examples,
    filter_options,
    output_options,
)
from vocabdump.corpus.texts import read_text
from vocabdump.errors import VocabdumpError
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
    help="Show which of these words, one to a line, are one token.",
)
@click.option(
    "--vs",
    "others",
    type=PATH,
    metavar="SOURCE",
    multiple=True,
    help="Show that for this vocabulary too.",
)
@click.option(
    "--sort",
    type=click.Choice(get_args(Sort)),
    default="match",
    help="length: longest first. [default: match]",
)
@click.option(
    "--limit", type=click.IntRange(min=0), metavar="N", help="Give the first N tokens only."
)
@output_options(LIST_FORMATS)
@filter_options
@encoder_options
def command(
    source: str,
    query: str | None,
    words: str | None,
    others: tuple[str, ...],
    job: Job,
    filters: FilterOptions,
    loading: Loading,
    **keywords: Unpack[_Keywords],
) -> int:
    """Find the tokens whose bytes hold QUERY: exact matches first, then shorter before longer.

    Exits with 1 if there are none. Put -- before a query that starts with a dash.
    """
    vocab = job.load(source, loading)
    vocabs = [vocab, *(job.load(other, loading | {"revision": None}) for other in others)]
    if words is not None:
        if query is not None:
            raise click.UsageError("Give either QUERY or --words.")
        if {*keywords.values(), *filters.values()} - {False, None, (), "match"}:
            job.notes.append(
                "warning: the other options of a search are ignored, because --words is given"
            )
        text = read_input("the words") if words == "-" else read_text(words)
        if not text.strip():
            raise VocabdumpError("it holds no words", "write one to a line", subject=words)
        return _compare(
            job, vocabs, [line.rstrip() for line in re.split("[\r\n]", text) if line.strip()]
        )
    found = vocabdump.search(vocab, query, **keywords, **filters)
    if others:
        is_word = query and not any(keywords[name] for name in ("regex", "hex", "key", "escapes"))
        texts = [query] * bool(is_word) + [token.text for token in found]
        if fragments := texts.count(None):
            job.notes.append(f"{fragments:,} matches are left out, because they are not whole text")
        return _compare(job, vocabs, list(filter(None, texts)))
    job.write_list(found)
    if not job.quiet:
        job.notes += found.notes
    return 0 if found.total else 1


def _compare(job: Job, vocabs: list["vocabdump.Vocab"], words: list[str]) -> int:
    from vocabdump.reports.search import words_lines

    rows = vocabdump.compare_words(vocabs, dict.fromkeys(words))
    job.notes += rows.notes
    if job.format == "table" and job.columns is None:
        job.write_report(list, lambda: words_lines(rows, [vocab.name for vocab in vocabs]))
    else:
        job.write_list(rows)
    return 0 if any(row.one_token for row in rows) else 1
