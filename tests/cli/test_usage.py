import re

import pytest

import vocabdump
from tests.support import FILES, SAMPLE
from vocabdump.cli.main import COMMANDS


def test_version(cli):
    assert cli("--version").out.splitlines() == [f"vocabdump {vocabdump.__version__}"]


@pytest.mark.parametrize("name", COMMANDS)
def test_help(cli, name):
    assert f"  {name} " in cli("--help").out
    assert cli(name, "-h").out.startswith(f"Usage: vocabdump {name} ")
    assert re.search(rf"Examples:\s+vocabdump {name} ", cli("help", name).out)


def test_the_main_jobs_come_first(cli):
    assert re.findall(r"(?m)^  (\w+)  ", cli("help").out)[:3] == ["dump", "search", "audit"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["dumb"], "Did you mean 'dump'?"),
        (["dump"], "Missing argument"),
        (["dump", SAMPLE, "-f", "xml"], "'xml' is not one of"),
        (["dump", SAMPLE, "--columns", "id,txt"], "unknown column 'txt'"),
        (["dump", SAMPLE, "--columns", "bytes"], "only Parquet"),
        (["dump", SAMPLE, "--columns", "id", "-f", "map"], "leave out --columns"),
        (["decode", SAMPLE, "1", "--skip-specail"], "No such option"),
        (["audit", SAMPLE, "--columns", "nonsense"], "unknown column 'nonsense'"),
        (["audit", SAMPLE, "-f", "csv"], "choose from table, json"),
    ],
)
def test_a_mistake_gets_one_line(cli, arguments, cause):
    cli(*arguments).assert_error(cause)


def test_one_line_says_what_was_read_and_quiet_silences_it(cli):
    assert cli("dump", SAMPLE, "--no-sidecars").err == (
        f"vocabdump: read {SAMPLE / 'tokenizer.json'} (465 tokens, byte-level)\n"
    )
    assert cli("dump", SAMPLE, "-f", "csv", "-q").err == ""


@pytest.mark.parametrize("format", ["json", "jsonl", "csv", "tsv", "map", "table"])
def test_the_command_writes_what_the_library_writes(cli, tmp_path, format):
    vocabdump.dump(vocabdump.load(str(SAMPLE)), tmp_path / "out", format=format)
    assert cli("dump", SAMPLE, "-f", format).data == (tmp_path / "out").read_bytes()


def test_filters_and_columns(cli):
    result = cli(
        "dump",
        SAMPLE,
        "--added",
        "--special",
        "--ids",
        "0-460",
        "--columns",
        "length,script,id",
        "-f",
        "jsonl",
    )
    assert result.out == '{"length":13,"script":"Latin","id":460}\n'


@pytest.mark.parametrize("command", ["search", "ban"])
def test_scripts_can_be_listed_with_commas(cli, command):
    listed = cli(command, SAMPLE, "--script", "Han，Latin")
    assert listed == cli(command, SAMPLE, "--script", "Han", "--script", "Latin")
    assert listed.status == 0


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        (["audit", SAMPLE, "--columns", "id"], "--columns"),
        (["diff", SAMPLE, SAMPLE, "--raw"], "--raw"),
        (["audit", SAMPLE, "--list", "fragments", "--quick"], "--quick"),
        (["dump", SAMPLE, "-f", "json", "--raw"], "--raw"),
        (["decode", SAMPLE, "1", "--raw"], "--raw"),
        (["search", SAMPLE, "--script", "Han", "--exact"], "--exact"),
        (["ungarble", "a", "--reverse", "--as", "keys"], "--as"),
        (["dump", SAMPLE, "--revision", "main"], "--revision"),
    ],
)
def test_an_option_without_effect_gets_a_warning(cli, arguments, flag):
    result = cli(*arguments)
    assert result.status == 0
    assert f"warning: {flag} is ignored" in result.err


@pytest.mark.parametrize(
    "arguments",
    [
        ["dump", SAMPLE, "-f", "json", "--raw"],
        ["dump", SAMPLE, "--revision", "main"],
        ["search", SAMPLE, "--script", "Han", "--exact"],
        ["encode", SAMPLE, "a", "--split", "gpt2"],
        ["ungarble", "a", "--reverse", "--as", "keys"],
    ],
)
def test_quiet_hides_notes_and_never_a_warning(cli, arguments):
    lines = cli(*arguments).err.splitlines()
    warnings = [line for line in lines if line.startswith("vocabdump: warning: ")]
    assert 0 < len(warnings) < len(lines)
    assert cli(*arguments, "-q").err.splitlines() == warnings


@pytest.mark.parametrize("format", ["json", "map", "ids"])
@pytest.mark.parametrize(
    "arguments",
    [
        ["audit", SAMPLE, "--list", "fragments"],
        ["diff", SAMPLE, FILES / "bert", "--list", "only-a"],
    ],
)
def test_limit_cuts_every_list(cli, arguments, format):
    whole = cli(*arguments, "-f", format).json()
    result = cli(*arguments, "-f", format, "--limit", "3")
    assert list(result.json()) == list(whole)[:3]
    assert f"the first 3 of {len(whole)} rows" in result.err


def test_limit_cuts_a_list_of_count(cli):
    arguments = ["count", SAMPLE, SAMPLE.parent / "text.txt", "--list", "used", "-f", "json"]
    assert cli(*arguments, "--limit", "2").json() == cli(*arguments).json()[:2]


@pytest.mark.parametrize(
    "arguments",
    [
        ["audit", SAMPLE, "--limit", "3"],
        ["count", SAMPLE, SAMPLE.parent / "text.txt", "--limit", "3"],
        ["count", SAMPLE, SAMPLE.parent / "text.txt", "-f", "table", "--raw"],
        ["encode", SAMPLE, "a", "--vs", SAMPLE, "-f", "json", "--raw"],
        ["search", SAMPLE, "a", "--vs", SAMPLE, "--raw"],
        ["diff", SAMPLE, SAMPLE, "--list", "shared", "--text", SAMPLE.parent / "text.txt"],
    ],
)
def test_an_option_with_no_effect_gets_a_warning(cli, arguments):
    ignored = next(each for each in reversed(arguments) if str(each).startswith("--"))
    assert f"warning: {ignored} is ignored" in cli(*arguments, "-q").err
