"""The words that `search --words` is given: one on each line, or one field of each record."""

import re

from vocabdump.cli.console import input_stream, read_input
from vocabdump.cli.job import Job
from vocabdump.corpus.texts import read_text
from vocabdump.errors import VocabdumpError
from vocabdump.text.display import quote

# A word, and then a tab and more, or a number such as its frequency.
_TABLE_ROW = re.compile(r'\S\t+\S|^\S+[ ,;]+[0-9.]+(?:[ ,;]\S*)?$|^\[?\{"')


def read_words(path: str, field: str | None, encoding: str | None, job: Job) -> list[str]:
    if field is None:
        text = read_input("the words", encoding) if path == "-" else read_text(path, encoding)
        words = _lines(text)
        _warn_of_a_table(path, words, job)
    else:
        words = _field_values(path, field, encoding, job)
    if not words:
        raise VocabdumpError("it contains no words", "write one on each line", subject=path)
    return words


def _lines(text: str) -> list[str]:
    """Take a word from each line. White space after a word is dropped, but a line of it counts."""
    return [line.rstrip() or line for line in re.split("[\r\n]", text) if line]


def _warn_of_a_table(path: str, words: list[str], job: Job) -> None:
    rows = list(filter(_TABLE_ROW.search, words))
    if rows and 2 * len(rows) >= len(words):
        job.warn(
            f"the lines of {path} seem to have several columns, as in {quote(rows[0])}, and each "
            "whole line was taken as one word; keep only the words, or name a column of the "
            "header with --field"
        )


def _field_values(path: str, field: str, encoding: str | None, job: Job) -> list[str]:
    from vocabdump.corpus.files import Corpus
    from vocabdump.corpus.streams import StandardInput

    corpus = Corpus(field, encoding)
    if path == "-":
        texts = corpus.open_file(StandardInput(input_stream("the words")))
    else:
        texts = corpus.file(path)
    words = []
    for text in texts:
        if not isinstance(text, str):
            raise VocabdumpError(
                f"it has no records with the field {field!r}",
                "give JSON, Parquet, Arrow, or CSV with a header; or leave out --field",
                subject=path,
            )
        words.append(text)
    job.notes += corpus.notes
    return list(filter(None, words))
