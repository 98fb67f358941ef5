from typing import Any

import click

from vocabdump.analysis.audit import audit, duplicates
from vocabdump.analysis.fragments import fragments
from vocabdump.analysis.reachability import unreachable
from vocabdump.cli.job import start
from vocabdump.cli.options import output_options, source_options
from vocabdump.cli.reports.audit import audit_lines
from vocabdump.encoder import head_start
from vocabdump.errors import VocabdumpError
from vocabdump.rows import Extra
from vocabdump.vocab import Table, Token, Vocab
from vocabdump.writers.formats import DUMP_FORMATS, REPORT_FORMATS

Listing = tuple[list[Token], dict[str, Extra]]


def _fragments(vocab: Vocab) -> Listing:
    found = fragments(vocab)
    return [each.token for each in found], {
        "opens": Extra("text", [each.opens for each in found]),
        "scripts": Extra("text", ["+".join(each.scripts) or None for each in found]),
        "found_in_ids": Extra("ints", [[token.id for token in each.found_in] for each in found]),
        "found_in": Extra("texts", [[token.text for token in each.found_in] for each in found]),
        "examples": Extra("text", [each.examples or None for each in found]),
    }


def _first_scripts(field: str | None) -> str | None:
    """A lead byte can open dozens of scripts, too many for a table."""
    names = (field or "").split("+")
    return f"{names[0]}+{names[1]}+{len(names) - 2} more" if len(names) > 3 else field


def _unreachable(vocab: Vocab) -> Listing:
    found = unreachable(vocab)
    return [each.token for each in found], {
        "cause": Extra("text", [each.cause for each in found]),
        "encodes_to": Extra("ints", [list(each.encodes_to) for each in found]),
    }


def _duplicates(vocab: Vocab) -> Listing:
    groups = duplicates(vocab)
    return [token for group in groups for token in group], {
        "first_id": Extra("int", [group[0].id for group in groups for _ in group]),
        "copies": Extra("int", [len(group) for group in groups for _ in group]),
    }


_LISTS = {"fragments": _fragments, "unreachable": _unreachable, "duplicates": _duplicates}


@click.command("audit")
@click.argument("source")
@click.option("--quick", is_flag=True, help="Skip the test for unreachable tokens.")
@click.option("--list", "listed", type=click.Choice(list(_LISTS)), help="Give these tokens, not the report.")
@output_options(DUMP_FORMATS)
@source_options
def command(source: str, quick: bool, listed: str | None, **options: Any) -> None:
    """Report what in SOURCE is undecodable, unreachable or missing.

    The report comes as table or json; the other formats are for --list.
    """
    if quick and listed == "unreachable":
        raise VocabdumpError("--quick skips the test that --list unreachable needs; leave out --quick")
    with start(options, DUMP_FORMATS if listed else REPORT_FORMATS) as job:
        if not quick and listed in (None, "unreachable"):
            head_start(source)
        vocab = job.load(source)
        if listed:
            tokens, extra = _LISTS[listed](vocab)
            if job.format == "table" and "scripts" in extra:
                extra["scripts"] = Extra("text", list(map(_first_scripts, extra["scripts"].values)))
            job.write_tokens(Table.of(tokens), vocab.name, extra)
        else:
            result = audit(vocab, quick=quick)
            job.write_report(result.to_dict, lambda: audit_lines(vocab, result))
