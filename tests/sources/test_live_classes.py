"""A live object of transformers gives that object's answers."""

import json
import re
import shutil
import warnings

import pytest

import vocabdump
from tests.support import SAMPLE, train_sentencepiece, write_bare, write_json

TEXTS = ["the cat sat", "Hello, World!!", "é你 12\nthe", "a</s> the <|im_end|>[SEP]"]


def check(tokenizer, texts=TEXTS):
    """Return "same", or "refused" if the advice is for an object. Fail for any other result."""
    try:
        vocab = vocabdump.load(tokenizer)
        results = [
            vocabdump.encode(vocab, text, add_special=add) for text in texts for add in (0, 1)
        ]
    except vocabdump.VocabdumpError as error:
        if "spelling=" in error.advice:
            assert vocabdump.load(tokenizer, spelling="literal")[3].token in tokenizer.get_vocab()
        else:
            assert "get_vocab()" in error.advice, error
            assert vocabdump.load(tokenizer.get_vocab())
        return "refused"
    theirs = [
        tokenizer.encode(text, add_special_tokens=add) for text in texts for add in (False, True)
    ]
    assert [result.ids for result in results] == theirs
    for ids in theirs:
        ordinary = [id for id in ids if not vocab[id].added]
        text = tokenizer.decode(ordinary, clean_up_tokenization_spaces=False, group_tokens=False)
        ours = vocabdump.decode(vocab, ordinary).bytes.decode(errors="ignore")
        assert "".join(ours.split()) == "".join(text.replace("\ufffd", "").split()).removeprefix(
            "##"
        )
    return "same"


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """One folder for each kind of file that a class may want."""
    empty, bpe, ends, pieces, words = (tmp_path_factory.mktemp("files") for _ in range(5))
    write_bare(bpe)
    model = train_sentencepiece(pieces, byte_fallback=False)
    for name in [
        "spiece.model",
        "tokenizer.model",
        "sentencepiece.bpe.model",
        "source.spm",
        "target.spm",
        "spm_char.model",
    ]:
        shutil.copy(model, pieces / name)
    keys = ["<pad>", *(token.token for token in vocabdump.load(model, sidecars=False))]
    write_json(pieces / "vocab.json", {key: id for id, key in enumerate(keys)})
    letters = "abcdefghijklmnopqrstuvwxyz"
    keys = ["<unk>", "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "cat", "!", ",", *letters]
    (words / "vocab.txt").write_text("\n".join([*keys, *(f"##{each}" for each in letters)]))
    keys = ["<unk>", "<s>", "</s>", "<pad>", "<|endoftext|>", "|", "th", *letters]
    keys += [f"{each}</w>" for each in letters]
    write_json(ends / "vocab.json", {key: id for id, key in enumerate(keys)})
    (ends / "merges.txt").write_text("#version: 0.2\nt h\n")
    return [words, bpe, ends, pieces, empty]


def built(transformers, name, folders):
    for folder in folders:
        try:
            with warnings.catch_warnings(action="ignore"):
                tokenizer = getattr(transformers, name).from_pretrained(folder)
                tokenizer.batch_decode(list(map(tokenizer.encode, TEXTS)))
        except Exception:
            continue
        if len(tokenizer) > 20:
            yield tokenizer


def test_every_class_that_can_be_built(transformers, folders):
    outcomes = {}
    for name in dir(transformers):
        if re.fullmatch(r"(?!Auto)\w+Tokenizer(Legacy)?", name):
            for tokenizer in built(transformers, name, folders):
                try:
                    outcomes[name] = check(tokenizer)
                except AssertionError as error:
                    outcomes[name] = str(error)[:200]
                break
    assert {name: each for name, each in outcomes.items() if each not in ("same", "refused")} == {}
    assert list(outcomes.values()).count("same") > 55


@pytest.mark.parametrize("name", ["ByT5Tokenizer", "PerceiverTokenizer"])
def test_a_class_of_bytes_and_its_folder(transformers, tmp_path, name):
    tokenizer = getattr(transformers, name)()
    tokenizer.save_pretrained(tmp_path)
    for vocab in map(vocabdump.load, [tokenizer, tmp_path]):
        assert len(vocab) == len(tokenizer)
        assert vocabdump.decode(vocab, tokenizer.encode("é你"), skip_special=True).text == "é你"
        for text in [*TEXTS, "a <extra_id_7> b [MASK]"]:
            assert vocabdump.encode(vocab, text, add_special=True).ids == tokenizer.encode(text)


def test_settings_that_are_changed_in_memory(transformers):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SAMPLE)
    tokenizer.pad_token_id = tokenizer.convert_tokens_to_ids("t")
    assert check(tokenizer) == "same"
    assert vocabdump.special(vocabdump.load(tokenizer)).findings == []
    tokenizer.mask_token = "the cat"
    assert check(tokenizer) == "same"
    tokenizer.split_special_tokens = True
    assert check(tokenizer) == "same"


@pytest.mark.parametrize("lower", [False, True])
def test_a_slow_bert_follows_its_case(transformers, folders, lower):
    legacy = pytest.importorskip("transformers.models.bert.tokenization_bert_legacy")
    tokenizer = legacy.BertTokenizerLegacy(str(folders[0] / "vocab.txt"), do_lower_case=lower)
    assert check(tokenizer) == "same"
    assert vocabdump.audit(vocabdump.load(tokenizer)).unusual == []


def test_a_class_that_decodes_in_its_own_code_is_refused(transformers, tmp_path):
    (tmp_path / "vocab.txt").write_text("a\nb\n<SP>\n<BR>\n<|endoftext|>\n<|startoftext|>\n")
    (tmp_path / "emoji.json").write_text(json.dumps({"emoji": {}, "emoji_inv": {}}))
    tokenizer = transformers.GPTNeoXJapaneseTokenizer.from_pretrained(tmp_path)
    assert check(tokenizer) == "refused"
    assert vocabdump.load(tokenizer, spelling="literal")[2].text == "<SP>"


def test_mistral_common(transformers, corpus):
    pytest.importorskip("mistral_common")
    tokenizer = transformers.MistralCommonBackend(corpus / "mistral-tekken" / "tekken.json")
    vocab = vocabdump.load(tokenizer)
    for text in TEXTS:
        assert vocabdump.encode(vocab, text, add_special=True).ids == tokenizer.encode(text)
    assert vocabdump.decode(vocab, tokenizer.encode("é你"), skip_special=True).text == "é你"
