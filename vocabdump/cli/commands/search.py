"""`vocabdump search`."""

from typing import Any, get_args

import click

import vocabdump
from vocabdump.analysis.search import Sort
from vocabdump.cli.command import Command
from vocabdump.cli.inputs import encoding_option, field_option
from vocabdump.cli.job import Job
from vocabdump.cli.options import (
    PATH,
    TEXT,
    any_given,
    encoder_options,
    filter_options,
    filters_in,
    output_options,
    vs_option,
)
from vocabdump.text.utf8 import loose_bytes
from vocabdump.writers.output import LIST_FORMATS

_EXAMPLES = (
    "search Qwen/Qwen2.5-7B 你好",
    "search ./model --escapes '\\n\\n'",
    "search ./model --sort length --limit 20",
    "search ./model --characters gb2312 --vs openai-community/gpt2",
    "search ./model --words terms.txt --vs openai-community/gpt2",
)


@click.command("search", cls=Command, examples=_EXAMPLES)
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
@click.option(
    "--characters",
    type=PATH,
    metavar="SET",
    multiple=True,
    help="Show which characters have a token: a script, emoji, gb2312, gbk, big5, shift_jis, "
    "euc_kr or a text file. Can be repeated.",
)
@click.option("--missing", is_flag=True, help="List only the words or characters without a token.")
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
    characters: tuple[str, ...],
    missing: bool,
    field: tuple[str, ...],
    encoding: str | None,
    others: tuple[str, ...],
    job: Job,
    **keywords: Any,
) -> int:
    """Find the tokens whose bytes contain QUERY: exact matches first, then shorter before longer.

    Exits with 1 if there are none. Put -- before a query that starts with a dash.
    """
    filters = filters_in(keywords)
    if sum([query is not None, bool(words), bool(characters)]) > 1:
        raise click.UsageError("Give only one of QUERY, --words and --characters.")
    if missing and not (words or characters):
        raise click.UsageError("--missing is about --words or --characters; add one of them.")
    if any_given(filters) and (words or characters):
        raise click.UsageError(
            "Filters such as --script choose among tokens, so they do not go with --words or "
            "--characters. For one script's characters, give its name to --characters."
        )
    vocabs = job.load_several(source, others)
    if words or characters:
        lists_rows = bool(characters) and (missing or not job.wants_report)
        job.limit = keywords["limit"] if lists_rows else None
        limit = None if lists_rows else keywords["limit"]
        unused = {**keywords, "sort": keywords["sort"] != "match", "limit": limit}
        if any_given(unused):
            asked = "--words" if words else "--characters"
            job.warn(f"the other options of a search are ignored, because {asked} is given")
    if words:
        from vocabdump.cli.search_words import compare_words, read_words

        listed = [word for path in words for word in read_words(path, field, encoding, job)]
        return compare_words(job, vocabs, list(dict.fromkeys(listed)), missing)
    if characters:
        from vocabdump.cli.search_characters import compare_characters

        return compare_characters(job, vocabs, characters, field, encoding, missing)
    if field or encoding:
        job.warn("--field and --encoding are ignored, because they are only for a file")
    results = [vocabdump.search(vocab, query, **keywords, **filters) for vocab in vocabs]
    if others:
        from vocabdump.cli.search_words import compare_matches

        is_plain = not any(keywords[name] for name in ("regex", "hex", "key", "escapes"))
        first = [loose_bytes(query)] if query and is_plain and not any_given(filters) else []
        return compare_matches(job, vocabs, results, first, keywords["limit"])
    (found,) = results
    job.write_list(found)
    job.notes += found.warnings if job.quiet else found.notes
    return 0 if found.total else 1
