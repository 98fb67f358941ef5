"""One run of a command: where its data goes, and the notes for standard error."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import vocabdump
from vocabdump.cli.console import say, standard_output
from vocabdump.errors import VocabdumpError
from vocabdump.notes import is_warning, plural, warning
from vocabdump.text.spelling import SpellingName
from vocabdump.writers.output import (
    Format,
    Match,
    Sink,
    check_output,
    choose_format,
    output_file,
    write_lines,
)

_FORMAT_NAMES = {"table": "a table", "jsonl": "JSON Lines", "parquet": "Parquet", "ids": "ids"}


class Loading(NamedTuple):
    """The options for reading a SOURCE."""

    revision: str | None = None
    no_sidecars: bool = False
    spelling: SpellingName | None = None
    split: str | None = None


class Writing(NamedTuple):
    """The options for the output."""

    output: str | None
    quiet: bool
    format: Format | None = None
    columns: str | None = None
    raw: bool = False
    limit: int | None = None


class Job:
    """Loads a command's sources and writes its result.

    Notes are kept until the end, so that an error stays one line.
    """

    def __init__(self, formats: tuple[Format, ...], loading: Loading, writing: Writing) -> None:
        self.loading = loading
        output, self.quiet, format, self.columns, self.raw, self.limit = writing
        self.path = None if output in ("-", "/dev/stdout") else output
        self.on_terminal = self.path is None and sys.stdout is not None and sys.stdout.isatty()
        self.format = choose_format(format, self.path, formats) if formats else "table"
        self.is_table_on_terminal = self.on_terminal and bool(formats) and self.format == "table"
        self._has_columns = "csv" in formats
        self.notes: list[str] = []
        if self.format == "parquet" and self.on_terminal:
            raise VocabdumpError(
                "Parquet is binary, and cannot be shown in a terminal", "add -o FILE.parquet"
            )

    @property
    def wants_report(self) -> bool:
        """Whether a list should be laid out for people, and not given as plain records."""
        return self.format == "table" and self.columns is None

    def warn(self, text: str) -> None:
        self.notes.append(warning(text))

    def warn_of_encoding(self, encoding: str | None) -> None:
        """Warn of --encoding where the text is an argument."""
        if encoding:
            self.warn("--encoding is ignored, because it is only for files and standard input")

    def warn_of_list_options(self) -> None:
        """Warn of what does nothing for a report. An unknown column is an error."""
        if self.limit is not None:
            self.limit = None
            self.warn("--limit is ignored, because it is only for --list")
        if self.columns is not None and not self._has_columns:
            from vocabdump.vocab.records import frame_of

            try:
                frame_of([], self.columns)
            except VocabdumpError as error:
                raise VocabdumpError("--columns is only for --list", error.detail) from None
            self.warn("--columns is ignored, because it is only for --list")

    def load(self, source: str, loading: Loading | None = None) -> "vocabdump.Vocab":
        """Load a SOURCE, and note which files were read."""
        revision, no_sidecars, spelling, split = loading or self.loading
        vocab = vocabdump.load(
            source, revision=revision, sidecars=not no_sidecars, spelling=spelling, split=split
        )
        main, *others = vocab.files
        is_local = os.path.lexists(os.path.expanduser(vocab.name))
        if not is_local and main != vocab.name:  # its path in the Hub cache would say little
            main = f"{vocab.name}: {os.path.basename(main)}"
        names = ", ".join([main, *map(os.path.basename, others)])
        written = f", written as {vocab.facts.notation}" if vocab.facts.notation else ""
        self.notes.append(f"read {names} ({len(vocab):,} tokens, {vocab.key_spelling}{written})")
        self._note(vocab)
        return vocab

    def load_several(
        self, source: str, others: Sequence[str], for_others: Loading | None = None
    ) -> list["vocabdump.Vocab"]:
        """Load SOURCE and those that it is compared with. --revision applies to the first alone."""
        if not others:
            return [self.load(source)]
        for_others = for_others or self.loading._replace(revision=None)
        loaded = [self.load(source, self.loading._replace(split=None))]
        loaded += [self.load(other, for_others._replace(split=None)) for other in others]
        vocabs = vocabdump.for_comparison(loaded, split=self.loading.split)
        for vocab in vocabs:
            self._note(vocab)
        return vocabs

    def _note(self, vocab: "vocabdump.Vocab") -> None:
        self.notes += [*vocab.notes, *map(warning, vocab.warnings)]

    @contextmanager
    def output(self, what: str) -> Iterator[Sink]:
        """Open the output. For a file, a note then says that `what` was written there."""
        if self.path is None:
            with standard_output(page=self.is_table_on_terminal) as out:
                yield out
            return
        with output_file(self.path) as out:
            yield out
        if os.path.isfile(self.path):
            size = os.path.getsize(self.path)
            in_words = f"{size / 1e6:.1f} MB" if size >= 100_000 else plural(size, "byte")
            self.notes.append(f"wrote {what} to {self.path} ({in_words})")

    def check_list_output(self, kind: type) -> None:
        """Fail now, before any long work, if a list of this kind could not be written."""
        from vocabdump.writers.dump import check_layout

        check_layout(vocabdump.Records([], "", kind).as_frame(self.columns), self.format, self.raw)
        if self.path is not None:
            check_output(self.path)

    def write_list(
        self, records: "vocabdump.Vocab | list[Any]", width: int | None = None, match: Match = None
    ) -> None:
        """Write records in the chosen format. A table is cut to `width`, also in a file."""
        from vocabdump.vocab.records import frame_of
        from vocabdump.writers.dump import check_layout, write_frame

        frame = frame_of(records, self.columns)
        if self.limit is not None and self.limit < frame.size:
            self.notes.append(f"these are the first {self.limit:,} of {frame.size:,} rows")
            frame.size = self.limit
        rows = plural(frame.size, "token" if frame.has_tokens else "row")
        what = f"{rows} as {_FORMAT_NAMES.get(self.format, self.format.upper())}"
        if self.format == "map":  # it may have fewer entries, and has a note of its own for that
            what = "a {text: id} map"
        with self.output(what) as out:
            self.notes += check_layout(frame, self.format, self.raw)
            if note := write_frame(frame, out, self.format, self.raw, width, match):
                self.notes.append(note)

    def write_lines(self, lines: Iterable[str]) -> None:
        with self._report_output("the report") as out:
            write_lines(lines, out)

    def write_report(
        self, document: Callable[[], object], lines: Callable[[], Iterable[str]]
    ) -> None:
        """Write a result as JSON, or as lines for people. Only the one that is needed is made."""
        if self.format != "json":
            self.write_lines(lines())
            return
        from vocabdump.writers.json import write_document

        with self._report_output("the report as JSON") as out:
            write_document(document(), out)

    def _report_output(self, what: str) -> AbstractContextManager[Sink]:
        if self.raw:
            self.warn("--raw is ignored, because it is only for lists in CSV and TSV")
        return self.output(what)

    def say_notes(self) -> None:
        for note in dict.fromkeys(self.notes):
            if not self.quiet or is_warning(note):
                say(note)
