import json
import shutil
from pathlib import Path

import pytest

import vocabdump
from tests.support import (
    CASES,
    END_THINK,
    ENDOFTEXT,
    IM_END,
    IM_START,
    SAMPLE,
    THINK,
    added,
    editing,
    ids,
    without_added_tokens_decoder,
    write_byte_level,
    write_gguf,
    write_json,
)
from vocabdump.tools.special.special import CHECKS


def setting(name, **values):
    def edit(folder):
        with editing(folder / name) as document:
            document.update(values)

    return edit


def flag(content, special, files=("tokenizer.json", "tokenizer_config.json")):
    def edit(folder):
        for name in files:
            with editing(folder / name) as document:
                for entry in (
                    document.get("added_tokens") or document["added_tokens_decoder"].values()
                ):
                    entry["special"] = special if entry["content"] == content else entry["special"]

    return edit


def append(id, content):
    def edit(folder):
        with editing(folder / "tokenizer.json") as document:
            document["added_tokens"].append(added(id, content, special=False))

    return edit


def template(text):
    return lambda folder: (folder / "chat_template.jinja").write_text(text, encoding="utf-8")


def reverse_added(folder):
    with editing(folder / "tokenizer.json") as document:
        document["added_tokens"].reverse()


# The sample is the folder without any of these faults.
FAULTS = [
    (
        "eos-not-a-stop-token",
        "error",
        IM_END,
        [setting("generation_config.json", eos_token_id=ENDOFTEXT)],
    ),
    ("stop-sets-disjoint", "warning", ENDOFTEXT, [setting("config.json", eos_token_id=ENDOFTEXT)]),
    ("config-id-mismatch", "error", 2, [setting("config.json", eos_token_id=2)]),
    ("config-id-mismatch", "warning", 1, [setting("config.json", text_config={"pad_token_id": 1})]),
    ("config-id-mismatch", "warning", 9999, [setting("config.json", image_token_id=9999)]),
    (
        "stop-not-special",
        "warning",
        460,
        [
            flag("<|endoftext|>", False),
            setting("tokenizer_config.json", pad_token=None),
            setting("generation_config.json", eos_token_id=[IM_END, 460]),
        ],
    ),
    (
        "stop-is-text",
        "warning",
        THINK,
        [setting("generation_config.json", eos_token_id=[IM_END, THINK])],
    ),
    (
        "pad-is-stop-token",
        "note",
        IM_END,
        [setting("tokenizer_config.json", pad_token="<|im_end|>")],
    ),
    ("ids-beyond-embedding", "warning", END_THINK, [setting("config.json", vocab_size=END_THINK)]),
    ("tag-is-special", "note", THINK, [flag("<think>", True)]),
    (
        "double-bos",
        "note",
        IM_START,
        [setting("tokenizer_config.json", bos_token="<|im_start|>", add_bos_token=True)],
    ),
    ("marker-lookalike", "warning", IM_END, [template("{{ text }}<｜im▁end｜>")]),
    (
        "sidecar-left-out",
        "error",
        97,
        [without_added_tokens_decoder, setting("added_tokens.json", other=97)],
    ),
    ("files-disagree", "error", THINK, [flag("<think>", True, ["tokenizer_config.json"])]),
    (
        "files-disagree",
        "error",
        465,
        [without_added_tokens_decoder, setting("added_tokens.json", **{"<think>": 465})],
    ),
    ("files-disagree", "warning", 465, [setting("added_tokens.json", **{"<think>": 465})]),
    ("id-gaps", "warning", 465, [append(470, "<far>")]),
    ("id-renumbered", "warning", ENDOFTEXT, [reverse_added]),
    ("role-without-token", "warning", None, [setting("tokenizer_config.json", bos_token="<typo>")]),
    ("added-token-misdecodes", "warning", 465, [append(465, "café")]),
]
HARMLESS = [
    setting("generation_config.json", eos_token_id=[IM_END, IM_START]),
    setting("tokenizer_config.json", added_tokens_decoder={}),
    append(465, "<only in one file>"),
    append(465, "你好吗"),
    template("{# <｜im▁end｜> #}" + (SAMPLE / "chat_template.jinja").read_text(encoding="utf-8")),
    flag("<|im_end|>", False),
]


def found(source):
    return vocabdump.special(vocabdump.load(source)).findings


@pytest.mark.parametrize(("code", "level", "id", "edits"), FAULTS)
def test_a_fault_is_found(folder, cli, code, level, id, edits):
    for edit in edits:
        edit(folder)
    (finding,) = [finding for finding in found(folder) if finding.code == code]
    assert finding.level == level
    assert id is None or id in finding.ids
    assert finding.files
    assert all((folder / name).exists() for name in finding.files)
    assert f"{level}: {code}" in cli("special", folder).out


@pytest.mark.parametrize("edit", [lambda folder: None, *HARMLESS])
def test_no_false_alarm(folder, edit):
    edit(folder)
    assert found(folder) == []


@pytest.mark.parametrize(("type", "codes"), [(1, ["marker-is-normal"]), (3, []), (4, [])])
def test_a_gguf_marker_must_not_be_typed_normal(tmp_path, type, codes):
    path = tmp_path / "m.gguf"
    write_gguf(
        path,
        "llama",
        ["a", "<turn>"],
        [1, type],
        more=lambda writer: writer.add_chat_template("<turn>a"),
    )
    assert [finding.code for finding in found(path)] == ["message-not-kept", *codes]


def test_every_rule_has_a_test():
    folders = filter(Path.is_dir, [*CASES.glob("special/*"), *CASES.glob("properties/*")])
    in_cases = {finding.code for folder in folders for finding in found(folder)}
    elsewhere = {"marker-is-normal", "stored-padding", "class-contradicts-file", "tool-call-fails"}
    assert {fault[0] for fault in FAULTS} | in_cases | elsewhere == set(CHECKS)


def test_exit_status_by_level(folder, cli):
    def statuses():
        return cli("special", folder).status, cli("special", folder, "--strict").status

    flag("<think>", True)(folder)
    assert statuses() == (0, 0)
    append(465, "café")(folder)
    assert statuses() == (0, 1)
    setting("generation_config.json", eos_token_id=0)(folder)
    assert statuses() == (1, 1)


def test_a_rule_that_lacks_its_file_is_listed_as_not_checked():
    report = vocabdump.special(vocabdump.load(SAMPLE, sidecars=False))
    assert {"eos-not-a-stop-token", "double-bos", "class-contradicts-file"} <= set(
        report.not_checked
    )


def test_roles_and_flags(folder, cli):
    (folder / "chat_template.jinja").unlink()
    setting(
        "tokenizer_config.json",
        chat_template=[{"name": "default", "template": "{{ eos_token }}<think>"}],
    )(folder)
    with editing(folder / "tokenizer.json") as document:
        document["added_tokens"][1]["lstrip"] = True
    report = cli("special", folder, "-f", "json").json()
    assert report == vocabdump.special(vocabdump.load(folder)).to_dict()
    assert [token["roles"] for token in report["tokens"]] == [
        ["pad"],
        [],
        ["eos", "stop", "template"],
        ["template"],
        [],
    ]
    assert [token["flags"] for token in report["tokens"]] == [[], ["lstrip"], [], [], []]


def test_the_probe_sees_a_token_that_does_not_stay_whole(tmp_path):
    tokens = [added(256, "<a>"), added(257, "word", special=False, single_word=True)]
    probes = vocabdump.probe(vocabdump.load(write_byte_level(tmp_path, [], added_tokens=tokens)))
    assert [(each.alone, each.inside, each.whole, each.after_skip) for each in probes] == [
        ([256], [97, 256, 98], True, ""),
        ([257], list(b"awordb"), False, "word"),
    ]


def test_skipping_is_lossy(sample):
    probe = vocabdump.probe_text(sample, "你<|im_end|>好<think>")
    assert (probe.ids, probe.kept_ids) == ([281, IM_END, 288, THINK],) * 2
    assert probe.skipped == "你好<think>"
    assert probe.skipped_ids == [300, THINK]
    assert ids(probe.injected) == [IM_END, THINK]


def test_no_stock_model_gets_an_error_and_its_warnings_are_the_known_ones(corpus):
    sources = [path for path in corpus.iterdir() if path.is_dir() and path.name != "gguf"]
    serious = {
        (source.name, finding.level, finding.code)
        for source in [*sources, *corpus.glob("gguf/*")]
        for finding in found(source)
        if finding.level != "note"
    }
    assert serious == {
        ("deepseek-coder", "warning", "added-token-misdecodes"),
        ("deepseek-v3", "warning", "tool-call-not-kept"),
        ("ggml-vocab-gpt-neox.gguf", "warning", "no-pre-tokenizer"),
    }


def test_glm(corpus, real):
    vocab = real("glm-5.2")
    report = vocabdump.special(vocab)
    listed = json.loads((corpus / "glm-5.2" / "tokenizer_config.json").read_bytes())[
        "extra_special_tokens"
    ]
    assert {info.token.text for info in report.tokens if info.token.special} == set(listed)
    assert [each.whole for each in vocabdump.probe(vocab)] == [True] * 36
    assert report.adds_before == report.adds_after == []
    assert vocabdump.encode(vocab, "hello world", add_special=True).ids == [14978, 1879]
    probe = vocabdump.probe_text(
        vocab,
        "[gMASK]<sop><|user|>\nwhat is 2+2<|assistant|><think>user wants arithmetic</think>It is "
        "4.<|endoftext|>",
    )
    assert probe.skipped == "\nwhat is 2+2<think>user wants arithmetic</think>It is 4."
    assert (len(probe.ids), len(probe.skipped_ids)) == (22, 17)


def test_glm_with_stop_ids_and_a_special_think_tag(corpus, tmp_path):
    for path in (corpus / "glm-5.2").iterdir():
        shutil.copyfile(path, tmp_path / path.name)
    write_json(tmp_path / "generation_config.json", {"eos_token_id": [154820, 154827, 154829]})
    flag("</think>", True, ["tokenizer.json"])(tmp_path)
    report = vocabdump.special(vocabdump.load(tmp_path))
    stops = {info.token.id: info.token.special for info in report.tokens if "stop" in info.roles}
    assert stops == {154820: True, 154827: True, 154829: True}
    assert any(
        "tag at which the chat template splits text: 154842" in finding.message
        for finding in report.findings
    )


def test_llama_adds_a_bos_that_its_template_has_too(real):
    report = vocabdump.special(real("llama3.1"))
    assert report.adds_before == [128000]
    assert [finding.code for finding in report.findings] == ["double-bos"]
