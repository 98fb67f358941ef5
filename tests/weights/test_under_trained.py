import json
import pickle
import random
import sys
import tracemalloc

import gguf
import numpy
import pytest
from safetensors.numpy import save, save_file

import vocabdump
from tests.support import SAMPLE, process, write_tokenizer
from tests.test_mutations import BYTE_INSERTS, ROUNDS, mutated

PLANTED = [342, 419, 457]  # the last is unreachable
NEVER = [0xC0, 0xC1, *range(0xF5, 0x100)]
INPUT, OUTPUT = "model.embed_tokens.weight", "lm_head.weight"


def trained(seed=0, rows=512):
    return numpy.random.default_rng(seed).normal(size=(rows, 64)).astype(numpy.float32)


def clustered(unused=(*NEVER, *PLANTED), rows=512):
    matrix = trained(rows=rows)
    matrix[list(unused)] = trained(1)[0] + 0.05 * matrix[list(unused)]
    return matrix


def shrunk():
    matrix = trained(2)
    matrix[[*NEVER, *PLANTED]] *= 0.01
    return matrix


def write_gguf_weights(path, tensors, kind=gguf.GGMLQuantizationType.Q8_0, tokens=None):
    writer = gguf.GGUFWriter(path, "llama")
    if tokens:
        writer.add_tokenizer_model("gpt2")
        writer.add_token_list([token.token for token in tokens])
    for name, matrix in {"blk.0.attn_q.weight": trained(rows=3), **tensors}.items():
        writer.add_tensor(name, gguf.quantize(matrix, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def audited(folder, tensors=None, **options):
    if tensors:
        save_file(tensors, folder / "model.safetensors")
    vocab = vocabdump.load(folder)
    section = vocabdump.audit(vocab, weights=options.get("weights", True)).under_trained
    flagged = sorted(
        each.token.id
        for each in vocabdump.under_trained(vocab, options.get("weights"))
        if each.flagged
    )
    assert section["flagged"] == len(flagged)
    return section["method"], section["reference"], section["tied"], flagged


@pytest.mark.parametrize(
    ("tensors", "found"),
    [
        ({INPUT: clustered()}, ("cosine", "bytes", True)),
        ({"transformer.wte.weight": clustered().astype(numpy.float16)}, ("cosine", "bytes", True)),
        ({INPUT: clustered(), OUTPUT: clustered()}, ("cosine", "bytes", True)),
        ({INPUT: shrunk(), OUTPUT: trained()}, ("norm", "bytes", False)),
        ({INPUT: trained(3), OUTPUT: clustered()}, ("cosine", "bytes", False)),
        ({INPUT: clustered([*PLANTED, *range(465, 512)])}, ("cosine", "padding", True)),
        (
            {
                "model.language_model.embed_tokens.weight": clustered(),
                "vision.embedding.weight": trained(rows=9),
            },
            ("cosine", "bytes", True),
        ),
    ],
)
def test_planted_tokens_are_found(folder, tensors, found):
    assert audited(folder, tensors) == (*found, PLANTED)


def test_the_indicator_is_the_cosine_distance_over_its_median(sample, folder):
    matrix = clustered()
    save_file({INPUT: matrix}, folder / "model.safetensors")
    mean = matrix[NEVER].mean(0)
    distances = 1 - matrix @ mean / numpy.linalg.norm(matrix, axis=1) / numpy.linalg.norm(mean)
    whole = [token.id for token in sample if not token.added and token.text and token.length > 1]
    found = vocabdump.under_trained(sample, folder)
    assert [each.token.id for each in found] == sorted(whole, key=distances.__getitem__)[:4]
    expected = distances[[each.token.id for each in found]] / numpy.median(distances[:460])
    assert [each.indicator for each in found] == pytest.approx(expected, abs=1e-5)
    assert {each.token.id for each in found if not each.reachable} == {457}


def test_bfloat16_and_shards(folder):
    halves = (clustered().view(numpy.uint32) >> 16).astype(numpy.uint16)
    data = save({INPUT: halves})
    length = int.from_bytes(data[:8], "little")
    header = data[8 : 8 + length].replace(b'"U16"', b'"BF16"')  # so the data is not aligned either
    (folder / "a.safetensors").write_bytes(
        len(header).to_bytes(8, "little") + header + data[8 + length :]
    )
    index = {
        "weight_map": {
            INPUT: "a.safetensors",
            "model.layers.0.mlp.weight": "not-downloaded.safetensors",
        }
    }
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    assert audited(folder)[-1] == PLANTED


@pytest.mark.parametrize("kind", ["F32", "BF16", "Q8_0", "Q4_0"])
def test_gguf(sample, folder, tmp_path, kind):
    tensors = {"token_embd.weight": shrunk(), "output.weight": trained()}
    path = write_gguf_weights(tmp_path / "m.gguf", tensors, gguf.GGMLQuantizationType[kind], sample)
    assert audited(path) == audited(folder, weights=path) == ("norm", "bytes", False, PLANTED)


def test_without_the_gguf_package_the_extra_is_named(tmp_path, cli, monkeypatch):
    path = write_gguf_weights(tmp_path / "m.gguf", {"token_embd.weight": clustered()})
    monkeypatch.setitem(sys.modules, "gguf", None)
    cli("audit", SAMPLE, "--weights-from", path).assert_error("vocabdump[gguf]")


def test_without_unused_rows_a_cluster_is_the_reference(tmp_path):
    write_tokenizer(tmp_path, [f"w{id}" for id in range(512)])
    matrix = clustered(range(100, 120))
    matrix[100:120] *= 0.5
    assert audited(tmp_path, {INPUT: matrix}) == ("cosine", "cluster", True, list(range(100, 120)))


def test_without_a_trustworthy_reference_nothing_is_ranked(folder, cli):
    save_file({INPUT: trained()}, folder / "model.safetensors")
    cli("audit", folder, "--list", "under-trained").assert_error("cannot be ranked", "surely")
    section = cli("audit", folder, "--weights", "-f", "json").json()["under_trained"]
    assert [section[name] for name in ("ranked", "flagged", "first", "histogram")] == [0, 0, [], []]
    assert "surely untrained" in section["not_flagged_because"]
    answer, weights, *_ = cli("audit", folder, "--weights").out.split("\n\n")
    assert answer.endswith("Not checked: under-trained tokens.")
    assert weights.startswith("Not ranked")
    assert "Indicator" not in cli("audit", folder, "--weights").out
    assert "under_trained" not in cli("audit", folder, "-f", "json").json()


def with_nan():
    matrix = clustered()
    matrix[7, 3] = numpy.nan
    return matrix


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        (
            "model.safetensors",
            save({INPUT: trained(rows=400)}),
            "400 rows, which does not fit the 465",
        ),
        ("model.safetensors", save({INPUT: trained(rows=5000)}), "does not fit"),
        ("model.safetensors", save({INPUT: clustered()})[:-9], "cut short"),
        (
            "model.safetensors",
            save({INPUT: with_nan()}),
            "NaN or infinity in 1 of its rows, first in row 7",
        ),
        ("model.safetensors", save({INPUT: numpy.ones((512, 8), numpy.uint32)}), "packed integers"),
        ("model.safetensors", save({INPUT: numpy.zeros((512, 8), numpy.float32)}), "equal or zero"),
        ("model.safetensors", save({"lora_A.weight": trained()}), "no token embedding"),
        ("model.safetensors", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("model.safetensors", pickle.dumps({}), "never opened"),
        ("pytorch_model.bin", pickle.dumps({}), "never opened"),
        (
            "model.safetensors.index.json",
            json.dumps({"weight_map": {INPUT: "../a"}}).encode(),
            "not beside it",
        ),
        ("notes.md", b"", "--weights-from"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_weights_that_cannot_be_used(folder, cli, name, content, said):
    (folder / name).write_bytes(content)
    cli("audit", folder, "--weights").assert_error(said)


def test_the_weights_are_an_input(folder, cli):
    save_file({INPUT: clustered()}, folder / "model.safetensors")
    cli(
        "audit", folder, "--weights", "-f", "json", "-o", folder / "model.safetensors"
    ).assert_error("input")


def test_from_the_hub_only_the_tensor_is_fetched(mirror):
    mirror.files["model.safetensors"] = save(
        {"a.weight": trained(rows=200_000), INPUT: clustered()}
    )
    process("audit", "org/tiny", env=mirror.env)
    assert not any("safetensors" in path for path in mirror.paths)
    result = process("audit", "org/tiny", "--list", "under-trained", "-f", "json", env=mirror.env)
    assert sorted(record["id"] for record in result.json() if record["flagged"]) == PLANTED
    assert "(0.1 MB)" in result.err
    assert mirror.sent < 3 * 2**20


@pytest.mark.parametrize("suffix", [".safetensors", ".gguf"])
def test_mutated_headers(sample, tmp_path, suffix):
    path, rng, refused = tmp_path / f"m{suffix}", random.Random(0), 0
    if suffix == ".gguf":
        write_gguf_weights(path, {"token_embd.weight": clustered(), "output.weight": trained()})
    else:
        save_file({INPUT: clustered(), OUTPUT: trained()}, path)
    whole = path.read_bytes()
    vocabdump.under_trained(sample, path)
    tracemalloc.start()
    try:
        for _ in range(ROUNDS):
            path.write_bytes(mutated(rng, whole[:240], BYTE_INSERTS) + whole[240:])
            try:
                vocabdump.under_trained(sample, path)
            except vocabdump.VocabdumpError:
                refused += 1
        assert tracemalloc.get_traced_memory()[1] < 20 * 2**20
    finally:
        tracemalloc.stop()
    assert 0 < refused < ROUNDS


@pytest.mark.usefixtures("corpus")  # without one, nothing large is downloaded
def test_gpt2_against_the_published_tokens(hub_gpt2, answers, tmp_path):
    from huggingface_hub import hf_hub_download
    from safetensors import safe_open

    path = hf_hub_download(hub_gpt2, "model.safetensors")
    vocab, verified = vocabdump.load(hub_gpt2), set(answers("gpt2-under-trained.json")["verified"])
    found = vocabdump.under_trained(vocab)
    assert sum(each.token.id in verified for each in found[:33]) >= 29
    assert set() < {each.token.id for each in found if each.flagged} <= verified
    with safe_open(path, "numpy") as file:
        quantized = write_gguf_weights(
            tmp_path / "q8.gguf", {"token_embd.weight": file.get_tensor("wte.weight")}
        )
    kept = {each.token for each in vocabdump.under_trained(vocab, quantized)[:30]}
    assert len(kept & {each.token for each in found[:30]}) >= 28
