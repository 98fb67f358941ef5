"""The result of `decode` and `encode`."""

from vocabdump.analysis.decode import Decoded
from vocabdump.cli.job import Job
from vocabdump.vocab import Table
from vocabdump.vocab.columns import Extra, Rows
from vocabdump.writers.formats import REPORT_FORMATS
from vocabdump.writers.table import write_lines, write_table


def write_sequence(job: Job, decoded: Decoded, source: str) -> None:
    job.notes += decoded.notes
    table = Table.of(decoded.tokens)
    if job.format not in REPORT_FORMATS:
        job.write_tokens(table, source)
        return
    shared = decoded.shared
    extra = {"shares": Extra("text", shared)} if job.format == "table" and any(shared) else None
    rows = Rows(table, source, job.options["columns"], extra)
    rows.refuse_bytes()
    if job.format == "json":
        tokens = [{name: getattr(token, name) for name in rows.names} for token in decoded.tokens]
        job.write_report(lambda: decoded.to_dict() | {"tokens": tokens}, list)
        return
    with job.output() as out:
        write_lines([f'"{decoded.display}"', ""], out)
        write_table(rows, out)
