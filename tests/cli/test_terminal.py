"""What people see on a terminal."""

import re

import pytest
from wcwidth import wcswidth

from tests.cli.test_console import on_a_terminal
from tests.support import FILES, ROOT, SAMPLE, command, posix_only, process, write_ranks

pytestmark = posix_only
COLOUR = {"NO_COLOR": ""}
ALL = ("stdin", "stdout", "stderr")


def shown(*arguments, **settings):
    return on_a_terminal(command(*arguments), **settings).decode().replace("\r\n", "\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["dump", SAMPLE],
        ["search", SAMPLE, "你好世界"],
        ["audit", SAMPLE, "--weights-from", ROOT / "samples/tiny.safetensors"],
        ["audit", SAMPLE, "--list", "fragments"],
        ["special", SAMPLE, "--probe"],
        ["explain", SAMPLE, "280"],
        ["diff", SAMPLE, FILES / "prefix-and-suffix.json"],
        ["diff", SAMPLE, FILES / "prefix-and-suffix.json", "--list", "reused"],
        ["count", SAMPLE, "README.md", "--vs", FILES / "added-lead-byte.json"],
        ["count", SAMPLE, "README.zh-CN.md", "--list", "split-words"],
    ],
    ids=lambda arguments: " ".join(each for each in arguments if isinstance(each, str)),
)
def test_everything_fits_80_columns(arguments, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert (
        max(
            map(
                wcswidth, shown(*arguments, *["-q"] * (len(arguments) > 1), columns=80).splitlines()
            )
        )
        <= 80
    )


def test_long_text_is_cut_on_a_terminal_only(tmp_path, cli):
    path = write_ranks(tmp_path / "r", [b"a", "你".encode() * 60, b"\xff" * 60])
    table = shown("dump", path, columns=80)
    assert [line.partition("…")[0][-4:] for line in table.splitlines()[2:4]] == [
        "你你你你",
        "\\xff",
    ]
    assert "--columns" in table
    assert "你" * 60 in shown("dump", path, "--columns", "id,display", columns=80)
    assert "你" * 60 in cli("dump", path).out


@pytest.mark.parametrize(
    ("size", "headings"), [(80, "id text token hex"), (24, "id text token"), (16, "id text")]
)
def test_the_key_and_the_hex_are_shown_where_they_fit(size, headings):
    table = shown("dump", SAMPLE, "--ids", 300, "-q", columns=size)
    assert table.splitlines()[0].split() == headings.split()


@pytest.mark.parametrize(
    ("arguments", "painted"),
    [
        (["dump", SAMPLE, "--ids", "303"], r"\xe4\xb8"),
        (["dump", SAMPLE, "--ids", "462"], '"<|im_end|>"'),
        (["search", SAMPLE, "KEN", "-i"], "ken"),
        (["search", SAMPLE, "k.n", "--regex"], "ken"),
        (["encode", SAMPLE, "你好世界"], "|"),
        (["special", FILES / "named-templates"], "warning"),
        (["dump", "./none"], "error"),
    ],
)
def test_colour_only_adds_to_the_text(arguments, painted):
    coloured = shown(*arguments, env=COLOUR)
    assert painted in re.findall(r"\x1b\[[0-9;]+m([^\x1b]+)\x1b\[0m", coloured)
    assert re.sub(r"\x1b\[[0-9;]+m", "", coloured) == shown(*arguments)


def test_other_formats_get_no_colour_and_no_pager(cli):
    settings = {"streams": ALL, "env": COLOUR | {"PAGER": "wc -l"}}
    assert (
        shown("dump", SAMPLE, "-f", "jsonl", "-q", **settings)
        == cli("dump", SAMPLE, "-f", "jsonl").out
    )


def test_only_long_output_goes_to_the_pager():
    assert shown("dump", SAMPLE, "-q", streams=ALL, env={"PAGER": "wc -l"}).strip() == "466"
    assert "你好" in shown("dump", SAMPLE, "--ids", 300, streams=ALL, env={"PAGER": "wc -l"})
    assert "你好" in shown("dump", SAMPLE, streams=ALL, env={"PAGER": "no-such-pager"})


def test_leaving_the_pager_ends_quietly(tmp_path):
    path = write_ranks(tmp_path / "r", [b"%d" % number for number in range(50_000)])
    assert shown("dump", path, "-q", streams=ALL, env={"PAGER": "head -1"}).split()[0] == "id"


@pytest.mark.parametrize(
    ("words", "offered"),
    [("se", "plain,search"), ("dump sam", "file,sam"), ("diff a b -o x", "file,x")],
)
def test_the_shell_completes_commands_and_paths(words, offered):
    env = {
        "_VOCABDUMP_COMPLETE": "bash_complete",
        "COMP_WORDS": f"vocabdump {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert process(env=env).out.strip() == offered
