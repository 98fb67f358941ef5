import json
import shutil

import pytest

import vocabdump
from tests.support import ENDOFTEXT, IM_END, IM_START, editing, write_gguf

CODE = "turn-end-not-a-stop-token"
CHATML = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"


def report(folder, template=None, stops=None):
    """With `stops`, all files agree on those; with none, only the tokenizer names an eos."""
    if template:
        (folder / "chat_template.jinja").write_text(template, encoding="utf-8")
    if stops is not None:
        with editing(folder / "tokenizer_config.json") as config:
            config["eos_token"] = "<|endoftext|>"
        for name in ("special_tokens_map.json", "config.json", "generation_config.json"):
            (folder / name).unlink(missing_ok=True)
    if stops:
        (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": stops}))
    return vocabdump.special(vocabdump.load(folder))


def codes(found):
    """The templates here have no generation prompt, and one vocabulary has a single letter."""
    serious = [finding.code for finding in found.findings if finding.level != "note"]
    others = ("generation-prompt-mismatch", "chat-opens-turn", "chat-misdecodes")
    return [code for code in serious if code not in others]


@pytest.mark.parametrize("stops", [[ENDOFTEXT], []])
def test_a_model_that_never_stops(cli, folder, stops):
    found = report(folder, stops=stops)
    assert (codes(found), found.findings[0].ids) == ([CODE], (IM_END, ENDOFTEXT))
    assert (cli("special", folder).status, cli("special", folder, "--strict").status) == (0, 1)
    assert f"warning: {CODE}" in cli("special", folder).out


@pytest.mark.parametrize(
    ("template", "end"),
    [
        (CHATML, IM_END),
        (CHATML + "<|im_start|>assistant\n", IM_END),
        (CHATML.replace("<|im_end|>", "{{ '<|im_' + 'end|>' }}"), IM_END),
        (CHATML.replace("<|im_end|>", "{{ eos_token }}"), ENDOFTEXT),
        (CHATML.replace("<|im_end|>", "{% if not loop.last %}<|im_end|>{% endif %}"), IM_END),
        (CHATML.replace("<|im_end|>", "{{ eos_token if loop.last else '<|im_end|>' }}"), ENDOFTEXT),
        (
            CHATML.replace(
                "{{ m.content }}", "{%- generation %}{{ m.content }}{% endgeneration -%}"
            ),
            IM_END,
        ),
        (CHATML.replace("m.content", "m.content[0]['text'].strip()"), IM_END),
        ("{{ strftime_now('%d') }}" + CHATML, IM_END),
    ],
)
def test_the_end_of_a_turn(folder, template, end):
    found = report(folder, template, stops=[ENDOFTEXT])
    assert (found.turn_end, codes(found)) == (end, [CODE] * (end != ENDOFTEXT))


@pytest.mark.parametrize(
    ("stops", "said"), [([], None), ([ENDOFTEXT], [CODE]), ([ENDOFTEXT, IM_START], [])]
)
def test_a_turn_that_the_users_marker_ends(folder, stops, said):
    template = (
        "{% for m in messages %}{{ '<|im_start|>' if m.role == 'user' else '<think>' }}{{ "
        "m.content }}{% endfor %}"
    )
    found = report(folder, template, stops)
    assert codes(found) == (said or [])
    assert (CODE in found.not_checked) == (said is None)


@pytest.mark.parametrize(("marker", "said"), [("<|im_end|>", []), ("<|done|>", [CODE])])
def test_llama_cpp_stops_at_some_names(tmp_path, cli, marker, said):
    def more(writer):
        writer.add_eos_token_id(1)
        writer.add_chat_template("{% for m in messages %}{{ m.content }}" + marker + "{% endfor %}")

    path = write_gguf(
        tmp_path / "a.gguf", "llama", ["a", "<|endoftext|>", marker], [1, 3, 3], more=more
    )
    assert codes(vocabdump.special(vocabdump.load(path))) == said
    assert 'by their names: 1 "<|endoftext|>"' in cli("special", path).out


def test_a_marker_that_is_put_together_is_checked(folder):
    assert codes(report(folder, CHATML.replace("<|im_start|>", "{{ '<|im' + '-start|>' }}"))) == [
        "marker-lookalike"
    ]


@pytest.mark.parametrize(
    ("name", "eos", "end"), [("qwen2.5", 151643, 151645), ("llama3.1", 128001, 128009)]
)
def test_real_models(corpus, real, tmp_path, name, eos, end):
    assert CODE not in codes(vocabdump.special(real(name)))
    folder = shutil.copytree(corpus / name, tmp_path / name, copy_function=shutil.copyfile)
    (folder / "special_tokens_map.json").unlink(missing_ok=True)
    with editing(folder / "tokenizer_config.json") as config:
        config["eos_token"] = real(name)[eos].token
    (folder / "generation_config.json").write_text(json.dumps({"eos_token_id": eos}))
    assert [
        each.ids for each in vocabdump.special(vocabdump.load(folder)).findings if each.code == CODE
    ] == [(end, eos)]


def test_glm_is_not_checked_without_its_generation_config(real):
    assert "generation_config.json" in vocabdump.special(real("glm-5.2")).not_checked[CODE]
