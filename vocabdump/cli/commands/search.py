"""`vocabdump search`."""

from typing import NamedTuple, get_args

import click

import vocabdump
from vocabdump.analysis.search import Query, Sort
from vocabdump.cli import options
from vocabdump.cli.command import Command
from vocabdump.cli.inputs import encoding_option, field_option
from vocabdump.cli.job import Job
from vocabdump.vocab import Vocab
from vocabdump.writers.output import LIST_FORMATS

_EXAMPLES = (
    "search Qwen/Qwen2.5-7B 你好",
    "search ./model --escapes '\\n\\n'",
    "search ./model --sort length --limit 20",
    "search ./model --characters gb2312 --vs openai-community/gpt2",
    "search ./model --words terms.txt --vs openai-community/gpt2",
)


class Lookup(NamedTuple):
    """The options of the two searches that take a list in place of a Query."""

    words: tuple[str, ...]
    characters: tuple[str, ...]
    missing: bool
    field: tuple[str, ...]
    encoding: str | None


@click.command("search", cls=Command, examples=_EXAMPLES)
@click.argument("source", type=options.PATH)
@click.argument("text", metavar="[QUERY]", type=options.TEXT, required=False)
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
    type=options.PATH,
    metavar="FILE",
    multiple=True,
    help="Show how many tokens each word takes. One word on each line. Can be repeated.",
)
@click.option(
    "--characters",
    type=options.PATH,
    metavar="SET",
    multiple=True,
    help="Show which characters have a token: a script, emoji, gb2312, gbk, big5, shift_jis, "
    "euc_kr or a text file. Can be repeated.",
)
@click.option("--missing", is_flag=True, help="List only the words or characters without a token.")
@field_option
@encoding_option
@options.vs_option
@click.option(
    "--sort",
    type=click.Choice(get_args(Sort)),
    default="match",
    help="length: longest first. [default: match]",
)
@options.limit_option
@options.output_options(LIST_FORMATS)
@options.filter_options
@options.encoder_options
def command(
    source: str, query: Query, lookup: Lookup, others: tuple[str, ...], sort: Sort, job: Job
) -> int:
    """Find the tokens whose bytes contain QUERY: exact matches first, then shorter before longer.

    Exits with 1 if there are none. Put -- before a query that starts with a dash.
    """
    has_list = bool(lookup.words or lookup.characters)
    if sum([query.text is not None, bool(lookup.words), bool(lookup.characters)]) > 1:
        raise click.UsageError("Give only one of QUERY, --words and --characters.")
    if lookup.missing and not has_list:
        raise click.UsageError("--missing is about --words or --characters; add one of them.")
    if query.filters.are_given and has_list:
        raise click.UsageError(
            "Filters such as --script choose among tokens, so they do not go with --words or "
            "--characters. For one script's characters, give its name to --characters."
        )
    vocabs = job.load_several(source, others)
    if has_list:
        return _look_up(job, vocabs, lookup, sort != "match" or any(query.flags.values()))
    if lookup.field or lookup.encoding:
        job.warn("--field and --encoding are ignored, because they are only for a file")
    return _find(job, vocabs, query, sort)


def _find(job: Job, vocabs: list[Vocab], query: Query, sort: Sort) -> int:
    limit, job.limit = job.limit, None  # it counts matches, which the search itself cuts off
    keywords = query.flags | query.filters._asdict()
    found, *others = (
        vocabdump.search(vocab, query.text, sort=sort, limit=limit, **keywords) for vocab in vocabs
    )
    if others:
        from vocabdump.cli.search_words import compare_matches

        return compare_matches(job, vocabs, query, [found, *others], limit)
    job.write_list(found, match=query.span)
    job.notes += query.warnings() if job.quiet else found.notes
    return 0 if found.total else 1


def _look_up(job: Job, vocabs: list[Vocab], lookup: Lookup, has_other_options: bool) -> int:
    words, characters, missing, fields, encoding = lookup
    lists_characters = bool(characters) and (missing or not job.wants_report)
    if has_other_options or (job.limit and not lists_characters):
        asked = "--words" if words else "--characters"
        job.warn(f"the other options of a search are ignored, because {asked} is given")
    if characters:
        from vocabdump.cli.search_characters import compare_characters

        return compare_characters(job, vocabs, characters, fields, encoding, missing)
    from vocabdump.cli.search_words import compare_words, read_words

    job.limit = None
    listed = [word for path in words for word in read_words(path, fields, encoding, job)]
    return compare_words(job, vocabs, list(dict.fromkeys(listed)), missing)
