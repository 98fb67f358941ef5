"""The table of `search --vs` and `--words`: a line for each word, and a column for each vocabulary."""

from collections.abc import Sequence

from vocabdump.analysis.search.words import WordSplit
from vocabdump.reports.layout import short_names
from vocabdump.terminal.columns import aligned
from vocabdump.terminal.screen import Styled
from vocabdump.text.display import escape


def words_lines(rows: Sequence[WordSplit], names: Sequence[str]) -> list[str]:
    table = [["word", *short_names(names)]]
    for start in range(0, len(rows), len(names)):
        table.append(
            [f'"{escape(rows[start].word)}"', *map(_cell, rows[start : start + len(names)])]
        )
    totals = (
        sum(row.one_token for row in rows[place :: len(names)]) for place in range(len(names))
    )
    return aligned(
        [*table, ["one token", *(f"{total:,} of {len(table) - 1:,}" for total in totals)]]
    )


def _cell(row: WordSplit) -> str:
    if row.one_token:
        return Styled(f"yes, {row.ids[0]}", "good")
    return f"no, {len(row.ids)} tokens" if len(row.ids) > 1 else "no, unknown"
