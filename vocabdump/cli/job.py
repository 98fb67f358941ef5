"""One run of a command: where its data goes, and the notes for standard error."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Any, TypedDict

import vocabdump
from vocabdump.cli.console import standard_output
from vocabdump.cli.terminal import standard_screen
from vocabdump.errors import VocabdumpError
from vocabdump.terminal.screen import screen
from vocabdump.text.spelling import SpellingName
from vocabdump.writers.formats import Format, choose_format
from vocabdump.writers.output import Sink, output_file


class Loading(TypedDict):
    """The keywords of `load`."""

    revision: str | None
    sidecars: bool
    spelling: SpellingName | None
    split: str | None


class Job:
    """Notes wait for the end, so that an error stays one line."""

    def __init__(
        self,
        formats: tuple[Format, ...],
        output: str | None,
        quiet: bool,
        format: Format | None = None,
        columns: str | None = None,
        raw: bool = False,
    ) -> None:
        self.path = None if output in ("-", "/dev/stdout") else output
        self.on_terminal = self.path is None and sys.stdout is not None and sys.stdout.isatty()
        self.format = choose_format(format, self.path, formats) if formats else "table"
        self._for_people = self.on_terminal and bool(formats) and self.format == "table"
        if self._for_people:
            screen.set(standard_screen())
        self.quiet, self.columns, self.raw = quiet, columns, raw
        self.notes: list[str] = []
        if self.format == "parquet" and self.on_terminal:
            raise VocabdumpError(
                "Parquet is binary, and would garble the terminal; add -o FILE.parquet"
            )

    def load(self, source: str, loading: Loading) -> "vocabdump.Vocab":
        vocab = vocabdump.load(source, **loading)
        main, *others = vocab.files
        is_local = os.path.lexists(os.path.expanduser(vocab.name))
        names = [
            main if is_local or main == vocab.name else f"{vocab.name}: {os.path.basename(main)}",
            *map(os.path.basename, others),
        ]
        self.notes.append(f"read {', '.join(names)} ({len(vocab):,} tokens, {vocab.key_spelling})")
        self.notes += (f"warning: {warning}" for warning in vocab.warnings)
        return vocab

    def output(self) -> AbstractContextManager[Sink]:
        return standard_output(self._for_people) if self.path is None else output_file(self.path)

    def write_list(self, records: Iterable[Any]) -> None:
        with self.output() as out:
            self.notes += vocabdump.dump(
                records, out, format=self.format, columns=self.columns, raw=self.raw
            ).notes

    def write_report(
        self, document: Callable[[], object], lines: Callable[[], Iterable[str]]
    ) -> None:
        """A result as JSON, or as lines for people. Only the one that is needed is made."""
        from vocabdump.writers.json import write_document
        from vocabdump.writers.table import write_lines

        with self.output() as out:
            if self.format == "json":
                write_document(document(), out)
            else:
                write_lines(lines(), out)

    def write_sequence(self, decoded: "vocabdump.Decoded", cuts: bool = False) -> None:
        from vocabdump.reports.decode import write_sequence

        self.notes += decoded.notes
        if self.format not in ("table", "json"):
            self.write_list(decoded.tokens)
            return
        with self.output() as out:
            self.notes += write_sequence(decoded, out, self.format, self.columns, self.raw, cuts)
