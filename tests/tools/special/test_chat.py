"""`special` loads the tokenizer, encodes a chat and judges the ids."""

import json
import shutil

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
    expected,
    reference,
    train_sentencepiece,
    write_bare,
    write_json,
)

TURNS = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
PROMPT = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
CHATML = TURNS + PROMPT


def special(source):
    return vocabdump.special(vocabdump.load(source))


def codes(report):
    return [finding.code for finding in report.findings]


def with_template(folder, template):
    (folder / "chat_template.jinja").write_text(template, encoding="utf-8")
    return special(folder)


@pytest.mark.parametrize(
    ("name", "expected", "status", "said"),
    [
        ("sound", [], 0, ""),
        ("pad-ends-turn", ["pad-is-stop-token"], 0, "never learns to stop"),
        (
            "no-markers",
            ["turn-never-ends", "marker-not-a-token"],
            1,
            '"<|im_end|>", which are not tokens',
        ),
        ("marker-typo", ["turn-never-ends", "marker-lookalike"], 1, 'Probably 330 "<|close|>"'),
        ("marker-splits", ["marker-splits"], 1, '8 pieces: "<" "|" "o"'),
        ("no-turn-end", ["turn-never-ends"], 1, 'write 330 "<|close|>"'),
        ("plain-template", ["turn-never-ends"], 1, "Nothing ends"),
        ("tools-none", ["turn-end-not-a-stop-token"], 0, "Add 331"),
        ("stale-post", ["post-processor-mismatch"], 1, "Change it to 328"),
        ("bad-trim", ["tokenizer-does-not-load"], 1, "ferry"),
        ("stored-truncation", ["stored-truncation"], 0, "4 tokens"),
        ("sound-tools", [], 0, ""),
        ("sound-date", [], 0, ""),
        ("template-syntax", ["template-fails"], 1, "does not compile"),
        ("tool-crash", ["template-fails"], 1, "to_json"),
        ("call-never-ends", ["tool-call-never-ends"], 1, "Nothing ends the assistant's tool call"),
        ("tool-stop", ["tool-call-not-kept", "tool-call-end-not-a-stop-token"], 0, "Add 378"),
        ("tool-typo", ["marker-lookalike"], 0, '"</call>" is meant'),
        ("tool-arguments", ["tool-arguments-as-string"], 0, "JSON string"),
        ("no-generation-prompt", ["generation-prompt-mismatch"], 0, "adds nothing"),
        ("prompt-mismatch", ["generation-prompt-mismatch"], 0, 'assistant "'),
        (
            "gen-without-eos",
            ["eos-not-a-stop-token", "turn-end-not-a-stop-token"],
            1,
            "gives no eos_token_id",
        ),
        ("eot-id", ["turn-end-not-a-stop-token"], 0, "eot_token_id is not used"),
        ("rows-safetensors", ["ids-beyond-embedding", "vocab-size-mismatch"], 1, "376 rows"),
        ("rows-gguf/model.gguf", ["ids-beyond-embedding", "vocab-size-mismatch"], 1, "377 rows"),
        ("gguf-no-pre/model.gguf", ["no-pre-tokenizer"], 0, "fallback"),
        ("special-bytes", ["byte-token-is-special"], 0, "deletes characters"),
        ("v5-token-list", ["extra-tokens-as-list"], 0, "transformers 4"),
    ],
)
def test_the_reported_faults(cli, name, expected, status, said):
    report = special(CASES / "special" / name)
    assert codes(report) == expected
    assert said in " ".join(finding.message for finding in report.findings)
    assert cli("special", CASES / "special" / name).status == status


@pytest.mark.parametrize(
    "typo",
    [
        "<|im_start>",
        "<im_start|>",
        "<|im_start|",
        "|im_start|>",
        "<|IM_START|>",
        "<|imstart|>",
        "<| im_start |>",
    ],
)
def test_a_typo_in_the_generation_prompt(folder, typo):
    report = with_template(folder, TURNS + PROMPT.replace("<|im_start|>", typo))
    assert codes(report) == ["marker-lookalike", "generation-prompt-mismatch"]
    assert report.findings[0].ids == (IM_START,)


@pytest.mark.parametrize("marker", ["<|user|>", "[INST]", "<start_of_turn>"])
def test_a_marker_of_another_model(folder, marker):
    report = with_template(folder, CHATML.replace("<|im_start|>", marker))
    assert codes(report) == ["marker-not-a-token"]
    (pieces,) = expected(reference(SAMPLE / "tokenizer.json"), [marker])
    assert set(report.findings[0].ids) == set(pieces)


def test_a_marker_that_only_a_system_message_gets(folder):
    system = "{% if messages[0].role == 'system' %}<|sys|>{% endif %}"
    assert codes(with_template(folder, system + CHATML)) == ["marker-not-a-token"]


def test_tags_in_a_built_in_system_prompt_are_text(folder):
    system = "<|im_start|>system\nUse <rules> and </rules>.<|im_end|>\n"
    assert codes(with_template(folder, system + CHATML)) == []


def test_a_stop_marker_that_matches_only_as_a_whole_word(folder):
    with editing(folder / "tokenizer.json") as document:
        document["added_tokens"][2]["single_word"] = True
    report = special(folder)
    assert codes(report) == ["marker-splits", "turn-never-ends"]
    assert "Set single_word to false" in report.findings[0].message


@pytest.mark.parametrize("ending", ["", "{{ '<|im_start|>assistant\\n' }}"])
@pytest.mark.parametrize("stops", [[IM_END], [IM_END, IM_START]])
def test_the_token_that_opens_the_answer_never_ends_it(folder, ending, stops):
    write_json(folder / "generation_config.json", {"eos_token_id": stops})
    report = with_template(folder, TURNS.replace("<|im_end|>", "") + (ending or PROMPT))
    assert codes(report) == ["turn-never-ends", *["chat-opens-turn"] * bool(ending)]
    assert report.turn_end is None


def test_a_closing_tag_may_come_before_the_stop(folder):
    report = with_template(folder, CHATML.replace("<|im_end|>", "</think><|im_end|>"))
    assert codes(report) == []
    assert report.turn_end == IM_END


def test_a_stop_that_only_follows_the_whole_chat_does_not_end_a_turn(folder):
    report = with_template(
        folder,
        CHATML.replace("<|im_end|>", "</think>").replace(
            "{% endif", "{% else %}<|im_end|>{% endif"
        ),
    )
    assert codes(report) == ["turn-end-not-a-stop-token"]
    assert report.turn_end == END_THINK


def test_a_stop_finding_names_the_engines(folder):
    write_json(folder / "generation_config.json", {"eos_token_id": ENDOFTEXT})
    stops = [finding for finding in special(folder).findings if "a-stop-token" in finding.code]
    assert ["vLLM does" in finding.message for finding in stops] == [True, True]


def post_processor(folder, text, id):
    single = [{"SpecialToken": {"id": text, "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]
    with editing(folder / "tokenizer.json") as document:
        document["post_processor"] = {
            "type": "TemplateProcessing",
            "single": single,
            "pair": [*single, {"Sequence": {"id": "B", "type_id": 1}}],
            "special_tokens": {text: {"id": text, "ids": [id], "tokens": [text]}},
        }
    with editing(folder / "tokenizer_config.json") as config:
        config["bos_token"] = "<|endoftext|>"


@pytest.mark.parametrize(
    ("text", "id", "levels"),
    [
        ("<|endoftext|>", ENDOFTEXT, []),
        ("<|endoftext|>", THINK, ["error"]),
        ("a", 97, ["error"]),
        ("<|im_end|>", IM_END, ["warning"]),
    ],
)
def test_the_post_processor_must_add_the_bos(folder, text, id, levels):
    post_processor(folder, text, id)
    assert [finding.level for finding in special(folder).findings] == levels


def test_stored_padding_is_reported_and_not_applied(folder, cli):
    with editing(folder / "tokenizer.json") as document:
        document["padding"] = {
            "strategy": {"Fixed": 9},
            "direction": "Right",
            "pad_to_multiple_of": None,
            "pad_id": 460,
            "pad_type_id": 0,
            "pad_token": "<|endoftext|>",
        }
    assert len(expected(reference(folder / "tokenizer.json"), ["a"])[0]) == 9
    assert codes(special(folder)) == ["stored-padding"]
    assert vocabdump.encode(vocabdump.load(folder), "a").ids == [97]
    assert "padding to 9 tokens" in cli("encode", folder, "a").err
    assert "padding to 9 tokens" in cli("count", folder, stdin="a").err


def test_the_chat_has_the_ids_of_tokenizers(cli, sample):
    chat = vocabdump.special(sample).chat
    assert [chat.ids] == expected(reference(SAMPLE / "tokenizer.json"), [chat.text])
    assert chat.ids[chat.stop_index] == IM_END
    assert cli("special", SAMPLE, "--chat", "-f", "json").json()["chat"] == chat.to_dict()
    assert "│<|im_end|>│\n--- generation stops here" in cli("special", SAMPLE, "--chat").out
    assert "does not stop" in cli("special", CASES / "special" / "no-turn-end", "--chat").out
    cli("special", SAMPLE, "--no-sidecars", "--chat").assert_error("no chat template")


def test_the_turn_end_is_found_without_split_rules(tmp_path):
    config = json.loads((SAMPLE / "tokenizer_config.json").read_bytes())
    write_bare(tmp_path, config | {"chat_template": CHATML})
    report = special(tmp_path)
    assert report.turn_end == IM_END
    assert report.chat is None
    assert codes(report) == []
    assert "marker-splits" in report.not_checked


def test_control_pieces_count_as_markers(tmp_path):
    train_sentencepiece(tmp_path)
    template = "{% for m in messages %}[CTRL] {{ m.content }}</s>{% endfor %}"
    template += "{% if add_generation_prompt %}[CTRL]{% endif %}"
    assert codes(with_template(tmp_path, template)) == []


def test_a_long_table_keeps_the_tokens_that_have_a_role(folder, cli):
    with editing(folder / "tokenizer.json") as document:
        document["added_tokens"] += [added(465 + n, f"<r{chr(65 + n)}>") for n in range(25)]
    out = cli("special", folder).out
    assert "<rA>" not in out
    assert "eos,stop,template" in out
    assert f"vocabdump dump {folder} --added" in out


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        ("class-split", {}),
        ("class-split", {"tokenizer_class": "Qwen2Tokenizer"}),
        ("class-split", {"tokenizer_class": "PreTrainedTokenizerFast"}),
        ("class-model", {}),
        ("class-model", {"tokenizer_class": "BertTokenizer"}),
        ("add-bos", {"tokenizer_class": "GPT2Tokenizer"}),
        ("add-bos", {"tokenizer_class": "GPT2Tokenizer", "add_prefix_space": True}),
    ],
)
def test_the_class_is_reported_when_transformers_gives_other_ids(
    transformers, tmp_path, source, settings
):
    folder = shutil.copytree(CASES / "special" / source, tmp_path / "model")
    with editing(folder / "tokenizer_config.json") as config:
        config.update(settings)
    texts = [
        "at 1045;\n",
        "Hello World",
        "e\u0301",
        *(token.text or "" for token in vocabdump.load(folder)),
    ]
    live = transformers.AutoTokenizer.from_pretrained(folder)
    by_class = [live.encode(text, add_special_tokens=False) for text in texts]
    differs = by_class != expected(reference(folder / "tokenizer.json"), texts)
    report = special(folder)
    assert ("class-contradicts-file" in codes(report)) == differs
    assert transformers.__version__ in report.notes[-1]


def test_the_cure_for_a_class_keeps_its_bos(transformers, corpus, tmp_path):
    folder = shutil.copytree(corpus / "mistral-v0.1", tmp_path / "m", copy_function=shutil.copyfile)
    with editing(folder / "tokenizer.json") as document:
        document["post_processor"] = None
    assert 'post-processor add 1 "<s>"' in special(folder).findings[0].message


def test_the_class_of_deepseek_v3_is_no_fault(transformers, real):
    assert "class-contradicts-file" not in codes(vocabdump.special(real("deepseek-v3")))


def test_the_models_own_code_is_not_run(transformers, folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    with editing(folder / "tokenizer_config.json") as config:
        config |= {"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": ["own.Own", None]}}
    (folder / "config.json").unlink()
    assert special(folder).stopped == []
    assert not (folder / "ran").exists()


def test_without_transformers_the_class_is_not_checked(cli):
    result = cli("special", SAMPLE, "--strict")
    assert result.status == 0
    assert result.out.startswith("0 findings, and 1 check not run.")
    assert "pip install transformers" in result.out


def test_your_own_chat(cli, tmp_path):
    model = CASES / "special" / "sound-tools"
    file = CASES / "special" / "chat.json"
    chat = cli("special", model, "--messages", file, "-f", "json").json()["chat"]
    body = json.loads(file.read_bytes())
    assert chat == vocabdump.special(vocabdump.load(model), **body).chat.to_dict()
    assert (len(chat["ids"]), chat["stop_index"]) == (290, 288)
    assert "Look up <today's> value" in chat["text"]

    question = write_json(tmp_path / "a.json", body["messages"][:1])
    assert (
        "stop" not in cli("special", model, "--messages", question).out.partition("The chat is")[2]
    )
    for wrong in ("{", "[]", '{"prompt": "a"}', '[{"content": "a"}]'):
        question.write_text(wrong)
        cli("special", model, "--messages", question).assert_error("a.json", "list of messages")
    cli("special", model, "--no-sidecars", "--messages", file).assert_error("no chat template")


def test_a_known_finding_can_be_accepted(cli):
    arguments = ["special", CASES / "special" / "gen-without-eos", "--strict"]
    arguments += ["--ignore", "eos-not-a-stop-token"]
    assert cli(*arguments).status == 1
    result = cli(*arguments, "--ignore", "turn-end-not-a-stop-token")
    assert result.status == 0
    assert result.out.startswith("2 findings (2 ignored: eos-not-a-stop-token, turn-end")
    cli(*arguments, "--ignore", "id-gap").assert_error("id-gaps")


@pytest.mark.parametrize(
    ("name", "rows"), [("rows-safetensors", 376), ("rows-gguf/model.gguf", 377)]
)
def test_audit_takes_the_rows_from_the_tensor(cli, name, rows):
    assert f"{rows} rows in the tensor" in cli("audit", CASES / "special" / name).out
    assert "according to the config" in cli("audit", SAMPLE).out


def test_weights_that_cannot_be_read(folder, cli):
    weights = folder / "model.safetensors"
    weights.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
    assert cli("special", folder, "--strict").status == 0
    weights.write_bytes(bytes(range(100)))
    assert special(folder).stopped == ["vocab-size-mismatch"]
    assert cli("special", folder, "--strict").status == 1
