from typing import Any

import click

from vocabdump.analysis.search.hints import search_hints
from vocabdump.analysis.search.matches import SORTS, Query, find
from vocabdump.cli.job import start
from vocabdump.cli.options import TEXT, TakesNegativeNumbers, filter_options, output_options, source_options
from vocabdump.writers.formats import LIST_FORMATS


@click.command("search", cls=TakesNegativeNumbers)
@click.argument("source")
@click.argument("text", metavar="[QUERY]", type=TEXT, required=False)
@click.option("--exact", is_flag=True, help="The whole token must match.")
@click.option("--prefix", is_flag=True, help="The token must start with the query.")
@click.option("--suffix", is_flag=True, help="The token must end with the query.")
@click.option("-i", "--ignore-case", is_flag=True, help="Use Unicode case folding.")
@click.option("--regex", is_flag=True, help="The query is a regular expression.")
@click.option("--hex", is_flag=True, help="The query is bytes in hex, as in e4bd.")
@click.option("--key", is_flag=True, help="Search the stored keys, not the bytes.")
@click.option("--escapes", is_flag=True, help=r"The query has escapes such as \n and \xe4.")
@click.option("--script", "scripts", metavar="NAME", multiple=True, help="Only tokens that hold this Unicode script.")
@click.option("--sort", type=click.Choice(SORTS), default="match", help="length: longest first. [default: match]")
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Give the first N tokens only.")
@output_options(LIST_FORMATS)
@filter_options
@source_options
def command(source: str, sort: str, limit: int | None, **options: Any) -> int:
    """Find the tokens whose bytes hold QUERY: exact matches first, then shorter before longer.

    Exits with 1 if there are none. Put -- before a query that starts with a dash.
    """
    query = Query._make(options[name] for name in Query._fields)
    query.check()
    with start(options, LIST_FORMATS) as job:
        vocab = job.load(source)
        found = find(job.filtered(vocab), query, sort)
        job.write_tokens(found.take(slice(limit)), vocab.name)
        if not found.size:
            job.notes.append("no token matches")
        elif limit is not None and limit < found.size:
            job.notes.append(f"these are the first {limit:,} of {found.size:,} matches")
        if not job.quiet:
            job.notes += search_hints(vocab, query, found)
    return 0 if found.size else 1
