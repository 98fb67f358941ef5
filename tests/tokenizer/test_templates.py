"""The child process that renders templates: its limits, and `special` beside transformers."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import vocabdump
from tests.support import CASES, IM_END, SAMPLE, command, editing, write_json

CHATML = (SAMPLE / "chat_template.jinja").read_text(encoding="utf-8")
SOUND = CASES / "special" / "sound-tools"
ENDLESS = "{{ 9 ** (9 ** 9 + messages | length) }}"  # it stays inside one call of C code


def with_template(folder, template):
    (folder / "chat_template.jinja").write_text(template, encoding="utf-8")
    return vocabdump.special(vocabdump.load(folder))


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("\n{% if %}", "does not compile (line 2"),
        ("\n\n{{ 1 // 0 + messages }}", "crashes (line 3"),
        ("{{ messages.__class__.__mro__[0] }}" + CHATML, "unsafe"),
        ("{{ messages.append(1) }}" + CHATML, "unsafe"),
        ("{{ raise_exception.__globals__.os }}" + CHATML, "unsafe"),
        ("{% include 'config.json' %}" + CHATML, "crashes"),
        ("{{ " + "-" * 99_000 + "1 }}", "does not compile"),
    ],
    ids=range(7),
)
def test_a_template_that_fails_is_an_error(folder, template, reason):
    (finding,) = with_template(folder, template).findings
    assert (finding.code, finding.level) == ("template-fails", "error")
    assert reason in finding.message


@pytest.mark.parametrize(
    ("template", "reason"),
    [
        ("{{ raise_exception('a\x1bb') }}" + CHATML, r"refuses the chat (a\u001bb)"),
        ("{{ 'a' * 2_000_000_000 * messages | length }}" + CHATML, "more memory"),
        ("{{ 'a' * 1_000_000 }}" + CHATML, "writes more than"),
        (ENDLESS, "more than 1 seconds"),
    ],
    ids=range(4),
)
def test_a_check_that_was_stopped_fails_strict(folder, cli, monkeypatch, template, reason):
    if template == ENDLESS:
        monkeypatch.setattr("vocabdump.limits.TEMPLATE_SECONDS", 1)
    report = with_template(folder, template)
    assert report.findings == []
    assert reason in report.not_checked["template-fails"]
    assert cli("special", folder, "--strict").status == 1


def test_a_frozen_application_is_not_started_again(folder, monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    report = with_template(folder, CHATML)
    assert "no child process can be started" in report.not_checked["template-fails"]
    assert "template-fails" in report.stopped


def test_rendering_imports_nothing_from_the_models_folder(folder, monkeypatch):
    (folder / "jinja2.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend("")
    assert with_template(folder, CHATML).turn_end == IM_END


def test_the_child_finds_packages_where_its_parent_does_and_their_failure_is_no_finding(
    folder, tmp_path, monkeypatch
):
    (tmp_path / "jinja2.py").write_text("raise ImportError('this jinja2 is broken')")
    monkeypatch.syspath_prepend(tmp_path)
    report = with_template(folder, CHATML)
    assert report.findings == []
    assert "template-fails" in report.stopped
    assert "this jinja2 is broken" in report.not_checked["template-fails"]


def wait_for(condition):
    for _ in range(600):
        if result := condition():
            return result
        time.sleep(0.05)
    raise AssertionError("it never happened")


def is_running(pid):
    try:
        return " Z " not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_the_child_ends_with_its_parent(folder, name, status):
    (folder / "chat_template.jinja").write_text(ENDLESS)
    # With an hour's limit, only the parent's end can end the child.
    script = (
        "import signal, vocabdump.__main__ as m, vocabdump.limits as l; l.TEMPLATE_SECONDS = 3600;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); m.main()"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, *command("special", folder)[3:]]
    ) as parent:
        children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
        child = wait_for(lambda: children.read_text().split())[0]
        wait_for(lambda: "markupsafe" in Path(f"/proc/{child}/maps").read_text())
        os.kill(parent.pid, getattr(signal, name))
        assert parent.wait(60) == status
    wait_for(lambda: not is_running(child))


def in_template(old, new):
    def edit(folder):
        path = folder / "chat_template.jinja"
        template = path.read_text(encoding="utf-8")
        assert old in template
        path.write_text(template.replace(old, new, 1), encoding="utf-8")

    return edit


def before(text):
    return in_template("{% if tools %}", text + "{% if tools %}")


def generation(**settings):
    return lambda folder: write_json(folder / "generation_config.json", settings)


def only_config(**settings):
    def edit(folder):
        (folder / "generation_config.json").unlink()
        with editing(folder / "config.json") as config:
            config.update(settings)

    return edit


def named(**templates):
    def edit(folder):
        sound = (folder / "chat_template.jinja").read_text(encoding="utf-8")
        (folder / "chat_template.jinja").unlink()
        with editing(folder / "tokenizer_config.json") as config:
            config["chat_template"] = [
                {"name": name, "template": text + sound} for name, text in templates.items()
            ]

    return edit


ARGUMENTS = "c.function | tojson(ensure_ascii=False)"
EDITS = {
    "nothing": lambda folder: None,
    "unclosed block": in_template("{% endif %}", ""),
    "unknown filter": in_template("t | tojson", "t | to_json"),
    "unknown tag": before("{% do 1 %}"),
    "undefined function": before("{{ now() }}"),
    "undefined attribute": before("{{ settings.date }}"),
    "a list is changed": before("{% set a = [] %}{{ a.append(1) or '' }}"),
    "a string is added to a number": before("{{ 'a' + messages | length }}"),
    "refuses everything": before("{{ raise_exception('no') }}"),
    "arguments as text": in_template(ARGUMENTS, "c.function.name + c.function.arguments"),
    "unknown key of a call": in_template(ARGUMENTS, "c.tool.name"),
    "unknown option": in_template("ensure_ascii=False", "escape=False"),
    "string methods": before("{{ 'a b'.rsplit(' ')[0].partition('x')[0] }}{{ '%s' % 'a' }}"),
    "is sequence": before("{% if messages is sequence %}{% endif %}"),
    "loop controls": before("{% for m in messages %}{% break %}{% endfor %}"),
    "generation tag": before("{% generation %}{% endgeneration %}"),
    "date": before("{{ strftime_now('%Y') | int + 1 }}"),
    "sorted keys": in_template("ensure_ascii=False", "indent=2, sort_keys=True"),
    "no end of the answer": in_template(
        "{% else %}{{ m.content }}<|im_end|>", "{% else %}{{ m.content }}"
    ),
    "other end of the answer": in_template(
        "{% else %}{{ m.content }}<|im_end|>", "{% else %}{{ m.content }}<|endoftext|>"
    ),
    "no end of the call": in_template("{% endfor %}<|im_end|>\n{% elif", "{% endfor %}\n{% elif"),
    "other end of the call": in_template(
        "{% endfor %}<|im_end|>\n{% elif", "{% endfor %}<|endoftext|>\n{% elif"
    ),
    "wrong stop id": generation(eos_token_id=375),
    "two stop ids": generation(eos_token_id=[375, 377]),
    "no stop id": generation(do_sample=True),
    "null stop id": generation(eos_token_id=None),
    "eot id": generation(eos_token_id=375, eot_token_id=377),
    "only config": only_config(),
    "only config, wrong": only_config(eos_token_id=375),
    "only config, eot id": only_config(eos_token_id=375, eot_token_id=377),
    "named templates": named(default="", tool_use=""),
    "broken template for tools": named(default="", tool_use="{{ tools.a.b }}"),
    "no default template": named(chat="", tool_use=""),
}


def works_in_transformers(transformers, folder):
    """Tell whether chats render, and whether an answer and a call both end in a stop id."""
    body = json.loads((CASES / "special" / "chat.json").read_bytes())
    question, call, _, answer = body["messages"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    if (folder / "generation_config.json").exists():
        config = transformers.GenerationConfig.from_pretrained(folder)
    else:
        model_config = transformers.AutoConfig.from_pretrained(folder)
        config = transformers.GenerationConfig.from_model_config(model_config)
    stops = config.eos_token_id if isinstance(config.eos_token_id, list) else [config.eos_token_id]
    for messages, tools in [([question, answer], None), ([question, call], body["tools"])]:
        try:
            text = tokenizer.apply_chat_template(messages, tools=tools, tokenize=False)
        except Exception:
            return False
        if tokenizer.encode(text.rstrip(), add_special_tokens=False)[-1] not in stops:
            return False
    return True


@pytest.mark.parametrize("name", EDITS)
def test_strict_fails_exactly_where_transformers_does(cli, tmp_path, name):
    transformers = pytest.importorskip("transformers")
    folder = shutil.copytree(SOUND, tmp_path / "model")
    EDITS[name](folder)
    result = cli("special", folder, "--strict")
    assert result.status == (0 if works_in_transformers(transformers, folder) else 1), result.out


def test_a_crash_on_a_tool_call_is_an_error(tmp_path):
    folder = shutil.copytree(SOUND, tmp_path / "model")
    EDITS["arguments as text"](folder)
    (finding,) = vocabdump.special(vocabdump.load(folder)).findings
    assert (finding.code, finding.level) == ("tool-call-fails", "error")
    assert "only as a JSON string" in finding.message


def test_a_template_may_decline_tools(folder):
    declines = "{% if tools %}{{ raise_exception('no tools') }}{% endif %}"
    report = with_template(folder, declines + CHATML)
    assert (report.findings, report.stopped) == ([], [])


@pytest.mark.parametrize("name", ["qwen2.5", "llama3.1", "glm-5.2", "smollm2", "deepseek-v3"])
def test_your_own_chat_has_the_ids_of_apply_chat_template(corpus, real, name):
    transformers = pytest.importorskip("transformers")
    body = json.loads((CASES / "special" / "chat.json").read_bytes())
    tokenizer = transformers.AutoTokenizer.from_pretrained(corpus / name)
    right = tokenizer.apply_chat_template(body["messages"], tools=body["tools"], return_dict=False)
    assert vocabdump.special(real(name), **body).chat.ids == right
