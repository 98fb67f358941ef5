"""Checks on the ids that the model's configs give: stop tokens, bos, pad, and the size of the embedding."""

from collections.abc import Iterator
from itertools import combinations

from vocabdump.analysis.special.findings import Facts, Finding, NotChecked, finding
from vocabdump.sources.names import GENERATION_CONFIG, MODEL_CONFIG


def eos_not_a_stop_token(facts: Facts) -> Iterator[Finding]:
    file, stops = facts.need_stop_ids()
    eos = facts.need_role("eos")
    if eos not in stops:
        yield finding(
            "error",
            f"The tokenizer's eos is {facts.name(eos)}, but {file} stops only at "
            f"{facts.names(stops)}, so a model that ends with eos runs on. Add {eos} to "
            "eos_token_id.",
            [eos, *stops],
            [file, facts.role_file("eos")],
        )


def stop_sets_disjoint(facts: Facts) -> Iterator[Finding]:
    facts.need_model_ids()
    if len(facts.stop_sets) < 2:
        raise NotChecked(f"it needs eos_token_id in both {GENERATION_CONFIG} and {MODEL_CONFIG}")
    for (file, stops), (other_file, others) in combinations(facts.stop_sets.items(), 2):
        if not set(stops) & set(others):
            yield finding(
                "warning",
                f"{file} stops at {facts.names(stops)}, and {other_file} at "
                f"{facts.names(others)}, so the result depends on which file an engine reads. "
                "Make them agree.",
                [*stops, *others],
                [file, other_file],
            )


def config_id_mismatch(facts: Facts) -> Iterator[Finding]:
    facts.need_model_ids()
    meta = facts.meta
    if not meta.config_ids:
        raise NotChecked(f"no {MODEL_CONFIG} or {GENERATION_CONFIG} gives token ids")
    for entry in meta.config_ids:
        role = entry.key.rpartition(".")[2].removesuffix("_token_id")
        expected = meta.role_id(role) if role in ("bos", "pad") else None
        where = f"{entry.key} in {entry.file} is {facts.name(entry.id)}"
        if entry.id not in facts.vocab:
            is_row = entry.id < (meta.embedding_rows or 0)
            yield finding(
                "error" if entry.is_stop and not is_row else "warning",
                f"{where}{', only a padding row' if is_row else ''}. Set it to the id of the "
                "token that is meant.",
                [entry.id],
                [entry.file],
            )
        elif expected is not None and expected != entry.id:
            yield finding(
                "warning",
                f"{where}, but the tokenizer's {role} is {facts.name(expected)}. Make them agree.",
                [entry.id, expected],
                [entry.file, facts.role_file(role)],
            )
    # The file that generation follows has a check of its own. Another file may name any of its stop ids.
    eos = meta.role_id("eos")
    sets = list(facts.stop_sets.items())
    for file, stops in sets[1:]:
        if eos is not None and not {eos, *sets[0][1]} & set(stops):
            yield finding(
                "error",
                f"eos_token_id in {file} is {facts.names(stops)}, but the tokenizer's eos is "
                f"{facts.name(eos)}. Set it to {eos}.",
                [*stops, eos],
                [file, facts.role_file("eos")],
            )


def pad_is_stop_token(facts: Facts) -> Iterator[Finding]:
    file, stops = facts.stop_or_eos()
    pads = [
        (role.id, role.file)
        for role in facts.meta.roles
        if role.name == "pad" and role.id is not None
    ]
    pads += [
        (entry.id, entry.file)
        for entry in facts.meta.config_ids
        if entry.key.endswith("pad_token_id")
    ]
    if not pads:
        raise NotChecked("no file names a pad token")
    pad, pad_file = pads[0]
    if pad in stops:
        yield finding(
            "note",
            f"{facts.name(pad)} is both pad and a stop token. That is harmless for inference, but "
            "training that masks padding by id never learns to stop. To fine-tune, pad with an "
            "unused reserved token.",
            [pad],
            [pad_file, file],
        )


def stop_not_special(facts: Facts) -> Iterator[Finding]:
    file, stops = facts.stop_or_eos()
    added = facts.meta.added
    ids = [
        id
        for id in dict.fromkeys([*stops, facts.meta.role_id("eos")])
        if id in added and added[id].special is False
    ]
    if ids:
        yield finding(
            "warning",
            f"The stop token {facts.names(ids)} is not special, so it stays in the text after "
            "skip_special_tokens=True. Mark it as special.",
            ids,
            [file, *(added[id].file for id in ids)],
        )


def ids_beyond_embedding(facts: Facts) -> Iterator[Finding]:
    facts.need_model_ids()
    rows = facts.meta.embedding_rows
    if rows is None:
        raise NotChecked(f"no {MODEL_CONFIG} gives vocab_size")
    if ids := [id for id in facts.vocab.table.ids if id >= rows]:
        yield finding(
            "warning",
            f"vocab_size is {rows:,}, so the embedding has no row for {facts.names(ids)}, and "
            "input that holds one makes the model fail. Resize the embedding, or remove the "
            "tokens.",
            ids,
            [facts.main_file if facts.vocab.format == "gguf" else MODEL_CONFIG],
        )
