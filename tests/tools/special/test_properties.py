"""`special` checks what must hold for every chat model, whichever edit breaks it."""

import shutil

import pytest

import vocabdump
from tests.support import CASES, editing, write_json

PROPERTIES = CASES / "properties"
CONTENT = "{% else %}{{ m.content }}"
LOOP = "{% for m in messages %}"
SYSTEM_SECOND = """{% set moved = messages[1:2] + messages[:1] + messages[2:] %}
{% for m in (moved if messages[0].role == 'system' else messages) %}"""
CALL = "c.function | tojson(ensure_ascii=False)"


@pytest.fixture
def sound(tmp_path):
    return shutil.copytree(PROPERTIES / "sound", tmp_path / "model")


def serious(folder):
    report = vocabdump.special(vocabdump.load(folder))
    assert report.stopped == []
    return {each.code: each.message for each in report.findings if each.level != "note"}


def edit(folder, old, new):
    path = folder / "chat_template.jinja"
    template = path.read_text(encoding="utf-8")
    assert old in template
    path.write_text(template.replace(old, new), encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("name", "code", "shown"),
    [
        ("system-dropped", "message-not-kept", '"System: …" is left out'),
        ("wrong-key", "message-not-kept", r"<|im_start|>user\n<|im_end|>"),
        ("result-dropped", "tool-call-not-kept", '"Result: …" is left out'),
        ("python-arguments", "tool-call-not-kept", "Python dict"),
        ("escaped-newline", "stray-text", r"<|im_end|>\\n"),
        ("bom", "stray-text", "U+FEFF"),
        ("prompt-always-on", "chat-opens-turn", "<|im_start|>assistant"),
        ("decoder-lost", "chat-misdecodes", "Ġ"),
        ("stop-suppressed", "stop-suppressed", "377"),
        ("stop-is-newline", "stop-is-text", r'198 "\n"'),
        ("eos-after-prompt", "prompt-ends-in-stop", "add_special_tokens=True"),
    ],
)
def test_each_fault_is_one_finding_that_shows_it(cli, name, code, shown):
    found = serious(PROPERTIES / name)
    assert list(found) == [code]
    assert shown in found[code]
    assert cli("special", PROPERTIES / name, "--strict").status == 1


@pytest.mark.parametrize(
    "change",
    [
        "| e",
        "| lower",
        "| title",
        "| tojson",
        "| striptags",
        "| urlencode",
        "| indent",
        "| truncate",
        "[:4096]",
        "[1:]",
        "[:-1]",
        " * 2",
        ".replace('\\n', ' ')",
        ".split('\\n')[0]",
        ".encode('ascii', 'ignore').decode()",
        " if m.role == 'user' or loop.last",
        " if m.role != 'system' or add_generation_prompt",
        " if m.role != 'system' or not tools",
    ],
)
def test_a_changed_message(sound, change):
    assert "message-not-kept" in serious(edit(sound, CONTENT, CONTENT[:-3] + change + " }}"))


def test_a_lost_system_message_does_not_hide_a_lost_answer(sound):
    kept = "m.role != 'system' and not (m.role == 'assistant' and loop.last)"
    edit(sound, CONTENT, f"{CONTENT[:-3]} if {kept} }}}}")
    findings = vocabdump.special(vocabdump.load(sound)).findings
    (lost,) = [each for each in findings if each.code == "message-not-kept"]
    assert lost.level == "error"
    assert '"Answer 6: …" is left out' in lost.message


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        (LOOP, "{% for m in messages[1:] %}", "message-not-kept"),
        (LOOP, "{% for m in messages[-8:] %}", "message-not-kept"),
        (LOOP, "{% for m in messages | reverse %}", "message-not-kept"),
        (LOOP, "{% for m in messages | sort(attribute='role') %}", "message-not-kept"),
        (LOOP, "{{ messages[0].content }}" + LOOP, "message-not-kept"),
        (CALL, "c.function.name", "tool-call-not-kept"),
        (CALL, "c.function.arguments | tojson", "tool-call-not-kept"),
        (CALL, "c.function.name ~ c.function.arguments", "tool-call-not-kept"),
        (CALL, "c.function.name ~ c.function.arguments.place", "tool-call-not-kept"),
        (CALL, "c.function | tojson | e", "tool-call-not-kept"),
        (CALL, "c.function | tojson(ensure_ascii=True)", "tool-call-not-kept"),
        ("'tool' %}{{ m.content }}", "'tool' %}{{ m.content[:500] }}", "tool-call-not-kept"),
        ("{% endif %}{% endfor %}", "{% endif %}{% endfor %}<|im_start|>user\n", "chat-opens-turn"),
        ("{{ m.role }}\n", "{{ m.role }}\\n", "stray-text"),
        ("assistant\n{% endif %}", "assistant\n{{ eos_token }}{% endif %}", "prompt-ends-in-stop"),
    ],
)
def test_another_edit_of_the_template(sound, old, new, code):
    assert code in serious(edit(sound, old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (CONTENT, "{% else %}{{ m.content | trim }}"),
        (LOOP, LOOP + "{{ raise_exception('no') if m.role in ('system', 'tool') }}"),
        (LOOP, SYSTEM_SECOND),
        ("'tool' %}{{ m.content }}", "'tool' %}{{ m.content | tojson }}"),
        ("m.tool_calls", "m.other"),
    ],
    ids=["trims", "declines roles", "moves the system message", "quotes results", "has no calls"],
)
def test_what_a_template_may_do(sound, old, new):
    assert not {"message-not-kept", "tool-call-not-kept"} & set(serious(edit(sound, old, new)))


@pytest.mark.parametrize(
    ("start", "is_fault"),
    [
        ("{{ bos_token }}" + LOOP, False),
        ("{{ bos_token }}{{ bos_token }}" + LOOP, True),
        (LOOP + "{{ bos_token }}", True),
        (LOOP + "{{ bos_token ~ 'Round' if m.role == 'user' }}", False),  # as in Llama 2
    ],
)
def test_the_bos_comes_once(sound, start, is_fault):
    with editing(sound / "tokenizer_config.json") as config:
        config["bos_token"] = "<|endoftext|>"
    assert ("double-bos" in serious(edit(sound, LOOP, start))) == is_fault


@pytest.mark.parametrize(
    "stages",
    [
        {"decoder": {"type": "Fuse"}},
        {"normalizer": {"type": "Lowercase"}},
        {"normalizer": {"type": "NFD"}},
    ],
)
def test_a_chat_that_does_not_come_back(sound, stages):
    with editing(sound / "tokenizer.json") as document:
        document.update(stages)
    assert "chat-misdecodes" in serious(sound)


@pytest.mark.parametrize("text", [".", " the", "<", "你", " "])
def test_a_stop_id_that_answers_contain(sound, text):
    id = vocabdump.encode(vocabdump.load(sound), text).ids[0]
    write_json(sound / "generation_config.json", {"eos_token_id": [377, id]})
    assert list(serious(sound)) == ["stop-is-text"]


def test_markers_that_are_not_tokens_are_one_finding_and_in_tools_a_note(sound):
    def levels():
        findings = vocabdump.special(vocabdump.load(sound)).findings
        return [each.level for each in findings if each.code == "marker-not-a-token"]

    edit(sound, "'tool' %}", "'tool' %}<|result|><|output|>")
    edit(sound, "assistant\n{% endif %}", "assistant\n<reasoning>{% endif %}")
    assert levels() == ["note"]
    edit(sound, "{{ m.role }}", "<|{{ m.role }}|>")
    assert levels() == ["warning"]


def test_a_prompt_that_lacks_only_white_space_is_a_note(sound):
    edit(sound, "assistant\n{% endif %}", "assistant{% endif %}")
    (finding,) = vocabdump.special(vocabdump.load(sound)).findings
    assert (finding.code, finding.level) == ("generation-prompt-mismatch", "note")


def test_an_added_token_that_is_the_key_of_the_newline_is_no_fault(sound):
    with editing(sound / "tokenizer.json") as document:
        entry = document["added_tokens"][0] | {"id": 198, "content": "Ċ", "special": False}
        document["added_tokens"].insert(0, entry)
    assert serious(sound) == {}


def test_transformers_skips_a_token_that_a_role_names(transformers, sound):
    with editing(sound / "tokenizer.json") as document:
        document["added_tokens"][2]["special"] = False
    tokenizer = transformers.AutoTokenizer.from_pretrained(sound)
    assert tokenizer.decode([377], skip_special_tokens=True) == ""
    assert serious(sound) == {}


def test_a_byte_order_mark_is_part_of_the_template_as_in_transformers(transformers):
    messages = [{"role": "user", "content": "hi"}]
    tokenizer = transformers.AutoTokenizer.from_pretrained(PROPERTIES / "bom")
    chat = vocabdump.special(vocabdump.load(PROPERTIES / "bom"), messages=messages).chat
    assert chat.ids == tokenizer.apply_chat_template(messages, return_dict=False)
