import pytest
import regex
from wcwidth import wcswidth

import vocabdump
from tests.support import (
    ALL_BYTES,
    SAMPLE,
    added,
    editing,
    ids,
    of_bytes,
    reference,
    train_sentencepiece,
    without_added_tokens_decoder,
    write_byte_level,
    write_json,
    write_tokenizer,
)


def test_the_sample_has_every_class_and_the_command_agrees_with_the_library(sample, cli):
    audit, tokenizer = vocabdump.audit(sample), reference(SAMPLE / "tokenizer.json")
    assert all(audit.utf8.values())
    assert audit.shown_as_replacement == sum(
        "\ufffd" in tokenizer.decode([id]) for id in ids(sample)
    )
    assert cli("audit", SAMPLE, "-f", "json").json() == audit.to_dict()


def test_fragments_bytes_and_scripts(tmp_path):
    texts = ["\ufffd", "你好", "a你", "яя", "ab", "ab"]
    singles = [data for data in ALL_BYTES if data not in (b"\x04", b"\xc0")]
    audit = vocabdump.audit(
        of_bytes(tmp_path, [*singles, *map(str.encode, texts), b"\xef\xbf\xbd\xe4"])
    )
    assert audit.utf8 == {
        "valid": 133,
        "cut_start": 64,
        "cut_end": 52,
        "cut_both": 0,
        "invalid": 12,
    }
    assert audit.fragments_longer_than_one_byte == 1
    assert audit.replacement_character == 1
    assert audit.duplicate_ids == 1
    assert (audit.missing_bytes, audit.needed_missing_bytes) == ([0x04, 0xC0], [0x04])
    assert audit.scripts == {"Common": 77, "Latin": 55, "Han": 2, "Cyrillic": 1}
    assert [token.text for token in audit.longest_by_script["Han"]] == ["你好", "a你"]


@pytest.mark.parametrize(
    ("rows", "padding", "words"),
    [(12, 2, "the last 2 are padding"), (8, -2, "Problem: the embedding lacks 2 rows")],
)
def test_gaps_and_embedding_rows(tmp_path, cli, rows, padding, words):
    write_tokenizer(tmp_path, {"a": 1, "b": 2, "c": 9})
    write_json(tmp_path / "config.json", {"text_config": {"vocab_size": rows}})
    audit = vocabdump.audit(vocabdump.load(tmp_path))
    assert (audit.gaps, audit.padding_rows) == ([(0, 0), (3, 8)], padding)
    assert words in cli("audit", tmp_path).out


def test_each_cause_of_an_unreachable_token(tmp_path):
    tokens = ["ok", "OK", "a!", "x<", "ab", "<x>y"]
    merges = {"merges": ["o k", "O K", "a !", "x <"]}
    path = write_byte_level(
        tmp_path, tokens, merges, normalizer={"type": "Lowercase"}, added_tokens=[added(262, "<x>")]
    )
    found, tokenizer = vocabdump.unreachable(vocabdump.load(path)), reference(path)
    assert {each.token.text: each.cause for each in found if each.token.id > 255} == {
        "OK": "normalizer",
        "a!": "pre_tokenizer",
        "x<": "pre_tokenizer",
        "ab": "merges",
        "<x>y": "added_token",
    }
    for each in found:
        assert (
            list(each.encodes_to) == tokenizer.encode(each.token.text, add_special_tokens=False).ids
        )


def test_a_test_that_means_nothing_is_not_reported_as_zero(tmp_path, cli):
    sources = [
        (
            [write_byte_level(tmp_path / "a", [], {"continuing_subword_prefix": "##"})],
            "marks where words",
        ),
        ([write_json(tmp_path / "vocab.json", {"Ġa": 0})], "no merges.txt"),
        ([SAMPLE, "--quick"], "--quick"),
    ]
    for arguments, reason in sources:
        report = cli("audit", *arguments, "-f", "json").json()
        assert report["unreachable"] is None
        assert reason in report["unreachable_not_checked"]
        assert "not checked" in cli("audit", *arguments).out


def test_a_fragment_is_found_in_the_first_whole_tokens_that_contain_it(sample):
    found = vocabdump.fragments(sample)
    assert ids(each.token for each in found) == ids(token for token in sample if token.text is None)
    for each in found:
        assert (
            list(each.found_in)
            == [token for token in sample if token.text and each.token.bytes in token.bytes][:3]
        )


@pytest.mark.parametrize("format", ["table", "json", "jsonl", "csv", "tsv", "parquet", "map"])
def test_each_list_comes_in_every_format(folder, cli, format):
    without_added_tokens_decoder(folder)
    with editing(folder / "added_tokens.json") as document:
        document[" the"] = 465
    for listed, id in {"fragments": 456, "unreachable": 457, "duplicates": 262}.items():
        result = cli("audit", folder, "--list", listed, "-f", format)
        assert result.status == 0
        assert {"parquet": b"PAR1", "map": b"4"}.get(format, b"%d" % id) in result.data


def test_real_vocabularies(real):
    fragment = next(each for each in vocabdump.fragments(real("gpt2")) if each.token.id == 30266)
    assert fragment.opens == "U+6740-677F"
    assert fragment.scripts == ("Han",)
    assert "東" in fragment.examples
    assert vocabdump.audit(real("gpt2"), quick=True).replacement_character == 8
    assert len(vocabdump.audit(real("smollm2"), quick=True).missing_bytes) == 21
    qwen = vocabdump.audit(real("qwen2.5"), quick=True)
    assert qwen.fragments == 1448
    assert qwen.shown_as_replacement == 1457
    assert qwen.scripts["Han"] == 26125
    assert {each.token.kind for each in vocabdump.unreachable(real("mistral-v0.1"))} == {"byte"}
    assert [each.token.text for each in vocabdump.unreachable(real("t5"))] == [" Its", " mes"]


def test_the_scripts_that_are_most_affected_are_named(corpus, cli):
    assert "Most affected: Thai 1,578 of 2,570" in cli("audit", corpus / "qwen-tiktoken").out


def lost(path):
    return {
        each.token.token: (each.cause, each.encodes_to)
        for each in vocabdump.unreachable(vocabdump.load(path))
    }


def test_a_piece_that_goes_on_a_word_is_tested_after_one(tmp_path):
    (tmp_path / "vocab.txt").write_bytes("[UNK]\nж\nplay\n##ing\n你\n##你\n!\n##!".encode())
    assert lost(tmp_path) == {"##你": ("normalizer", (4,)), "##!": ("pre_tokenizer", (6,))}


def test_a_metaspace_piece_is_tested_without_the_space_that_is_put_first(tmp_path):
    keys, model = (
        ["<unk>", "▁", "a", "b", "▁a", "ab", "ba", "a▁"],
        {"merges": ["▁ a", "a b"], "unk_token": "<unk>"},
    )
    metaspace = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
    path = write_tokenizer(
        tmp_path, keys, model, pre_tokenizer=metaspace, added_tokens=[added(0, "<unk>")]
    )
    assert lost(path) == {"ba": ("merges", (3, 2)), "a▁": ("pre_tokenizer", (2, 1))}


def test_a_skipped_test_names_the_option_as_the_caller_gave_it(cli, sample):
    assert "quick=True" in vocabdump.audit(sample, quick=True).unreachable_not_checked
    report = cli("audit", SAMPLE, "--quick", "-f", "json").json()
    assert "--quick" in report["unreachable_not_checked"]


def test_the_report_opens_with_what_is_unusual(cli, corpus):
    assert cli("audit", corpus / "qwen2.5").out.startswith(
        "Unusual: 61% of the Thai tokens (1,578 of 2,570) are unreachable"
    )


def test_a_report_with_nothing_unusual_says_what_it_did_not_check(cli):
    report = cli("audit", SAMPLE).out
    assert report.startswith("Nothing unusual was found.\n")
    assert "added_token" not in report  # a cause that has no tokens
    assert "unreachable tokens" in cli("audit", SAMPLE, "--quick").out.splitlines()[0]


def test_byte_pieces_with_a_twin_are_duplicates(cli, tmp_path):
    import sentencepiece

    path = train_sentencepiece(tmp_path, model_type="bpe", normalization_rule_name="identity")
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path))
    pieces = processor.id_to_piece(list(range(processor.vocab_size())))
    twins = {f"<0x{ord(each.replace('▁', ' ')):02X}>" for each in pieces if len(each) == 1}
    lost = vocabdump.unreachable(vocabdump.load(path))
    duplicates = {each.token.token for each in lost if each.cause == "duplicate"}
    assert duplicates == {key for key in twins if len(key) == 6 and key < "<0x80>"}
    report = cli("audit", path).out
    assert report.startswith("Nothing unusual")
    assert "Latin" not in report.partition("Most affected")[2].partition("Scripts")[0]


def test_unigram_has_no_merges_to_blame(cli, tmp_path):
    pieces = [["<unk>", 0], ["a", -1], ["b", -1], ["ab", -9]]
    model = {"type": "Unigram", "vocab": pieces, "unk_id": 0}
    path = write_json(tmp_path / "tokenizer.json", {"version": "1.0", "model": model})
    for arguments in (["audit"], ["audit", "--list", "unreachable"], ["explain", "ab"]):
        result = cli(arguments[0], path, *arguments[1:])
        assert "model" in result.out
        assert "merge" not in result.out + result.err.replace(str(path), "")


def test_fragments_of_a_script(cli, sample):
    han = regex.compile(r"\p{Han}")
    characters = han.findall("".join(map(chr, range(0x110000))))
    starts = tuple(
        {each.encode()[:size] for each in characters for size in range(1, len(each.encode()))}
    )
    expected = [
        token.id
        for token in sample
        if token.text is None
        and (han.search(token.bytes.decode(errors="ignore")) or token.bytes.endswith(starts))
    ]
    assert (
        cli("audit", SAMPLE, "--list", "fragments", "--script", "Han", "-f", "ids").json()
        == expected
    )
    assert cli(
        "audit", SAMPLE, "--list", "unreachable", "--script", "Latin", "-f", "ids"
    ).json() == [459]


def test_the_table_of_fragments_is_narrow_and_has_the_longest_first(cli, sample):
    lines = cli("audit", SAMPLE, "--list", "fragments").out.splitlines()
    lengths = [sample[int(line.split()[0])].length for line in lines[1:]]
    assert (len(lengths), lengths) == (178, sorted(lengths, reverse=True))
    assert max(map(wcswidth, lines)) <= 100


def test_an_audit_does_not_prepare_for_short_texts(corpus, monkeypatch):
    monkeypatch.delattr("vocabdump.tokenizer.run.can_shrink")
    assert vocabdump.audit(vocabdump.load(corpus / "roberta")).unreachable["pre_tokenizer"] == 4


def test_combining_marks_do_not_widen_the_table(cli, corpus):
    lines = cli("audit", corpus / "mistral-tekken", "--list", "fragments").out.splitlines()
    assert max(map(wcswidth, lines)) <= 100
