import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

import vocabdump
from tests.support import (
    ALL_BYTES,
    CASES,
    FILES,
    SAMPLE,
    added,
    editing,
    ids,
    of_bytes,
    train_sentencepiece,
    write_byte_level,
    write_json,
)

HAN = "".join(map(chr, range(0x4E00, 0xA000)))
HANGUL = "".join(map(chr, range(0xAC00, 0xD7A4)))
FEW = "éß你佢好—“😀😃"


def spellable(vocab, banned, characters):
    """Find what token sequences can spell, by a search that shares nothing with `ban`.

    A character lies inside one token; or it starts at the end of one, runs through others, and ends
    at the start of a last one.
    """
    banned = set(banned)
    tokens = {token.bytes for token in vocab if token.id not in banned and not token.added}
    inside = {
        character
        for data in tokens
        for character in data.decode(errors="ignore")
        if character.encode() in data
    }
    ends = {data[-size:] for data in tokens for size in (1, 2, 3)}
    starts = {data[:size] for data in tokens for size in (1, 2, 3)}

    def finishes(rest):
        return rest in starts or any(
            rest[:size] in tokens and finishes(rest[size:]) for size in range(1, len(rest))
        )

    def across(data):
        return any(data[:size] in ends and finishes(data[size:]) for size in range(1, len(data)))

    return {
        character for character in characters if character in inside or across(character.encode())
    }


@st.composite
def cuts(draw):
    data = draw(st.text(FEW, min_size=1, max_size=2)).encode()
    return data[draw(st.integers(0, 3)) :][: draw(st.integers(1, 5))]


@given(st.lists(cuts(), min_size=1, max_size=30, unique=True), st.text(FEW, min_size=1, max_size=3))
def test_nothing_leaks_and_the_cost_is_exact(tmp_path, tokens, targets):
    vocab = of_bytes(tmp_path, tokens)
    result = vocabdump.ban(vocab, chars=targets)
    assert spellable(vocab, result.ids, targets) == set()
    cost = set("".join(result.cost.values()))
    watched = cost | set(FEW)
    assert cost == spellable(vocab, [], watched) - spellable(vocab, result.ids, watched) - set(
        targets
    )


def test_the_usual_scan_leaks_and_ours_does_not(sample):
    usual = [token.id for token in sample if set(token.text or "") & set(HAN)]
    assert spellable(sample, usual, HAN) == set(HAN)
    result = vocabdump.ban(sample, script="Han")
    assert spellable(sample, result.ids, HAN) == set()
    assert spellable(sample, result.ids, HANGUL) == set(HANGUL)
    assert not set(result.ids) & set(range(0xC0))


def test_byte_fallback(tmp_path):
    vocab = vocabdump.load(train_sentencepiece(tmp_path))
    assert spellable(vocab, [], HAN) == set(HAN)
    assert spellable(vocab, vocabdump.ban(vocab, ranges="U+4E00-U+9FFF").ids, HAN + "한") == {"한"}


def test_targets_add_up_and_emoji_are_not_digits(tmp_path):
    vocab = of_bytes(tmp_path, [text.encode() for text in ["1#*", "😀", "a—", "я", "]", "b"]])
    assert vocabdump.ban(vocab, emoji=True).ids == [1]
    assert vocabdump.ban(vocab, emoji=True, chars="—]^", script=["Cyrillic"]).ids == [1, 2, 3, 4]


def test_added_tokens_stay_and_are_named(tmp_path, cli):
    path = write_byte_level(tmp_path, [], added_tokens=[added(256, "<结束>")])
    result = cli("ban", path, "--range", "4E00-9FFF")
    assert result.json() == list(range(0xE4, 0xEA))
    assert 'or the chat template uses them: 256 "<结束>"' in result.err
    assert "Han: 3,520, such as" in result.err


def test_the_cost_names_lost_emoji(cli, tmp_path):
    path = write_byte_level(tmp_path, [])
    assert (
        " emoji (" in cli("ban", path, "--script", "Han").err
    )  # rare Han shares its lead byte with them
    assert " emoji (" not in cli("ban", path, "--range", "4E00-9FFF").err


@pytest.mark.parametrize(
    ("consumer", "shape"),
    [
        ("transformers", {"suppress_tokens": [113]}),
        ("llama.cpp", [[113, False]]),
        ("logit-bias", {"113": -100}),
    ],
)
def test_shapes(cli, consumer, shape):
    assert cli("ban", SAMPLE, "--chars", "q", "--for", consumer).json() == shape


@pytest.mark.parametrize(("size", "warned"), [(1024, False), (1025, True)])
def test_a_long_list_is_never_cut(tmp_path, cli, size, warned):
    vocab = of_bytes(tmp_path, [*ALL_BYTES[:128], *map(str.encode, HAN[:size])])
    result = cli("ban", vocab.name, "--script", "Han", "--for", "logit-bias")
    assert len(result.json()) == size
    assert ("--logits-processors" in result.err) == warned


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "nothing to ban"),
        (["--range", "9-1"], "4E00-9FFF"),
        (["--script", "Hangeul"], "nearest: Hangul"),
    ],
)
def test_bad_targets(cli, arguments, cause):
    cli("ban", SAMPLE, *arguments).assert_error(cause)


def test_qwen(real):
    vocab = real("qwen2.5")
    banned = vocabdump.ban(vocab, ranges="4E00-9FFF").ids
    assert len(banned) == 25_955
    assert spellable(vocab, banned, HAN + HANGUL) == set(HANGUL)
    assert set(banned) & {160, 121, 254, *ids(vocabdump.select(vocab, added=True))} == {160}


@pytest.mark.parametrize("name", ["mistral-v0.1", "mbert", "mistral-tekken"])
def test_other_spellings(real, name):
    assert spellable(real(name), [], HAN)
    assert spellable(real(name), vocabdump.ban(real(name), script="Han").ids, HAN) == set()


def test_an_added_token_that_can_start_a_target_is_banned_or_named(cli, tmp_path):
    path = Path(shutil.copy(FILES / "added-lead-byte.json", tmp_path))
    assert 228 in cli("ban", path, "--chars", "你").json()
    with editing(path) as document:
        next(each for each in document["added_tokens"] if each["id"] == 228)["special"] = True
    result = cli("ban", path, "--chars", "你")
    assert 228 not in result.json()
    assert "can still appear" in result.err
    assert '228 "\\xe4"' in result.err
    assert "can still appear" not in cli("ban", path, "--chars", "é").err


def test_banning_the_replacement_character_is_explained(cli):
    assert "still shown as U+FFFD" in cli("ban", SAMPLE, "--range", "FFFD").err
    assert "U+FFFD" not in cli("ban", SAMPLE, "--chars", "a").err


def test_the_cost_leads_with_what_people_write(real):
    assert list(vocabdump.ban(real("qwen2.5"), emoji=True).cost)[:2] == ["Latin", "Han"]


def test_the_list_for_transformers_has_the_models_own_suppress_tokens(cli):
    model = CASES / "defaults" / "own-suppress"
    banned = cli("ban", model, "--chars", "q").json()
    result = cli("ban", model, "--chars", "q", "--for", "transformers")
    assert result.json() == {"suppress_tokens": sorted([5, 9, 300, *banned])}
    assert "warning" not in result.err
    assert 5 not in banned


def test_whispers_own_list_is_that_of_its_generation_config(real, corpus):
    own = json.loads((corpus / "whisper/generation_config.json").read_bytes())["suppress_tokens"]
    banned = vocabdump.ban(real("whisper"), script="Thai")
    assert banned.for_consumer("transformers")["suppress_tokens"] == sorted({*own, *banned.ids})


def test_a_config_that_the_list_needs_must_be_readable(cli, folder):
    (folder / "generation_config.json").write_text('{"suppress_tokens": [1,')
    assert cli("ban", folder, "--chars", "q").json() == [113]
    cli("ban", folder, "--chars", "q", "--for", "transformers").assert_error("generation_config")
    cli("ban", folder, "--chars", "k").assert_error("generation_config")  # is <think> needed?


def test_added_words_are_banned(cli):
    assert {378, 379} <= set(cli("ban", CASES / "defaults/added-words", "--script", "Han").json())


def test_only_the_added_tokens_that_the_model_needs_are_spared(cli, tmp_path):
    contents = ["<特>", "<角>", "<停>", "<模>", "<用户>", "词语"]
    tokens = [added(id, content, special=id == 256) for id, content in enumerate(contents, 256)]
    write_byte_level(tmp_path, [], added_tokens=tokens)
    template = "{% for m in messages %}<模>{{ '<用' + '户>' + m.content }}{% endfor %}"
    write_json(tmp_path / "tokenizer_config.json", {"pad_token": "<角>", "chat_template": template})
    write_json(tmp_path / "generation_config.json", {"eos_token_id": 258})
    write_json(tmp_path / "added_tokens.json", {"旧词": 262})
    result = vocabdump.ban(vocabdump.load(tmp_path), script="Han")
    assert [id for id in result.ids if id > 255] == [261, 262]
    assert ids(result.added_holding) == [256, 257, 258, 259, 260]
    assert '260 "<用户>"' in cli("ban", tmp_path, "--script", "Han").err


@pytest.mark.parametrize("chars", ["\\n", "a\\t", "\\u4e00", "\\x00", "\\0", "U+4E00", "a-z"])
def test_what_looks_like_an_escape_is_refused(cli, chars):
    cli("ban", SAMPLE, "--chars", chars).assert_error("--range 000A", "--chars value of its own")


def test_both_cures_for_an_escape_work(cli, sample):
    for arguments, wanted in (("--range 000A", "\n"), ("--chars \\ --chars n", "\\n")):
        banned = cli("ban", SAMPLE, *arguments.split()).json()
        holding = [each for each in sample if set(each.bytes) & set(wanted.encode())]
        assert banned == [token.id for token in holding if not token.added]


@given(st.lists(cuts(), min_size=1, max_size=30, unique=True), st.text(FEW, min_size=1, max_size=6))
def test_inverted_nothing_else_leaks_and_the_cost_is_exact(tmp_path, tokens, kept):
    vocab = of_bytes(tmp_path, tokens)
    result = vocabdump.ban(vocab, chars=kept, invert=True)
    left = spellable(vocab, result.ids, {*FEW, *HAN[:4096]})
    assert left <= set(kept)
    assert set("".join(result.cost.values())) == spellable(vocab, [], kept) - left


def test_invert_keeps_a_model_to_one_script_and_lets_it_stop(cli, sample):
    result = cli("ban", SAMPLE, "--invert", "--script", "Han")
    assert spellable(sample, result.json(), [*HANGUL, *"a1 é😀", "你"]) == {"你"}
    assert sample.id_of("<|im_end|>") not in result.json()
    assert "add --script Common,Inherited" in result.err
    assert "kept character" in result.err
    result = cli("ban", SAMPLE, "--invert", "--script", "Latin,Common,Inherited")
    assert spellable(sample, result.json(), "a1 你я") == set("a1 ")
    assert "add --script" not in result.err
