"""The manual's examples give the output that it shows, and it covers all that is public."""

import doctest
import inspect
import re
import shlex
import shutil

import click
import pytest

import vocabdump
from tests.support import ROOT
from vocabdump.cli.main import COMMANDS, root
from vocabdump.tools.special.special import CHECKS

PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
HUB_ID = "openai-community/gpt2"


def text_of(name):
    return PAGES[name].read_text(encoding="utf-8")


def blocks(name, language):
    return "".join(
        re.findall(rf"^```{language}\n(.*?)^```", text_of(name), re.MULTILINE | re.DOTALL)
    )


def examples(name):
    return [
        example.partition("\n")[::2] for example in f"\n{blocks(name, 'console')}".split("\n$ ")[1:]
    ]


def check(cli, line, expected):
    result = cli(*shlex.split(line)[1:])
    notes = re.sub(r"vocabdump: read .* tokens, .*\n", "", result.err)
    pattern = ".*".join(map(re.escape, re.split(r"(?m)^\.\.\.$", expected.rstrip("\n"))))
    assert re.fullmatch(pattern, (result.out + notes).rstrip("\n"), re.DOTALL), (
        f"{line}\n{result.out}{notes}"
    )


@pytest.mark.parametrize(
    "name", [name for name in PAGES if re.search("```(console|pycon)", text_of(name))]
)
def test_examples(name, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "samples", tmp_path / "samples")
    monkeypatch.chdir(tmp_path)
    for line, expected in examples(name):
        if HUB_ID not in line:
            check(cli, line, expected)
    session = doctest.DocTestParser().get_doctest(blocks(name, "pycon"), {}, name, name, 0)
    assert doctest.DocTestRunner(verbose=False).run(session).failed == 0


@pytest.mark.parametrize(
    "example", [example for name in PAGES for example in examples(name) if HUB_ID in example[0]]
)
def test_examples_from_the_hub(cli, hub_gpt2, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check(cli, *example)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_described(name):
    """The README links each command but the main three to its one place in the manual."""
    link = re.search(rf"\[`{name} .*?\]\(docs/([^)#]+)(#?)", text_of("README.md"))
    page, has_section = link.groups() if link else ("commands.md", True)
    section = text_of(page)
    if has_section:
        section = section.split(f"\n## {name}\n")[1].partition("\n## ")[0]
    shared = text_of("commands.md").partition("\n## Shared options")[2]
    filters = text_of("commands.md").partition("\n## search")[0] if name == "search" else ""
    for option in root.get_command(None, name).params:
        if isinstance(option, click.Option):
            for flag in option.opts:
                assert re.search(f"`{flag}[` ]", section + shared + filters), flag


def test_every_public_name_and_argument_is_described():
    page = text_of("library.md")
    for name in vocabdump.__all__:
        value = getattr(vocabdump, name)
        if inspect.isfunction(value):
            parameters = [
                each.replace(default=each.empty, annotation=each.empty)
                for each in parameters_of(value)
            ]
            name += str(inspect.Signature(parameters))
        assert f"`{name}`" in page


def parameters_of(function):
    return inspect.signature(function).parameters.values()


def test_every_finding_is_described():
    assert re.findall(r"(?m)^\| `([a-z-]+)` \|", text_of("special-tokens.md")) == list(CHECKS)


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    targets = re.findall(r"\]\(([^)#]+)", text_of(name))
    assert [target for target in targets if not (PAGES[name].parent / target).exists()] == []
    for page, anchor in re.findall(r"\]\((?:[^)#]*/)?([^)#/]*)#([^)]+)", text_of(name)):
        headings = re.findall(r"(?m)^#+ (.*)", text_of(page or name))
        assert anchor in [
            re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings
        ]
