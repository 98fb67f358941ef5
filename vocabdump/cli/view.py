import os
from typing import Any

import click

from vocabdump.cli.job import start
from vocabdump.cli.options import output_options, source_options
from vocabdump.errors import VocabdumpError
from vocabdump.writers.page import render_page


@click.command("view")
@click.argument("source")
@click.option("--open", "open_it", is_flag=True, help="Open the page in a browser.")
@output_options()
@source_options
def command(source: str, open_it: bool, **options: Any) -> None:
    """Write one HTML file, which works offline, in which to browse SOURCE.

    With --open and no -o, the file goes to a temporary folder.
    """
    with start(options) as job:
        if job.on_terminal and not open_it:
            raise VocabdumpError("the page is a file for a browser; add -o vocab.html, or --open")
        page = render_page(job.load(source))
        if open_it and job.path is None:
            import tempfile

            job.path = os.path.join(tempfile.mkdtemp(prefix="vocabdump-"), "vocab.html")
        with job.output() as out:
            out.write(page)
        if job.path:
            job.notes.append(f"wrote {job.path} ({len(page) / 1e6:.1f} MB)")
            if open_it and not _open(job.path):
                job.notes.append("warning: no browser could be started; open the file yourself")


def _open(path: str) -> bool:
    import webbrowser
    from pathlib import Path

    return webbrowser.open(Path(path).resolve().as_uri())
