"""One run of a command: where its data goes, and the notes for standard error."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from vocabdump import progress
from vocabdump.cli.console import ProgressBars, say, standard_output
from vocabdump.errors import VocabdumpError
from vocabdump.writers.formats import choose_format, write_rows
from vocabdump.writers.output import Sink, output_file

if TYPE_CHECKING:
    from vocabdump.vocab import Table, Vocab
    from vocabdump.vocab.columns import Extra


class Job:
    """Holds the options that the commands share. Notes wait for the end, so an error stays one line."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        self.path: str | None = None if options["output"] in ("-", "/dev/stdout") else options["output"]
        self.quiet: bool = options["quiet"]
        self.on_terminal = self.path is None and sys.stdout is not None and sys.stdout.isatty()
        self.format = "table"
        self.notes: list[str] = []
        self._inputs: list[str] = []

    def choose_format(self, choices: tuple[str, ...]) -> None:
        self.format = choose_format(self.options["format"], self.path, choices)
        if self.format == "parquet" and self.on_terminal:
            raise VocabdumpError("Parquet is binary, and would garble the terminal; add -o FILE.parquet")

    def load(self, source: str, **overrides: str | None) -> "Vocab":
        from vocabdump.readers.load import load

        settings = {name: overrides.get(name) or self.options[name] for name in ("revision", "spelling")}
        vocab = load(source, sidecars=not self.options["no_sidecars"], **settings)
        self._inputs += vocab.meta.input_files()
        self.notes.append(_describe(vocab))
        self.notes += (f"warning: {warning}" for warning in vocab.warnings)
        return vocab

    def filtered(self, vocab: "Vocab") -> "Table":
        from vocabdump.analysis.select import Filters

        return Filters._make(self.options[name] for name in Filters._fields).apply(vocab.table)

    def output(self) -> AbstractContextManager[Sink]:
        return standard_output() if self.path is None else output_file(self.path, self._inputs)

    def write_tokens(self, table: "Table", source: str, extra: "dict[str, Extra] | None" = None) -> None:
        from vocabdump.vocab.columns import Rows

        rows = Rows(table, source, self.options["columns"], extra)
        with self.output() as out:
            if note := write_rows(rows, out, self.format, self.options["raw"]):
                self.notes.append(note)

    def write_report(self, document: Callable[[], object], lines: Callable[[], Iterable[str]]) -> None:
        """A result as JSON, or as lines for people. Only the one that is needed is made."""
        if self.format == "json":
            from vocabdump.writers.json import write_document

            content = document()
            with self.output() as out:
                write_document(content, out)
        else:
            text = "".join(f"{line}\n" for line in lines())
            with self.output() as out:
                out.write(text.encode(errors="backslashreplace"))


@contextmanager
def start(options: dict[str, Any], formats: tuple[str, ...] = ()) -> Iterator[Job]:
    job = Job(options)
    if formats:
        job.choose_format(formats)
    wants_bars = not job.quiet and sys.stderr is not None and sys.stderr.isatty()
    progress.watcher.set(ProgressBars(job.on_terminal) if wants_bars else None)
    yield job
    for note in [] if job.quiet else job.notes:
        say(note)


def _describe(vocab: "Vocab") -> str:
    main, *others = vocab.files
    is_local = os.path.lexists(os.path.expanduser(vocab.name))
    names = [main if is_local else f"{vocab.name}: {os.path.basename(main)}", *map(os.path.basename, others)]
    return f"read {', '.join(names)} ({len(vocab):,} tokens, {vocab.spelling_rules})"
