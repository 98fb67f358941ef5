"""`vocabdump view`."""

import os
import tempfile
import webbrowser
from pathlib import Path

import click

import vocabdump
from vocabdump.cli.command import Command
from vocabdump.cli.job import Job
from vocabdump.cli.options import PATH, output_options, source_options
from vocabdump.errors import VocabdumpError
from vocabdump.notes import plural

_EXAMPLES = ("view Qwen/Qwen2.5-7B --open", "view ./model -o vocab.html")


@click.command("view", cls=Command, examples=_EXAMPLES)
@click.argument("source", type=PATH)
@click.option("--open", "open_it", is_flag=True, help="Open the page in a browser.")
@output_options()
@source_options
def command(source: str, open_it: bool, job: Job) -> None:
    """Write an HTML page for browsing SOURCE. It is one file, and works offline.

    With --open and no -o, the file goes to a temporary folder.
    """
    if job.on_terminal and not open_it:
        raise VocabdumpError("the page is a file for a browser", "add -o vocab.html, or --open")
    vocab = job.load(source)
    if open_it and job.path is None:
        job.path = os.path.join(tempfile.mkdtemp(prefix="vocabdump-"), "vocab.html")
    with job.output(f"a page of {plural(len(vocab), 'token')}") as out:
        vocabdump.view(vocab, out)
    if not open_it or job.path is None or not os.path.isfile(job.path):
        return
    if not webbrowser.open(Path(job.path).resolve().as_uri()):
        job.warn("no browser could be started; open the file yourself")
