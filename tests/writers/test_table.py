import pytest
import regex
from wcwidth import wcswidth

from tests.support import ALL_BYTES, AWKWARD, SAMPLE, write_ranks, write_tokenizer
from vocabdump.terminal import width, wrapped
from vocabdump.text.display import escape


def test_exact_output(cli):
    assert cli("dump", SAMPLE, "--ids", "10,256,259,300,463").out.splitlines() == [
        " id  text        token    notes    hex",
        ' 10  "\\n"        Ċ                 0a',
        '256  " t"        Ġt                2074',
        '259  "\\xe4\\xb8"  ä¸       cut_end  e4b8',
        '300  "你好"      ä½łå¥½            e4bda0e5a5bd',
        '463  "<think>"   <think>  added    3c7468696e6b3e',
    ]


@pytest.mark.parametrize("token", [" the", "a b c", " ", ' " ', '", "', "  x  "])
def test_a_line_is_never_wrapped_inside_a_quoted_token(token):
    named = f'12 "{token}"'
    text = f"it is encoded as {named}, {named} and ({named})."
    for room in range(5, 60):
        assert sum(line.count(f'"{token}"') for line in wrapped(text, room, "", 2)) >= 3
    assert len(wrapped(text, 12, "", 2)) > 3


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["dump", SAMPLE, "-f", "csv"], "465 tokens as CSV"),
        (["audit", SAMPLE, "-f", "json"], "the report as JSON"),
        (["encode", SAMPLE, "你好", "-f", "table"], "1 token"),
        (["ban", SAMPLE, "--chars", "q"], "1 id"),
        (["view", SAMPLE], "a page of 465 tokens"),
    ],
)
def test_one_note_says_what_was_written_and_where(cli, tmp_path, arguments, said):
    notes = cli(*arguments, "-o", tmp_path / "out").err
    assert notes.count("wrote") == 1
    assert f"wrote {said} to {tmp_path / 'out'}" in notes


def test_widths_are_those_of_wcwidth():
    cells = [escape(f"é{chr(point)}") for point in range(0xD800)]
    assert list(map(width, cells)) == list(map(wcswidth, cells))


def test_rows_line_up_and_nothing_reaches_the_terminal(tmp_path, cli):
    sources = [
        write_ranks(tmp_path / "r", ALL_BYTES + AWKWARD),
        write_tokenizer(tmp_path, ["\x1b[2J", "\u202eabc", "a\nb", " 你 ", "\x9b"]),
    ]
    for source in sources:
        lines = cli(
            "dump", source, "--no-sidecars", "--columns", "token,text,display,id"
        ).out.split("\n")[:-1]
        assert len(set(map(wcswidth, lines))) == 1
        assert not regex.search(r"[\p{Cc}\p{Cf}]", "".join(lines))
