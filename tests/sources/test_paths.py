import shutil

import pytest

import vocabdump
from tests.support import SAMPLE, posix_only, write_ranks


@pytest.fixture(autouse=True)
def no_hub(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("vocabdump.sources.hub.fetch", lambda *_: pytest.fail("went to the Hub"))


@pytest.mark.parametrize("source", ["tokenizer.json", "./nope", "a/b/c", "model/nope", "C:\\models\\x", "模型", ""])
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
    with pytest.raises(vocabdump.VocabdumpError, match=r"tokenizer_config\.json: it is a link to a file that is gone"):
        vocabdump.load(folder)


def test_a_folder_without_a_usual_name_is_searched_by_content(cli, tmp_path):
    cli("dump", tmp_path).assert_error("holds no vocabulary")
    write_ranks(tmp_path / "first", [b"a", b"b"])
    assert len(vocabdump.load(tmp_path)) == 2
    write_ranks(tmp_path / "second", [b"a"])
    cli("dump", tmp_path).assert_error("2 vocabularies", "first, second")
