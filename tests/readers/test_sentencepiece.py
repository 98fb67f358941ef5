import pytest
import sentencepiece
from sentencepiece import SentencePieceProcessor

import vocabdump
from tests.support import ROOT, train_sentencepiece


def assert_like_sentencepiece(path):
    processor, vocab = (
        SentencePieceProcessor(model_file=str(path)),
        vocabdump.load(path, sidecars=False),
    )
    assert len(vocab) == processor.get_piece_size()
    letter = processor.piece_to_id("a")
    for token in vocab:
        assert token.token == processor.id_to_piece(token.id)
        assert token.score == processor.get_score(token.id)
        assert token.special == (processor.is_control(token.id) or processor.is_unknown(token.id))
        assert (token.kind == "byte") == processor.is_byte(token.id)
        if not token.special:
            assert "a" + token.bytes.decode(errors="replace") == processor.decode(
                [letter, token.id]
            )
    return vocab


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
def test_it_reads_what_sentencepiece_reads(tmp_path, model_type):
    vocab = assert_like_sentencepiece(train_sentencepiece(tmp_path, model_type=model_type))
    roles = {
        info.token.text: (info.token.special, *info.roles)
        for info in vocabdump.special(vocab).tokens
    }
    assert roles == {"<unk>": (True, "unk"), "<s>": (True, "bos"), "</s>": (True, "eos")} | {
        "[CTRL]": (True,),
        "<user>": (False,),
    }


@pytest.mark.parametrize("name", ["mistral-spm/tokenizer.model", "t5/spiece.model"])
def test_real_models(corpus, name):
    assert assert_like_sentencepiece(corpus / name).format == "sentencepiece"


def test_no_cut_among_the_pieces_passes_as_whole(tmp_path):
    path = train_sentencepiece(tmp_path)
    whole = path.read_bytes()
    for size in [*range(200, 260), len(whole) // 2, len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(vocabdump.VocabdumpError, match="cut short"):
            vocabdump.load(path)


def test_roles_are_those_that_the_package_reports(tmp_path):
    sentencepiece.SentencePieceTrainer.train(
        input=ROOT / "samples" / "text.txt",
        model_prefix=tmp_path / "m",
        vocab_size=300,
        hard_vocab_limit=False,
        bos_id=-1,
        eos_id=-1,
        pad_id=-1,
        control_symbols=["<pad>", "</s>", "<s>"],
        minloglevel=2,
    )
    theirs = sentencepiece.SentencePieceProcessor(str(tmp_path / "m.model"))
    ours = {
        info.roles: info.token.id for info in vocabdump.special(vocabdump.load(tmp_path)).tokens
    }
    assert ours == {
        (role,): getattr(theirs, f"{role}_id")() for role in ("unk", "pad", "eos", "bos")
    }
