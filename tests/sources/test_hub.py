"""The Hub client runs for real, against a small server on this machine."""

from pathlib import Path

import pytest

import vocabdump
from tests.mirror import TINY
from tests.support import FILES, SAMPLE, process, write_gguf
from vocabdump.sources.address import hub_address


def test_only_tokenizer_files_are_fetched_and_the_cache_serves_offline(mirror, cli):
    online = process("dump", "org/tiny", "-f", "json", env=mirror.env)
    assert online.data == cli("dump", SAMPLE, "-f", "json").data
    assert len(online.err.splitlines()) == 1
    fetched = {path.rpartition("/")[2] for path in mirror.paths if "/resolve/" in path}
    assert fetched == {path.name for path in SAMPLE.iterdir()}
    offline = process("dump", "org/tiny", "-f", "json", env=mirror.env | {"HF_HUB_OFFLINE": "1"})
    assert offline.data == online.data


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["org/typo"], {}, "no such model"),
        (["org/gated"], {}, "is gated"),
        (["org/tiny", "--revision", "old"], {}, "no revision 'old'"),
        (["org/tiny"], {"HF_HUB_OFFLINE": "1"}, "not in the Hub cache"),
    ],
)
def test_a_refusal_is_one_line(mirror, arguments, env, cause):
    process("dump", *arguments, env=mirror.env | env).assert_error(arguments[0], cause)


def test_an_unreachable_hub_is_one_line(mirror):
    mirror.shutdown()
    mirror.server_close()
    process("dump", "org/tiny", env=mirror.env).assert_error("cannot be reached", "HF_ENDPOINT")


def test_gpt2_from_the_hub(hub_gpt2):
    vocab = vocabdump.load(hub_gpt2)
    assert len(vocab) == 50257
    assert vocab[30266].bytes == b"\xe6\x9d"
    assert vocab[50256].special is True


@pytest.mark.parametrize(
    ("source", "address"),
    [
        ("org/m/", ("org/m", None, "")),
        ("org/m@v1", ("org/m", "v1", "")),
        ("org/m@refs/pr/3/sub", ("org/m", "refs/pr/3", "sub")),
        ("org/m/sub/q4.gguf", ("org/m", None, "sub/q4.gguf")),
        ("hf://org/m@v1/vocab.json", ("org/m", "v1", "vocab.json")),
        ("https://huggingface.co/org/m/", ("org/m", None, "")),
        ("huggingface.co/org/m?library=transformers", ("org/m", None, "")),
        ("https://hf.co/org/m/tree/refs%2Fpr%2F3/sub", ("org/m", "refs/pr/3", "sub")),
        ("https://huggingface.co/gpt2/blob/main/vocab.json", ("gpt2", "main", "vocab.json")),
        (
            "https://huggingface.co/org/m/resolve/main/a%20b.gguf?download=true",
            ("org/m", "main", "a b.gguf"),
        ),
    ],
)
def test_addresses(source, address):
    assert hub_address(source, None, may_be_id=True) == address


@pytest.mark.parametrize(
    "source", ["https://example.com/org/m", "https://huggingface.co/datasets/org/m", "org/m@v2"]
)
def test_other_addresses_are_refused(source):
    with pytest.raises(vocabdump.VocabdumpError, match=r"not a model on|names a revision"):
        hub_address(source, "v1", may_be_id=True)


@pytest.mark.parametrize(
    "source", ["org/tiny@v1", "org/tiny/tokenizer/", "hf://org/tiny/tokenizer/tokenizer.json"]
)
def test_a_tokenizer_in_a_subfolder(mirror, source):
    mirror.files = {f"tokenizer/{name}": content for name, content in TINY.items()} | {
        "unet/config.json": b"{}"
    }
    assert (
        process("special", source, "-f", "json", env=mirror.env).data
        == process("special", SAMPLE, "-f", "json").data
    )


def test_a_huge_gguf_costs_only_its_metadata(mirror, tmp_path):
    keys = [f"▁token{id:030}" for id in range(100_000)]
    content = write_gguf(tmp_path / "made", "llama", keys).read_bytes()
    mirror.files = dict.fromkeys(["mmproj.gguf", "q4.gguf", "q8.gguf"], content)
    result = process("decode", "org/tiny", 99_999, "-f", "json", env=mirror.env)
    assert result.json()["text"] == keys[-1].replace("▁", " ")
    assert "2 GGUF files, and q4.gguf was read" in result.err
    assert len(content) < mirror.sent < len(content) + 2**22
    assert process("decode", "org/tiny/q8.gguf", 0, env=mirror.env).status == 0
    assert mirror.paths[-1].endswith("q8.gguf")
    process("dump", "org/tiny/q5.gguf", env=mirror.env).assert_error("no such file")
    mirror.sends_parts = False
    process("dump", "org/tiny", env=mirror.env).assert_error("does not send parts")


@pytest.mark.parametrize("status", [401, 429])
def test_a_cached_model_opens_when_the_listing_is_refused(mirror, status):
    online = process("dump", "org/tiny", env=mirror.env)
    mirror.refusal = status
    refused = process("dump", "org/tiny", env=mirror.env)
    assert (refused.status, refused.data) == (0, online.data)
    assert "only its cache was read" in refused.err


def test_an_adapter_on_the_hub_names_its_base_model(mirror):
    mirror.files = {path.name: path.read_bytes() for path in (FILES / "peft").iterdir()}
    process("dump", "org/tiny", env=mirror.env).assert_error("openai-community/gpt2")


def test_the_reason_for_a_403_is_passed_on(mirror):
    mirror.refusal = 403
    process("dump", "org/tiny", env=mirror.env).assert_error("403", "lacks the read permission")


@pytest.mark.parametrize("status", [429, 503])
def test_a_range_request_is_repeated(mirror, tmp_path, status):
    mirror.files = {"m.gguf": write_gguf(tmp_path / "made", "llama", ["a", "b"]).read_bytes()}
    mirror.busy = [status]
    assert process("decode", "org/tiny", 1, "-f", "json", env=mirror.env).json()["text"] == "b"
    assert mirror.busy == []


def put_in_cache(mirror, name, content):
    model = Path(mirror.env["HF_HUB_CACHE"]) / "models--org--tiny"
    snapshot = model / "snapshots" / ("a" * 40)
    (snapshot / name).parent.mkdir(parents=True, exist_ok=True)
    (model / "refs").mkdir(exist_ok=True)
    (model / "refs" / "main").write_text("a" * 40)
    (snapshot / name).write_bytes(content)


@pytest.mark.parametrize("offline", ["0", "1"])
def test_a_gguf_in_the_cache_is_used(mirror, tmp_path, offline):
    content = write_gguf(tmp_path / "made", "llama", ["a", "b"]).read_bytes()
    mirror.files = {"m.gguf": content}
    put_in_cache(mirror, "m.gguf", content)
    result = process(
        "decode", "org/tiny", 1, "-f", "json", env=mirror.env | {"HF_HUB_OFFLINE": offline}
    )
    assert result.json()["text"] == "b"
    assert not any("/resolve/" in path for path in mirror.paths)


def test_weights_in_the_cache_are_used_offline(mirror):
    import numpy
    from safetensors.numpy import save

    rows = numpy.random.default_rng(0).normal(size=(512, 8)).astype("float32")
    put_in_cache(mirror, "model.safetensors", save({"model.embed_tokens.weight": rows}))
    env = mirror.env | {"HF_HUB_OFFLINE": "1"}
    result = process("audit", SAMPLE, "--weights-from", "org/tiny", "-f", "json", env=env)
    assert result.json()["under_trained"]


@pytest.mark.parametrize("name", ["tokenizer_config.json", "chat_template.jinja"])
def test_a_file_that_fails_is_an_error_online_and_offline(mirror, name):
    offline = mirror.env | {"HF_HUB_OFFLINE": "1"}
    assert process("dump", "org/tiny", "--no-sidecars", env=mirror.env).status == 0
    mirror.failing = {name: 404}
    process("special", "org/tiny", "--strict", env=mirror.env).assert_error(f"org/tiny/{name}")
    process("special", "org/tiny", "--strict", env=offline).assert_error(f"org/tiny/{name}")
    assert process("dump", "org/tiny", "--no-sidecars", env=offline).status == 0
    mirror.failing = {}
    assert process("dump", "org/tiny", env=mirror.env).status == 0
    assert process("dump", "org/tiny", env=offline).status == 0


def test_gguf_files_of_different_models_must_be_chosen(mirror):
    mirror.files = dict.fromkeys(["big-Q4_K_M.gguf", "big-f16.gguf", "draft-Q8_0.gguf"], b"")
    process("dump", "org/tiny", env=mirror.env).assert_error("different models", "name one")


def test_the_cache_serves_only_the_revision_that_was_asked_for(mirror):
    from huggingface_hub import try_to_load_from_cache

    assert process("dump", "org/tiny@v2", env=mirror.env).status == 0
    offline = mirror.env | {"HF_HUB_OFFLINE": "1"}
    for revision, is_cached in {"v2": True, "a" * 40: True, "": False, "aaaa": False}.items():
        found = try_to_load_from_cache(
            "org/tiny", "tokenizer.json", mirror.env["HF_HUB_CACHE"], revision or None
        )
        assert bool(found) == is_cached
        result = process("dump", f"org/tiny@{revision}".rstrip("@"), env=offline)
        assert result.status == (0 if is_cached else 2)


def test_a_dropped_or_stalled_connection_is_tried_again(mirror, tmp_path):
    mirror.files = {"m.gguf": write_gguf(tmp_path / "made", "llama", ["a", "b"]).read_bytes()}
    mirror.dropping = [0, 3600]  # without the client's timeout, this would not end
    env = mirror.env | {"HF_HUB_DOWNLOAD_TIMEOUT": "1"}
    assert process("decode", "org/tiny", 1, "-f", "json", env=env).json()["text"] == "b"


@pytest.mark.parametrize("offline", ["0", "1"])
def test_quantizations_are_chosen_alike_online_and_offline(mirror, tmp_path, offline):
    names = {"a": "Q4/m-Q4_K.gguf", "b": "Q4/m-Q4_K_M.gguf", "c": "Q8/m-Q8_0.gguf"}
    mirror.files = {}
    for key, name in names.items():
        mirror.files[name] = write_gguf(tmp_path / "made", "llama", [key]).read_bytes()
        put_in_cache(mirror, name, mirror.files[name])
    env = mirror.env | {"HF_HUB_OFFLINE": offline}
    for tag, text in {"": "a", ":Q4_K_M": "b", ":q8_0": "c"}.items():
        assert process("decode", f"org/tiny{tag}", 0, "-f", "json", env=env).json()["text"] == text
    process("dump", "org/tiny:Q5", env=env).assert_error("org/tiny:Q5", "m-Q8_0.gguf")


def test_a_model_of_bytes_needs_only_its_config(mirror):
    mirror.files = {"tokenizer_config.json": b'{"tokenizer_class": "ByT5Tokenizer"}'}
    for offline in "01":
        result = process(
            "encode", "org/tiny", "é", "-f", "ids", env=mirror.env | {"HF_HUB_OFFLINE": offline}
        )
        assert result.json() == [198, 172]
