"""Every class and model type of the installed transformers that reads a SentencePiece file."""

import re
import shutil
from importlib import import_module

import pytest
import sentencepiece

import vocabdump
from tests.support import ROOT, write_json

TEXTS = ["the ferry leaves", "Hello, World.", "the caf\xe9"]
# A class writes the normalizer of its published model into its code. So each is tried on a model of
# each kind, and one of them must fit.
KINDS = {
    "unigram": {},
    "bpe": {"model_type": "bpe"},
    "raw": {"model_type": "bpe", "normalization_rule_name": "identity", "add_dummy_prefix": False},
}


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pieces")
    lines = (ROOT / "samples" / "text.txt").read_text("utf-8").splitlines()
    for name, options in KINDS.items():
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([*lines, *TEXTS, *map(str.lower, TEXTS)]),
            model_prefix=folder / name,
            vocab_size=250,
            hard_vocab_limit=False,
            character_coverage=1,
            minloglevel=2,
            **options,
        )
    return [folder / f"{name}.model" for name in KINDS]


def file_name(transformers, name):
    """Return the name of the SentencePiece file of a class, or None if it reads none."""
    if name.startswith(("Gemma", "TokenizersBackend")):  # they take one without declaring it
        return "tokenizer.model"
    try:
        files = getattr(transformers, name).vocab_files_names.values()
    except (AttributeError, ImportError):
        return None
    return next((file for file in files if str(file).endswith((".model", ".spm"))), None)


def configs(transformers):
    """List the name and content of each config, with the class that it leads to."""
    auto = import_module("transformers.models.auto.tokenization_auto")
    for name in dir(transformers):
        if re.fullmatch(r"\w+Tokenizer", name):
            yield "tokenizer_config.json", {"tokenizer_class": name}, name
    for model_type, name in auto.TOKENIZER_MAPPING_NAMES.items():
        if name:
            yield "config.json", {"model_type": model_type}, name


def agrees(transformers, folder):
    """Tell whether we give the same tokens and ids, or refuse. None: transformers cannot run."""
    try:
        vocab = vocabdump.load(folder)
    except vocabdump.VocabdumpError as error:
        return "tokenizer.json" in error.advice
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        theirs = [tokenizer.encode(text, add_special_tokens=False) for text in TEXTS]
    except Exception:
        return None
    if "ByteLevel" in repr(getattr(tokenizer, "backend_tokenizer", "")):
        return None  # it has only inherited the name of the file
    same_tokens = {token.token: token.id for token in vocab} == tokenizer.get_vocab()
    return same_tokens and [vocabdump.encode(vocab, text).ids for text in TEXTS] == theirs


def test_the_same_tokens_and_ids_or_a_refusal(transformers, models, tmp_path):
    results = {}
    for number, (config, content, name) in enumerate(configs(transformers)):
        if file := file_name(transformers, name):
            folder = write_json(tmp_path / str(number) / config, content).parent
            outcomes = set()
            for model in models:
                shutil.copy(model, folder / file)
                outcomes.add(agrees(transformers, folder))
                if True in outcomes:
                    break
            results[str(content)] = outcomes
    different = [config for config, outcomes in results.items() if outcomes - {None} == {False}]
    assert not different, " ".join(different)
    assert sum(True in outcomes for outcomes in results.values()) > 100


@pytest.mark.parametrize(
    "model_type", ["pegasus_x", "bigbird_pegasus", "seamless_m4t_v2", "xlm-prophetnet", "siglip"]
)
def test_types_that_are_refused(cli, models, tmp_path, model_type):
    shutil.copy(models[0], tmp_path / "spiece.model")
    write_json(tmp_path / "config.json", {"model_type": model_type})
    cli("dump", tmp_path).assert_error(model_type, "tokenizer.json")


def test_a_usual_token_that_the_pieces_lack_is_appended(models, tmp_path):
    shutil.copy(models[0], tmp_path / "spm.model")
    write_json(tmp_path / "tokenizer_config.json", {"tokenizer_class": "DebertaV2Tokenizer"})
    *_, last = vocabdump.load(tmp_path)
    assert (last.text, last.special) == ("[MASK]", True)


def test_a_class_that_is_not_known_gets_a_note(models, tmp_path):
    shutil.copy(models[1], tmp_path / "tokenizer.model")
    write_json(tmp_path / "tokenizer_config.json", {"tokenizer_class": "HomeMadeTokenizer"})
    assert "HomeMadeTokenizer" in vocabdump.load(tmp_path).notes[0]
