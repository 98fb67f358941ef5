from typing import TypedDict, Unpack, get_args

import click

import vocabdump
from vocabdump.analysis.search.matches import Sort
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import TEXT, Filters, TakesNegativeNumbers, encoder_options, filter_options, output_options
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
    script: tuple[str, ...]
    sort: Sort
    limit: int | None


@click.command("search", cls=TakesNegativeNumbers)
@click.argument("source")
@click.argument("query", metavar="[QUERY]", type=TEXT, required=False)
@click.option("--exact", is_flag=True, help="The whole token must match.")
@click.option("--prefix", is_flag=True, help="The token must start with the query.")
@click.option("--suffix", is_flag=True, help="The token must end with the query.")
@click.option("-i", "--ignore-case", is_flag=True, help="Use Unicode case folding.")
@click.option("--regex", is_flag=True, help="The query is a regular expression.")
@click.option("--hex", is_flag=True, help="The query is bytes in hex, as in e4bd.")
@click.option("--key", is_flag=True, help="Search the stored keys, not the bytes.")
@click.option("--escapes", is_flag=True, help=r"The query has escapes such as \n and \xe4.")
@click.option("--script", metavar="NAME", multiple=True, help="Only tokens that hold this Unicode script.")
@click.option(
    "--sort", type=click.Choice(get_args(Sort)), default="match", help="length: longest first. [default: match]"
)
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Give the first N tokens only.")
@output_options(LIST_FORMATS)
@filter_options
@encoder_options
def command(
    source: str, query: str | None, job: Job, filters: Filters, loading: Loading, **keywords: Unpack[_Keywords]
) -> int:
    """Find the tokens whose bytes hold QUERY: exact matches first, then shorter before longer.

    Exits with 1 if there are none. Put -- before a query that starts with a dash.
    """
    found = vocabdump.search(job.load(source, loading), query, **keywords, **filters)
    job.write_list(found)
    if not job.quiet:
        job.notes += found.notes
    return 0 if found.total else 1
