import regex
from wcwidth import wcswidth

from tests.support import ALL_BYTES, AWKWARD, SAMPLE, write_ranks, write_tokenizer
from vocabdump.text.display import escape
from vocabdump.writers.table import width


def test_exact_output(cli):
    assert cli("dump", SAMPLE, "--ids", "10,256,259,300,463").out == (
        " id  token    display     hex             utf8     added  special  kind\n"
        ' 10  Ċ        "\\n"        0a              valid    false  false    normal\n'
        '256  Ġt       " t"        2074            valid    false  false    normal\n'
        '259  ä¸       "\\xe4\\xb8"  e4b8            cut_end  false  false    normal\n'
        '300  ä½łå¥½   "你好"      e4bda0e5a5bd    valid    false  false    normal\n'
        '463  <think>  "<think>"   3c7468696e6b3e  valid    true   false    normal\n'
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
        lines = cli("dump", source, "--no-sidecars", "--columns", "token,text,display,id").out.split("\n")[:-1]
        assert len(set(map(wcswidth, lines))) == 1
        assert not regex.search(r"[\p{Cc}\p{Cf}]", "".join(lines))
