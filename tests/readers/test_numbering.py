"""SentencePiece models whose piece numbers are not the model's ids."""

import shutil

import pytest
import sentencepiece

import vocabdump
from tests.support import CASES, FILES, encoded, expected, reference, write_json

ENCODE = CASES / "encode"
TEXTS = ["hello", "the ferry leaves", "Hello World"]


def records(vocab):
    return [(token.id, token.token, token.bytes, token.special) for token in vocab]


def downloaded(repo, names, folder):
    from huggingface_hub import hf_hub_download

    folder.mkdir()
    for name in names:
        shutil.copy(hf_hub_download(repo, name), folder)
    return folder


@pytest.mark.parametrize(
    ("repo", "pieces"),
    [
        ("FacebookAI/xlm-roberta-base", "sentencepiece.bpe.model"),
        ("google/flan-t5-small", "spiece.model"),
    ],
)
def test_pieces_and_configs_give_the_ids_of_the_published_file(hub_gpt2, tmp_path, repo, pieces):
    configs = ["tokenizer_config.json", "config.json"]
    vocab = vocabdump.load(downloaded(repo, [pieces, *configs], tmp_path / "pieces"))
    published = downloaded(repo, ["tokenizer.json"], tmp_path / "json") / "tokenizer.json"
    assert records(vocab) == records(vocabdump.load(published))
    texts = [*TEXTS, "渡船中午出发", "a</s>"]
    assert encoded(vocab, texts) == expected(reference(published), texts)
    assert vocab.warnings == ()


def with_class(folder, name):
    shutil.copy(FILES / "offset" / "sentencepiece.bpe.model", folder)
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": name})
    return folder


@pytest.mark.parametrize(
    ("name", "offset", "after"),
    [
        ("XLMRobertaTokenizer", 1, 1),
        ("CamembertTokenizer", 4, 1),
        ("MBartTokenizer", 1, 26),
        ("MBart50Tokenizer", 1, 53),
    ],
)
def test_the_offset_of_fairseq(tmp_path, name, offset, after):
    vocab = vocabdump.load(with_class(tmp_path, name))
    pieces = sentencepiece.SentencePieceProcessor(str(tmp_path / "sentencepiece.bpe.model"))
    text = pieces.decode(list(range(3, len(pieces))))
    assert encoded(vocab, [text]) == [[id + offset for id in pieces.encode(text)]]
    assert len(vocab) == len(pieces) + offset + after
    assert (vocab[1].token, vocab[len(vocab) - 1].token) == ("<pad>", "<mask>")
    assert name in vocab.notes[0]


@pytest.mark.parametrize("folder", ["marian", "m2m"])
def test_a_vocab_json_numbers_the_pieces_as_in_transformers(tmp_path, folder):
    transformers = pytest.importorskip("transformers")
    copy = shutil.copytree(ENCODE / folder, tmp_path / folder)
    for source in copy.glob("source.spm"):
        shutil.copy(source, copy / "target.spm")
    tokenizer = transformers.AutoTokenizer.from_pretrained(copy)
    vocab = vocabdump.load(ENCODE / folder)
    for text in TEXTS:
        assert vocabdump.encode(vocab, text, add_special=True).ids == tokenizer.encode(text)


def test_the_pieces_of_marian_have_the_ids_of_its_vocab_json():
    by_pieces = vocabdump.load(FILES / "marian" / "source.spm")
    assert [row[:3] for row in records(by_pieces)] == [
        row[:3] for row in records(vocabdump.load(FILES / "marian"))
    ]


def test_no_sidecars_gives_the_piece_numbers():
    model = FILES / "offset" / "sentencepiece.bpe.model"
    pieces = sentencepiece.SentencePieceProcessor(str(model))
    keys = [token.token for token in vocabdump.load(model, sidecars=False)]
    assert keys == pieces.id_to_piece(list(range(len(pieces))))


def test_ids_that_no_file_determines_are_refused(cli, tmp_path):
    cli("dump", with_class(tmp_path, "PegasusTokenizer")).assert_error("--no-sidecars")
    (tmp_path / "tokenizer_config.json").unlink()
    cli("dump", tmp_path).assert_error("may not be the model's ids")


def test_the_model_of_nemo_counts_before_its_vocab_txt():
    vocab = vocabdump.load(ENCODE / "nemo" / "vocab.txt")
    assert records(vocab) == records(vocabdump.load(ENCODE / "nemo" / "tokenizer.model"))
    assert "in place of vocab.txt" in vocab.notes[0]
