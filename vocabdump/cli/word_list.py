"""The words that `search --words` is given: one on each line, or one field of each record."""

import re
from collections.abc import Sequence
from itertools import chain

from vocabdump.cli.console import input_stream, read_input
from vocabdump.cli.job import Job
from vocabdump.corpus.texts import StandardInput, check_size, read_text
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import quote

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


def read_words(path: str, fields: Sequence[str], encoding: str | None, job: Job) -> list[str]:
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
