"""Following what `special` advises gives a sound model."""

import json
import re
import shutil

import pytest

import vocabdump
from tests.support import CASES, added, editing

SPECIAL = CASES / "special"
CHATML = (SPECIAL / "sound-tools" / "chat_template.jinja").read_text("utf-8")
NAMED = r'\d+ "([^"]+)"'


def faults(folder):
    report = vocabdump.special(vocabdump.load(folder))
    return [found for found in report.findings if found.level != "note"]


def edit_template(folder, old, new):
    (text,) = (template.text for template in vocabdump.load(folder).facts.templates)
    assert re.search(old, text)
    (folder / "chat_template.jinja").write_text(re.sub(old, new, text), "utf-8")


def edit_stops(folder, change):
    with editing(folder / "generation_config.json") as config:
        stops = config.get("eos_token_id", [])
        config["eos_token_id"] = change(stops if isinstance(stops, list) else [stops])


def follow(folder, found):
    """Do what a message says. The tokens and the ids are taken from its own words."""
    said = found.message
    if match := re.search(r"Add (\d+) to eos_token_id", said):
        edit_stops(folder, lambda stops: [*stops, int(match[1])])
    elif "Remove it from the stop ids" in said:
        edit_stops(folder, lambda stops: [id for id in stops if id not in found.ids])
    elif "Remove it from stop_strings" in said:
        with editing(folder / "generation_config.json") as config:
            del config["stop_strings"]
    elif "without escaping it" in said:
        assert re.search(f"write {NAMED}", said)[1] == "<|im_end|>"
        edit_template(folder, r"\|e\b", "")
    elif match := re.search(f"write {NAMED} after each answer", said):
        ending = f"{{% if m.role == 'assistant' %}}{match[1]}{{% endif %}}"
        edit_template(folder, r"\{\{ m.content \}\}", lambda old: old[0] + ending)
    elif match := re.search(f"write {NAMED} after each call", said):
        edit_template(folder, r"</call>\{% endfor %\}", lambda old: old[0] + match[1])
    elif match := re.search(f'has "([^"]+)", which is not a token.*Probably {NAMED}', said):
        edit_template(folder, re.escape(match[1]), match[2])
    elif "at the margin" in said:
        edit_template(folder, r"(?m)^ +", "")
    elif re.search("Make the template write|Correct it", said):  # only its author knows how
        (folder / "chat_template.jinja").write_text(CHATML, "utf-8")
    else:
        size = len(vocabdump.load(folder))
        with editing(folder / "tokenizer.json") as document:
            follow_in_tokenizer(document, found, size)


def follow_in_tokenizer(document, found, size):
    said = found.message
    if match := re.search(r"Set (normalized|special) to false", said):
        for token in document["added_tokens"]:
            if token["id"] in found.ids:
                token[match[1]] = False
    elif match := re.search(r"adds id (\d+).*Change it to (\d+)", said):
        stage = json.dumps(document["post_processor"]).replace(*match.groups())
        document["post_processor"] = json.loads(stage)
    elif 'set "truncation" to null' in said:
        document["truncation"] = None
    elif "add each marker as a special token" in said:
        texts = re.findall(r'"(<\|\w+\|>)"', said.partition("which are")[0])
        document["added_tokens"] += [added(id, text) for id, text in enumerate(texts, size)]
    else:
        assert "remove the merges that use them" in said
        keys = document["model"]["vocab"].keys()
        merges = document["model"]["merges"]
        merges[:] = [pair for pair in merges if {*pair, "".join(pair)} <= keys]


@pytest.mark.parametrize(
    ("case", "code"),
    [
        ("call-dropped", "tool-call-not-kept"),
        ("indentation", "stray-text"),
        ("stop-strings", "stop-is-text"),
        ("stops-inside-answer", "stop-is-text"),
        ("stops-inside-answer-special", "stop-is-text"),
    ],
)
def test_each_fault_is_named(cli, case, code):
    assert [found.code for found in faults(SPECIAL / case)] == [code]
    assert cli("special", SPECIAL / case, "--strict").status == 1


# The first three are cured by another conversion or other weights, which is no edit of a file.
NOT_EDITED = {"gguf-no-pre", "rows-gguf", "rows-safetensors", "chat.json"}


@pytest.mark.parametrize("case", sorted({path.name for path in SPECIAL.iterdir()} - NOT_EDITED))
def test_the_advice_cures_the_model(tmp_path, case):
    folder = shutil.copytree(SPECIAL / case, tmp_path / case)
    for _ in range(3):
        if found := faults(folder):
            follow(folder, found[-1])
    assert faults(folder) == []


@pytest.mark.parametrize("stops", [[375, 377], [375]])
def test_an_escaped_marker_is_the_one_to_write(tmp_path, stops):
    folder = shutil.copytree(SPECIAL / "sound-tools", tmp_path / "model")
    edit_stops(folder, lambda _: stops)
    edit_template(folder, r"\{\{ m.content \}\}<\|im_end\|>", "{{ m.content|e + '<|im_end|>' }}")
    (found,) = [found for found in faults(folder) if found.code == "turn-never-ends"]
    follow(folder, found)
    for found in faults(folder)[:1]:
        follow(folder, found)
    assert faults(folder) == []


@pytest.mark.parametrize("strings", ["\n", ["."], ["```"], ["</think>"], ["\nUser:", "###"]])
def test_stop_strings(tmp_path, strings):
    folder = shutil.copytree(SPECIAL / "sound-tools", tmp_path / "model")
    with editing(folder / "generation_config.json") as config:
        config["stop_strings"] = strings
    assert len(faults(folder)) == ("###" not in strings)


def test_a_stop_that_ends_only_the_reasoning(tmp_path):
    folder = shutil.copytree(SPECIAL / "sound-tools", tmp_path / "model")
    reasoning = "{% if m.thinking %}{{ m.thinking }}<|endoftext|>{% endif %}"
    edit_template(folder, r"\{\{ m.content \}\}", lambda old: reasoning + old[0])
    assert faults(folder) == []
    edit_stops(folder, lambda stops: [*stops, 375])
    assert [(found.code, found.ids) for found in faults(folder)] == [("stop-is-text", (375,))]


def test_a_call_with_no_content_must_come_out(tmp_path):
    folder = shutil.copytree(SPECIAL / "sound-tools", tmp_path / "model")
    edit_template(folder, "if m.tool_calls", "if m.tool_calls and m.content is string")
    assert "has no content" in faults(folder)[0].message


def test_a_crash_on_a_call_with_no_content(tmp_path):
    folder = shutil.copytree(SPECIAL / "sound-tools", tmp_path / "model")
    edit_template(folder, "<call>", "{{ m.content.strip() }}<call>")
    (found,) = faults(folder)
    assert (found.level, "has no content, the template crashes" in found.message) == (
        "warning",
        True,
    )
