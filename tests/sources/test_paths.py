import inspect
import re
import shutil
import sys

import pytest

import vocabdump
from tests.support import SAMPLE, posix_only, write_json, write_ranks


@pytest.fixture(autouse=True)
def no_hub(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("vocabdump.sources.hub.fetch", lambda *_: pytest.fail("went to the Hub"))


@pytest.mark.parametrize(
    "source",
    ["tokenizer.json", "./nope", "model/b/c.json", "model/nope", "C:\\models\\x", "模型", ""],
)
def test_a_mistyped_path_is_a_missing_file(cli, folder, source):
    cli("dump", source).assert_error(source, "no such file or folder")


def test_an_existing_path_wins_over_a_hub_id(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "openai-community" / "gpt2")
    assert len(vocabdump.load("openai-community/gpt2")) == 465


def test_paths_may_hold_spaces_and_chinese(cli, folder):
    moved = folder.rename(folder.with_name("我的 模型"))
    assert cli("dump", moved, "-o", moved / "词表 1.json").status == 0
    assert (moved / "词表 1.json").read_bytes() == cli("dump", SAMPLE, "-f", "json").data


@posix_only
def test_sidecars_lie_beside_a_link_as_in_the_hub_cache(folder, tmp_path, sample):
    for number, path in enumerate(list(folder.iterdir())):
        path.symlink_to(path.rename(tmp_path / f"blob{number}"))
    assert len(vocabdump.load(folder / "tokenizer.json").files) == len(sample.files) == 5
    (folder / "tokenizer_config.json").resolve().unlink()
    with pytest.raises(
        vocabdump.VocabdumpError,
        match=r"tokenizer_config\.json: it is a link to a file that is gone",
    ):
        vocabdump.load(folder)


def test_a_folder_without_a_usual_name_is_searched_by_content(cli, tmp_path):
    cli("dump", tmp_path).assert_error("contains no vocabulary")
    write_ranks(tmp_path / "first", [b"a", b"b"])
    assert len(vocabdump.load(tmp_path)) == 2
    write_ranks(tmp_path / "second", [b"a"])
    cli("dump", tmp_path).assert_error("2 vocabularies", "first, second")


def test_a_models_folder_in_the_hub_cache(tmp_path, cli):
    model = tmp_path / "models--org--tiny"
    shutil.copytree(SAMPLE, model / "snapshots" / "abc")
    (model / "snapshots" / "def").mkdir()
    (model / "refs").mkdir()
    (model / "refs" / "main").write_text("abc")
    assert len(vocabdump.load(model)) == len(vocabdump.load(model, revision="abc")) == 465
    cli("dump", model, "--revision", "v2").assert_error("no revision 'v2'")


def test_a_pipeline_with_two_tokenizers_says_which_was_read(tmp_path):
    for name in ("tokenizer", "tokenizer_2"):
        shutil.copytree(SAMPLE, tmp_path / name)
    assert "to read tokenizer_2" in vocabdump.load(tmp_path).warnings[0]


def test_a_nul_in_a_path(sample):
    for call in (
        vocabdump.load,
        lambda path: vocabdump.dump(sample, path),
        lambda path: vocabdump.view(sample, path),
    ):
        with pytest.raises(vocabdump.VocabdumpError, match="cannot contain a NUL"):
            call("~\0.json")


@pytest.mark.skipif(
    sys.platform != "linux", reason="needs a file system that takes any bytes as a name"
)
def test_a_file_name_that_is_not_utf8(tmp_path, cli):
    path = write_json(tmp_path / "\udcff.json", {"a": 0, "b": 5})
    assert cli("special", path, "-f", "json").json()["findings"][0]["files"] == ["\\xff.json"]


def test_the_name_of_a_tiktoken_encoding_leads_to_its_file(cli):
    from tiktoken_ext import openai_public

    source = inspect.getsource(openai_public)
    for name in set(openai_public.ENCODING_CONSTRUCTORS) - {"gpt2"}:
        result = cli("dump", name)
        result.assert_error("tiktoken encoding")
        assert re.search(r"https://\S+tiktoken", result.err)[0] in source
