"""`vocabdump audit`."""

import click

import vocabdump
from vocabdump.cli.job import Job, Loading
from vocabdump.cli.options import ONLY_ONCE, PATH, encoder_options, examples, output_options
from vocabdump.cli.report_audit import audit_lines
from vocabdump.errors import VocabdumpError
from vocabdump.writers.output import REPORT_FORMATS

_FRAGMENTS_WIDTH = 100  # a fragment can have 64 examples
_EXAMPLES = examples(
    "audit Qwen/Qwen2.5-7B",
    "audit ./model --list unreachable -o unreachable.csv",
    "audit openai-community/gpt2 --weights",
)


@click.command("audit", epilog=_EXAMPLES)
@click.argument("source", type=PATH)
@click.option("--quick", is_flag=True, help="Skip the test for unreachable tokens.")
@click.option(
    "--weights", is_flag=True, help="Also read the embeddings, and find untrained tokens."
)
@click.option(
    "--weights-from",
    type=PATH,
    metavar="PATH",
    help="Like --weights, but from this file, folder or Hub id.",
    **ONLY_ONCE,
)
@click.option(
    "--script",
    metavar="NAME",
    multiple=True,
    help="List only tokens that contain a character of this Unicode script, or can start one.",
)
@output_options(REPORT_FORMATS, lists=["fragments", "unreachable", "duplicates", "under-trained"])
@encoder_options
def command(
    source: str,
    quick: bool,
    weights: bool,
    weights_from: str | None,
    script: tuple[str, ...],
    listed: str | None,
    job: Job,
    loading: Loading,
) -> None:
    """Report the fragments, the unreachable tokens and the missing bytes of SOURCE.

    The report is a table or JSON. The other formats are for --list.
    """
    if quick and listed == "unreachable":
        raise VocabdumpError(
            "--quick skips the test that --list unreachable needs", "leave out --quick"
        )
    vocab = job.load(source, loading)
    if listed:
        if quick:
            job.warn("--quick is ignored, because it is only for the report")
        if listed == "under-trained":
            records = vocabdump.under_trained(vocab, weights_from, script=script)
        else:
            if weights or weights_from:
                job.warn(f"no weights are read for --list {listed}")
            records = getattr(vocabdump, listed)(vocab, script=script)
        job.notes += records.notes
        if listed == "fragments" and job.wants_report:
            records.sort(key=lambda fragment: -fragment.token.length)
            job.write_list(records, width=_FRAGMENTS_WIDTH)
        else:
            job.write_list(records)
    else:
        if script:
            job.warn("--script is ignored, because it is only for --list")
        result = vocabdump.audit(vocab, quick=quick, weights=weights_from or weights)
        job.notes += result.notes
        job.write_report(result.to_dict, lambda: audit_lines(vocab, result))
