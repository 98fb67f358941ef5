import regex
from wcwidth import wcswidth

from tests.support import ALL_BYTES, AWKWARD, SAMPLE, write_ranks, write_tokenizer
from vocabdump.terminal.columns import width
from vocabdump.text.display import escape


def test_exact_output(cli):
    assert cli("dump", SAMPLE, "--ids", "10,256,259,300,463").out == (
        " id  text        notes\n"
        ' 10  "\\n"\n'
        '256  " t"\n'
        '259  "\\xe4\\xb8"  cut_end\n'
        '300  "你好"\n'
        '463  "<think>"   added\n'
    )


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
