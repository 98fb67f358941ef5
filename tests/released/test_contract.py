"""Check that stored files still open, and that the last release's documented outputs still hold."""

import contextlib
import io
import json
import os
import pickle
import shlex
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest

import vocabdump
from tests.released.record import OTHER, commands, results, signature
from tests.support import ROOT, SAMPLE, editing, process

CONTRACTS = {
    path.parent: json.loads(path.read_bytes())
    for path in Path(__file__).parent.glob("*/contract.json")
}
PROSE = {
    *("message", "meaning", "caveat", "definitions", "notes", "a", "b"),
    *("not_checked", "not_compared", "unreachable_not_checked"),
}
ATTRIBUTES = {
    "Vocab": "name format spelling files warnings",
    "Token": "id token text display hex utf8 added special kind bytes length score script to_dict",
    "Dumped": "format tokens notes",
    "Decoded": "bytes text display hex tokens ids shared notes to_dict",
    "Ungarbled": "bytes text display hex reading notes to_dict",
    "Audit": """tokens ordinary added special unused highest_id gaps duplicate_ids
        embedding_rows padding_rows utf8 utf8_single_byte fragments
        fragments_longer_than_one_byte replacement_character shown_as_replacement missing_bytes
        needed_missing_bytes unreachable unreachable_not_checked scripts longest
        longest_by_script to_dict""",
    "Fragment": "token opens scripts examples found_in",
    "Unreachable": "token encodes_to cause",
    "SpecialReport": "tokens findings not_checked stop_ids adds_before adds_after to_dict",
    "AddedTokenInfo": "token flags roles to_dict",
    "Finding": "code level message ids files to_dict",
    "TokenProbe": "token alone inside whole after_skip to_dict",
    "TextProbe": "text ids kept kept_ids skipped skipped_ids injected to_dict",
    "Diff": """verdict first_difference same moved only_a only_b reused flags filler_a filler_b
        moved_tokens flag_changes only_a_tokens only_b_tokens to_dict""",
    "BanList": "ids holding opening added_holding cost for_consumer",
}
# More of them, by the name of a result in `results`.
MORE_ATTRIBUTES = {
    "select": "notes to_pandas to_arrow",
    "search": "total notes",
    "decoded": "labels",
    "explanation": "token tree builds reachable cause encodes_to notes to_dict",
    "audit": "unreachable_by_script under_trained notes",
    "counts": """source file tokens bytes characters bytes_per_token tokens_per_word distinct
        fragment_tokens unknown_tokens renyi_efficiency words by_id notes used unused broken
        split_words to_dict""",
    "special": "stops_by_name turn_end",
    "probe_text": "notes",
    "diff": "rules not_compared same_encoding reused_tokens",
    "rule_change": "what a b to_dict",
    "ban": "added_opening",
}


def each(part):
    return [
        pytest.param(folder, name, id=f"{folder.name}-{name}")
        for folder in CONTRACTS
        for name in CONTRACTS[folder][part]
    ]


@pytest.fixture(scope="module")
def other():
    return vocabdump.load(ROOT / OTHER)


@pytest.mark.parametrize(("folder", "name"), each("names"))
def test_names(folder, name):
    assert name in vocabdump.__all__
    assert getattr(vocabdump, name).__name__ == name


@pytest.mark.parametrize(("folder", "name"), each("calls"))
def test_arguments(folder, name):
    released, now = CONTRACTS[folder]["calls"][name], signature(getattr(vocabdump, name))
    positional = [argument for argument in released if argument[1] != "KEYWORD_ONLY"]
    assert now[: len(positional)] == positional
    assert [argument for argument in released if argument not in now] == []
    assert [argument for argument in now if argument not in released and argument[2] is None] == []


def test_attributes(sample, other, tmp_path):
    results = [
        sample,
        sample[0],
        vocabdump.dump(sample, tmp_path / "out.json"),
        vocabdump.decode(sample, [1]),
        vocabdump.ungarble("a"),
        vocabdump.audit(sample),
        vocabdump.fragments(sample)[0],
        vocabdump.unreachable(sample)[0],
        vocabdump.special(sample),
        vocabdump.special(sample).tokens[0],
        vocabdump.special(other).findings[0],
        vocabdump.probe(sample)[0],
        vocabdump.probe_text(sample, "a"),
        vocabdump.diff(sample, other),
        vocabdump.ban(sample, chars="a"),
    ]
    for (name, attributes), result in zip(ATTRIBUTES.items(), results, strict=True):
        assert isinstance(result, getattr(vocabdump, name))
        assert [
            attribute for attribute in attributes.split() if not hasattr(result, attribute)
        ] == []


@pytest.fixture(scope="module")
def fresh():
    with contextlib.chdir(ROOT):
        return results()


@pytest.mark.parametrize("name", MORE_ATTRIBUTES)
def test_more_attributes(fresh, name):
    missing = [
        attribute
        for attribute in MORE_ATTRIBUTES[name].split()
        if not hasattr(fresh[name], attribute)
    ]
    assert missing == []


def test_lists_are_lists(sample, other):
    changes = vocabdump.diff(other, sample)
    assert vocabdump.select(sample, ids=[1, 2]) == [sample[1], sample[2]]
    joined = vocabdump.search(sample, "好")[::-1] + [sample[0]]  # noqa: RUF005
    assert joined == [sample[300], sample[288], sample[0]]
    assert vocabdump.decode(sample, [2, 1]).tokens == [sample[2], sample[1]]
    assert vocabdump.duplicates(other) == [[other[1], other[3]]]
    assert changes.moved_tokens() == [(other[3], sample[262])]
    assert changes.flag_changes() == [(other[3], sample[262]), (other[463], sample[463])]
    assert changes.only_a_tokens() == [other[1], other[2], other[464]]
    for call in (
        vocabdump.select,
        vocabdump.fragments,
        vocabdump.unreachable,
        vocabdump.duplicates,
        vocabdump.probe,
    ):
        found = call(sample)
        assert isinstance(found, list)
        assert pickle.loads(pickle.dumps(found)) == found


def test_errors():
    assert issubclass(vocabdump.NoEncoderError, vocabdump.VocabdumpError)
    assert issubclass(vocabdump.UnknownIdError, vocabdump.VocabdumpError)
    assert issubclass(vocabdump.UnknownIdError, KeyError)


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_pickled_counts_load_and_add_up(fresh, sample, version):
    path = Path(__file__).with_name(f"counts-{version}") / "counts.pkl"
    loads = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))"  # with nothing imported yet
    subprocess.run([sys.executable, "-c", loads, path], check=True)
    stored, *with_notes = pickle.loads(path.read_bytes())
    now = fresh["counts"]
    assert isinstance(stored, vocabdump.Counts)
    assert stored.to_dict() == now.to_dict()
    assert stored.broken(sample) == fresh["broken"]
    assert stored.split_words(sample) == fresh["split_words"]
    assert (stored + now).by_id == (now + stored).by_id == now.by_id + now.by_id
    total = sum(with_notes, now)
    assert total.tokens == now.tokens + sum(counts.tokens for counts in with_notes)
    assert total.notes == tuple(note for counts in with_notes for note in counts.notes) != ()


def test_a_new_pickle_names_the_public_class(fresh):
    assert pickle.dumps(fresh["counts"], protocol=0).count(b"cvocabdump\nCounts\n") == 1
    assert b"vocabdump.analysis" not in pickle.dumps(fresh["counts"])


@pytest.mark.parametrize(("folder", "name"), each("commands"))
def test_commands_and_flags(folder, name):
    now = commands()[name]
    for flag, released in CONTRACTS[folder]["commands"][name].items():
        for quality, value in released.items():
            if quality == "choices":
                assert set(value) <= set(now[flag][quality]), flag
            elif quality == "multiple":  # an option may become repeatable
                assert now[flag][quality] >= value, flag
            else:
                assert now[flag][quality] == value, flag


def assert_holds(now, released):
    """Every field of a report is still there, with its value."""
    if isinstance(released, dict):
        for name, value in released.items():
            if name in PROSE:
                assert type(now[name]) is type(value)
            else:
                assert_holds(now[name], value)
    elif isinstance(released, list):
        for ours, theirs in zip(now, released, strict=True):
            assert_holds(ours, theirs)
    elif isinstance(released, float):  # numpy's last digits differ between machines
        assert now == pytest.approx(released, rel=1e-4, abs=1e-5)
    elif isinstance(released, str) and released.startswith("samples/"):
        assert now.replace(os.sep, "/") == released
    else:
        assert (type(now), now) == (type(released), released)


def without_new_findings(now, released):
    """A later release may find a fault that an earlier one missed."""
    if "findings" in released:
        codes = {finding["code"] for finding in released["findings"]}
        now["findings"] = [each for each in now["findings"] if each["code"] in codes or not codes]
    return now


def parquet(data):
    table = pyarrow.parquet.read_table(io.BytesIO(data))
    return table.schema, table.to_pylist(), table.schema.metadata | {b"vocabdump.version": b"any"}


@pytest.mark.parametrize(("folder", "name"), each("runs"))
def test_output(cli, monkeypatch, folder, name):
    monkeypatch.chdir(ROOT)
    run, released = CONTRACTS[folder]["runs"][name], (folder / name).read_bytes()
    result = cli(*shlex.split(run["line"]))
    assert result.status == run["status"]
    if name.endswith(".parquet"):
        assert parquet(result.data) == parquet(released)
    elif run["exact"]:
        assert result.data == released
    else:
        report = json.loads(released)
        assert_holds(without_new_findings(result.json(), report), report)


def test_exit_codes_of_the_process(folder):
    with editing(folder / "generation_config.json") as config:
        config["eos_token_id"] = 0
    expected = {
        ("--version",): 0,
        ("special", SAMPLE): 0,
        ("special", folder): 1,
        ("search", SAMPLE, "zzz"): 1,
        ("diff", SAMPLE, ROOT / OTHER): 1,
        ("decode", SAMPLE, "9999"): 2,
        ("dump", "--no-such-flag"): 2,
        (): 2,
    }
    assert {arguments: process(*arguments).status for arguments in expected} == expected
