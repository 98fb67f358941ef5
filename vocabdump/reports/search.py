"""The table of `search --vs` and `--words`: a line for each word, for all vocabularies."""

from collections.abc import Sequence

from vocabdump.analysis.search.words import WordSplit
from vocabdump.reports.layout import headings, short_names
from vocabdump.terminal import Styled, aligned
from vocabdump.text.display import display, escape


def words_lines(
    rows: Sequence[WordSplit], words: Sequence[str | bytes], names: Sequence[str]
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


def _cells(row: WordSplit) -> list[str]:
    """Show the number of tokens and, if it is one, its id. Its text is added where it differs."""
    if not row.one_token:
        return [str(len(row.ids)) if len(row.ids) > 1 else "unknown", "-"]
    id = str(row.ids[0]) if row.exact else f'{row.ids[0]} "{row.pieces[0]}"'
    return [Styled("1", "good"), id]
