"""A record's chat reaches the template as it is."""

import json

import pytest

import vocabdump
from tests.support import CASES, SAMPLE, expected, reference

CHATS = CASES / "chats"
SOUND = CASES / "special" / "sound-tools"
USER = {"role": "user", "content": "a"}
ANSWER = {"role": "assistant", "content": "b"}
TOOL = {"type": "function", "function": {"name": "w"}}


@pytest.mark.parametrize(
    ("model", "file", "fields", "length"),
    [
        ("qwen2.5", "prompt-completion.jsonl", ["prompt", "completion"], 39),
        ("qwen2.5", "system-column.jsonl", ["conversations"], 28),
    ],
)
def test_lengths_of_transformers(real, model, file, fields, length):
    assert vocabdump.count(real(model), CHATS / file, field=fields, chat=True).tokens == length


def test_a_tool_call_with_a_null_content(corpus, real):
    vocab = real("deepseek-v3")
    record = json.loads((CHATS / "null-content.jsonl").read_bytes())
    text = vocabdump.special(vocab, messages=record).chat.text
    assert "<｜tool▁sep｜>timetable" in text
    (ids,) = expected(reference(corpus / "deepseek-v3" / "tokenizer.json"), [text])
    assert vocabdump.count(vocab, record, chat=True).tokens == len(ids)


def test_the_records_options_apply(cli):
    arguments = [CHATS / "with-option", CHATS / "kwargs.jsonl"]
    assert cli("count", *arguments, "--chat", "-f", "json").json()[0]["tokens"] == 55
    shown = cli("special", arguments[0], "--messages", arguments[1], "-f", "json").json()
    assert len(shown["chat"]["ids"]) == 55


@pytest.mark.parametrize("file", ["tools-null.parquet", "tools-as-strings.parquet"])
def test_tools_as_tables_store_them(file):
    assert vocabdump.count(vocabdump.load(SOUND), CHATS / file, chat=True).records == 3


@pytest.mark.parametrize(
    ("model", "said"),
    [("no-default", "is the default"), ("bad-template-file", "chat_template.jinja")],
)
def test_no_other_template_stands_in(cli, model, said):
    cli("count", CHATS / model, CHATS / "plain.jsonl", "--chat").assert_error(said)
    cli("special", CHATS / model, "--messages", CHATS / "plain.jsonl").assert_error(said)


@pytest.mark.parametrize(
    ("record", "seen"),
    [
        ({"messages": [ANSWER | {"content": None, "name": None}]}, [[{"role": "assistant"}]]),
        (
            {"system": "s", "messages": [{"from": "human", "value": "a"}]},
            [[{"role": "system", "content": "s"}, USER]],
        ),
        ({"system": "", "tools": "null", "messages": json.dumps([USER])}, [[USER]]),
        ({"tools": [json.dumps(TOOL)], "messages": [USER]}, [[USER], [TOOL]]),
        ({"chat_template_kwargs": '{"more": 1}', "messages": [USER]}, [[USER], 1]),
    ],
)
def test_what_the_template_sees(folder, record, seen):
    template = "{{ [messages, tools, more] | select | list | tojson }}"
    (folder / "chat_template.jinja").write_text(template)
    assert json.loads(vocabdump.special(vocabdump.load(folder), messages=record).chat.text) == seen


def test_a_null_content_is_passed_only_if_the_template_needs_it(folder):
    template = "{%for m in messages%}{{'-' if m.content is none else m.content + '.'}}{%endfor%}"
    (folder / "chat_template.jinja").write_text(template)
    messages = [{"role": "user", "content": "a"}, {"role": "assistant", "content": None}]
    assert vocabdump.special(vocabdump.load(folder), messages=messages).chat.text == "a.-"


def test_each_answer_continues_the_prompt(sample):
    def tokens(**record):
        return vocabdump.count(sample, record, field=list(record), chat=True).tokens

    whole = tokens(messages=[USER, ANSWER])
    assert tokens(prompt=[USER], chosen=[ANSWER], rejected=[ANSWER]) == 2 * whole
    assert tokens(chosen=[USER, ANSWER], rejected=[USER, ANSWER]) == 2 * whole
    assert tokens(prompt=[USER], completion=None) == tokens(messages=[USER])


@pytest.mark.parametrize(
    ("record", "said"),
    [
        ({"messages": [USER], "functions": [TOOL]}, "'functions'"),
        ({"messages": [ANSWER | {"function_call": {"name": "w"}}]}, "'function_call'"),
        ({"messages": [{"from": "function_call", "value": "{}"}]}, "'function_call'"),
        ({"messages": [{"role": "system", "content": "a"}], "system": "b"}, "another system"),
        ({"messages": [USER | {"content": "\ud83d"}]}, "surrogate"),
    ],
)
def test_a_part_that_is_not_rendered_is_named(cli, tmp_path, record, said):
    path = tmp_path / "chats.jsonl"
    path.write_text(json.dumps({"messages": [USER]}) + "\n" + json.dumps(record))
    cli("count", SAMPLE, path, "--chat").assert_error(path, "line 2", said)
    path.write_text(json.dumps(record))
    cli("special", SAMPLE, "--messages", path).assert_error(path, said)
