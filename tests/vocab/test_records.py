"""Every list result has its columns, in the library as in the command."""

import io
import json

import pytest

import vocabdump
from tests.released.record import OTHER
from tests.support import ROOT, SAMPLE

LISTS = {
    ("audit", SAMPLE, "--list", "fragments"): lambda sample, other: vocabdump.fragments(sample),
    ("audit", SAMPLE, "--list", "unreachable"): lambda sample, other: vocabdump.unreachable(sample),
    ("audit", ROOT / OTHER, "--list", "duplicates"): lambda sample, other: vocabdump.duplicates(
        other
    ),
    ("diff", ROOT / OTHER, SAMPLE, "--list", "moved"): lambda a, b: vocabdump.diff(
        b, a
    ).moved_tokens(),
    ("diff", ROOT / OTHER, SAMPLE, "--list", "flags"): lambda a, b: vocabdump.diff(
        b, a
    ).flag_changes(),
    ("search", SAMPLE, "好"): lambda sample, other: vocabdump.search(sample, "好"),
}


def written(records, format="json", **options):
    vocabdump.dump(records, out := io.BytesIO(), format=format, **options)
    return out.getvalue()


@pytest.mark.parametrize("format", ["json", "csv", "table"])
@pytest.mark.parametrize("arguments", LISTS, ids=lambda arguments: arguments[-1])
def test_a_result_and_a_plain_copy_of_it_are_written_as_by_the_command(
    sample, cli, arguments, format
):
    records = LISTS[arguments](sample, vocabdump.load(ROOT / OTHER))
    if (arguments[-1], format) == ("fragments", "table"):  # the command lays this one out itself
        format = "jsonl"
    assert (
        written(records, format)
        == written(list(records), format)
        == cli(*arguments, "-f", format).data
    )


@pytest.mark.parametrize(
    "call", [vocabdump.fragments, vocabdump.unreachable, lambda v: vocabdump.special(v).tokens]
)
def test_to_dict_is_the_written_record(sample, call):
    assert [each.to_dict() for each in call(sample)] == json.loads(written(call(sample)))


def test_an_empty_list_keeps_its_columns(sample):
    assert written(vocabdump.unreachable(sample)[:0], "csv").endswith(
        b'"kind","cause","encodes_to","occurs_in"\r\n'
    )


def test_probes_are_records(sample):
    assert (
        written(vocabdump.probe(sample)[:1], "jsonl", columns="id,inside")
        == b'{"id":460,"inside":[97,460,98]}\n'
    )


@pytest.mark.parametrize(("ids", "shares"), [([97], [""]), ([280, 160], ["你", "你"])])
def test_shares_can_be_asked_for_whatever_the_input(cli, ids, shares):
    def run(format):
        return cli("decode", SAMPLE, *ids, "--columns", "id,shares", "-f", format)

    expected = [{"id": id, "shares": each} for id, each in zip(ids, shares, strict=True)]
    assert (
        run("json").json()["tokens"]
        == list(map(json.loads, run("jsonl").out.splitlines()))
        == expected
    )
    assert "shares" in run("table").out


def test_every_list_has_the_to_dict_of_its_command(cli, sample):
    found = vocabdump.search(sample, "好").to_dict()
    assert found == cli("search", SAMPLE, "好", "-f", "json").json()
    assert [record["id"] for record in found] == [288, 300]
    fragments = cli("audit", SAMPLE, "--list", "fragments", "-f", "json").json()
    assert vocabdump.fragments(sample).to_dict() == fragments
