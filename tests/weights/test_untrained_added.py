"""Added tokens whose rows were never trained, and heads that cannot be read."""

import numpy
import pytest
from safetensors.numpy import save_file

import vocabdump
from tests.support import (
    CASES,
    IM_END,
    IM_START,
    THINK,
    added,
    editing,
    write_byte_level,
    write_tokenizer,
)
from tests.weights.test_under_trained import INPUT, NEVER, OUTPUT, clustered, shrunk, trained

WEIGHTS = CASES / "weights"


def section_of(folder, tensors=None, weights=True):
    if tensors:
        save_file(tensors, folder / "model.safetensors")
    return vocabdump.audit(vocabdump.load(folder), weights=weights, quick=True).under_trained


def found_in(folder, tensors):
    records = section_of(folder, tensors)["untrained_added"]
    return {
        each["id"]: (each["untrained_in"], each["evidence"], each["in_use"]) for each in records
    }


def test_the_tokens_that_the_template_uses_come_first(cli):
    records = section_of(WEIGHTS / "untrained")["untrained_added"]
    assert [each["id"] for each in records] == [329, 330, 331]
    assert [each["in_use"] for each in records] == [True, True, False]
    assert records[1]["roles"] == ["eos", "stop", "template"]
    result = cli("audit", WEIGHTS / "untrained", "--weights")
    assert result.out.startswith("Unusual: the weights show 3 untrained tokens.\n\nWarning")
    assert "modules_to_save" in result.out
    assert "warning: the chat template" in result.err


def test_a_row_that_tuning_moved_a_little_is_trained(folder):
    matrix = clustered([*NEVER, IM_START, IM_END])
    matrix[IM_END] += 0.25 * trained(7)[0]
    assert found_in(folder, {INPUT: matrix}) == {IM_START: ("both", "reference", True)}


def test_zeros_copies_and_the_mean_need_no_reference(folder):
    matrix = trained()
    matrix[IM_START] = 0
    matrix[IM_END] = matrix[70]
    matrix[THINK] = matrix[:460].mean(0)
    evidence = {id: found[1] for id, found in found_in(folder, {INPUT: matrix}).items()}
    assert evidence == {IM_START: "zeros", IM_END: "copy", THINK: "mean"}


def test_both_matrices_are_looked_at(folder):
    inputs = shrunk()
    inputs[THINK] *= 0.01
    found = found_in(folder, {INPUT: inputs, OUTPUT: clustered([*NEVER, IM_START, IM_END])})
    assert found[THINK][0] == "input"
    assert found[IM_END] == ("output", "reference", True)  # the model can never stop
    assert found[IM_START] == ("output", "reference", False)  # it stands only in prompts


def test_reserved_tokens_are_folded(cli, tmp_path):
    reserved = [added(256 + number, f"<|reserved_{number}|>") for number in range(40)]
    write_byte_level(tmp_path, [], added_tokens=reserved)
    save_file(
        {INPUT: clustered([*NEVER, *range(256, 296)], rows=296)}, tmp_path / "model.safetensors"
    )
    assert '256 "<|reserved_0|>" and 39 like it' in cli("audit", tmp_path, "--weights").out


def test_the_cluster_search_also_starts_from_the_added_tokens(tmp_path):
    unused = [added(500 + number, f"<unused{number}>") for number in range(12)]
    write_tokenizer(tmp_path, [f"w{id}" for id in range(500)], added_tokens=unused)
    matrix = clustered([7, 8, 9, 10, *range(500, 512)])
    matrix[100:200] = 0.5 * (trained(5)[0] + 0.6 * matrix[100:200])  # word stems, which mislead it
    section = section_of(tmp_path, {INPUT: matrix})
    assert section["reference_ids"] == [7, 8, 9, 10, *range(500, 512)]
    assert section["flagged"] == 4


def test_added_tokens_are_the_reference_where_the_bytes_were_trained(tmp_path):
    reserved = [added(256 + number, f"<|reserved_{number}|>") for number in range(20)]
    write_byte_level(tmp_path, [], added_tokens=reserved)
    section = section_of(tmp_path, {INPUT: clustered(range(256, 276), rows=276)})
    assert section["reference"] == "cluster"
    assert len(section["untrained_added"]) == 20


def test_other_names_and_shards():
    assert section_of(WEIGHTS / "other-names")["tensor"] == "embed.weight"
    first_shard = WEIGHTS / "shards" / "model-00001-of-00002.safetensors"
    section = section_of(WEIGHTS / "shards", weights=first_shard)
    assert section["tied"] is False
    assert section["head_not_read"] is None


@pytest.mark.parametrize(("says_tied", "tied"), [(False, False), (None, None), (True, True)])
@pytest.mark.parametrize(
    "head",
    [
        {"to_logits.weight": trained()},
        {"lm_head.qweight": numpy.ones((8, 512), numpy.int32)},
        {"lm_head.weight": numpy.ones((512 * 32, 1), numpy.uint8)},
    ],
    ids=["unknown", "gptq", "bitsandbytes"],
)
def test_a_head_that_cannot_be_read_is_not_tied_by_default(folder, head, says_tied, tied):
    with editing(folder / "config.json") as config:
        config["tie_word_embeddings"] = says_tied
    section = section_of(folder, {INPUT: shrunk(), **head})
    assert section["tied"] is tied
    assert (section["head_not_read"] is None) == bool(tied)


@pytest.mark.parametrize("outer", [True, False])
def test_the_outer_config_says_whether_the_head_is_tied(folder, outer):
    with editing(folder / "config.json") as config:
        config |= {"tie_word_embeddings": outer, "text_config": {"tie_word_embeddings": not outer}}
    assert section_of(folder, {INPUT: shrunk(), "to_logits.weight": trained()})["tied"] is outer


def test_a_lone_shard_is_not_called_tied(folder):
    save_file({INPUT: shrunk()}, folder / "model-00001-of-00004.safetensors")
    section = section_of(folder)
    assert section["tied"] is None
    assert "1 of the 4 shards" in section["head_not_read"]


def test_the_resource_forks_of_macos_are_ignored(folder):
    save_file({INPUT: clustered()}, folder / "weights.safetensors")
    (folder / "._weights.safetensors").write_bytes(b"\0\5\26\7" + bytes(60))
    assert section_of(folder)["tied"] is True


@pytest.mark.parametrize(
    ("name", "is_base"), [("SmolLM2-135M", True), ("SmolLM2-135M-Instruct", False)]
)
def test_smollm2(hub_gpt2, name, is_base):
    vocab = vocabdump.load(f"HuggingFaceTB/{name}")
    section = vocabdump.audit(vocab, weights=True).under_trained
    untrained = {each["text"] for each in section["untrained_added"]}
    assert ("<|im_start|>" in untrained) == is_base
    assert ("<|im_end|>" in untrained) == is_base
    assert "ManagementPlaneProtection" in [each["text"] for each in section["first"][:4]]
    assert 16 <= section["flagged"] <= 22
