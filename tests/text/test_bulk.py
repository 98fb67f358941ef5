from hypothesis import given, strategies as st

from vocabdump.text.utf8 import convert_joined


@given(st.lists(st.text("a,你\ud800"), min_size=1))
def test_it_gives_what_single_calls_give_or_declines(items):
    awkward = any("," in item or "\ud800" in item for item in items)
    assert convert_joined(str.encode, items, ",", b",") == (
        None if awkward else [item.encode() for item in items]
    )
