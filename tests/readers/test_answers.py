"""Real vocabularies against results that were computed apart from this project."""

import hashlib

import pytest

import vocabdump
from tests.support import ids

MODELS = (
    "qwen2.5 glm-5.2 gpt2 deepseek-v3 deepseek-coder llama3.1 smollm2 whisper roberta mistral-v0.1 "
    "t5 mbert"
)
FILES = [
    *(f"{name}/tokenizer.json" for name in MODELS.split()),
    *(
        "qwen-tiktoken/qwen.tiktoken",
        "mistral-tekken/tekken.json",
        "mistral-spm/tokenizer.model",
        "t5/spiece.model",
    ),
    *(
        f"gguf/ggml-vocab-{name}.gguf"
        for name in ("bert-bge", "deepseek-coder", "gpt-2", "gpt-neox", "llama-spm")
    ),
]


def test_no_answer_goes_unchecked(answers):
    assert set(answers("vocabularies.json")) == set(FILES)


@pytest.mark.parametrize("name", FILES)
def test_a_file_matches_its_answers(corpus, answers, name):
    expected = answers("vocabularies.json")[name]
    vocab = vocabdump.load(corpus / name, sidecars=False)
    audit = vocabdump.audit(vocab, quick="unreachable" not in expected)
    lines = "".join(
        f"{token.id} {token.hex}\n" for token in vocab if not token.added and token.kind != "unused"
    )
    reserved = 1000 if vocab.format == "tekken" else 0  # the answers do not count them
    found = {
        "ordinary": audit.ordinary,
        "added": audit.added - reserved,
        "special": audit.special - reserved,
        "utf8": {name: count for name, count in audit.utf8.items() if count},
        "sha256": hashlib.sha256(lines.encode()).hexdigest(),
        "unreachable": {
            cause: count for cause, count in (audit.unreachable or {}).items() if count
        },
        "fragments_longer_than_one_byte": audit.fragments_longer_than_one_byte,
    }
    assert {key: found[key] for key in expected} == expected


def test_the_qwen_map_holds_the_sample(corpus, answers, cli):
    written = cli("dump", corpus / "qwen2.5-vocab-only" / "vocab.json", "-f", "map").json()
    assert answers("qwen2.5-map-sample.json").items() <= written.items()


@pytest.mark.parametrize(
    ("bare", "full"),
    [
        ("qwen2.5-vocab-only", "qwen2.5"),
        ("whisper/vocab.json", "whisper"),
        ("mbert/vocab.txt", "mbert"),
    ],
)
def test_a_bare_vocabulary_with_sidecars_equals_its_tokenizer_json(real, bare, full):
    assert list(real(bare)) == list(real(full))


def test_known_tokens(real):
    qwen, glm = real("qwen2.5"), real("glm-5.2")
    assert len(qwen) == 151_665
    assert qwen[108386].token == "ä½łå¥½"
    assert qwen[108386].text == "你好"
    assert qwen[32926].hex == "b7b8"
    assert qwen[32926].text is None
    assert qwen[32926].utf8 == "cut_start"
    assert ids(vocabdump.select(glm, added=True)) == list(range(154820, 154856))
    assert ids(vocabdump.select(glm, special=True)) == list(range(154820, 154838))
    assert real("deepseek-v3")[0].text == "<｜begin▁of▁sentence｜>"
    assert vocabdump.decode(real("mistral-v0.1"), "243 162 155 134").text == "😃"
    assert (real("wav2vec2").spelling, real("wav2vec2")[4].text) == ("literal", " ")
