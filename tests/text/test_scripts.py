import pytest
import regex
from hypothesis import given, strategies as st

from vocabdump import VocabdumpError
from vocabdump.text import scripts


def test_every_script_that_regex_knows_has_a_name():
    unknown = scripts.by_script(scripts.characters(range(0x110000)))["Unknown"]
    assert regex.sub(r"\p{Script=Unknown}+", "", unknown) == ""


@given(st.text(max_size=6), st.sampled_from([b"", b"\xe4", b"\xf0\x9f"]))
def test_the_script_field_follows_regex(text, stray):
    held = {name for name in scripts.NAMES if regex.search(rf"\p{{Script={name}}}", text)}
    expected = "+".join(sorted(held - {"Common", "Inherited"} or held)) or None
    assert scripts.script_field([text.encode() + stray]) == [expected]


@pytest.mark.parametrize(
    ("name", "nearest"), [("Cyrilic", "Cyrillic"), ("Chinese", "Han"), ("Hann}", "Han")]
)
def test_an_unknown_script_gets_the_nearest(name, nearest):
    with pytest.raises(VocabdumpError, match=f"nearest: {nearest}"):
        scripts.script_class([name])
