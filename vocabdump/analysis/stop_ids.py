"""The ids at which a model's configs say that generation stops."""

from vocabdump.sources.names import GENERATION_CONFIG
from vocabdump.vocab.facts import ConfigId, Metadata


def is_stop(entry: ConfigId) -> bool:
    return entry.key.rpartition(".")[2] in ("eos_token_id", "eot_token_id", "eom_token_id")


def stop_sets(meta: Metadata) -> dict[str, list[int]]:
    """The stop ids that each file gives. The first file is the one that generation follows."""
    sets: dict[str, list[int]] = {}
    for entry in sorted(meta.config_ids, key=lambda entry: entry.file != GENERATION_CONFIG):
        if is_stop(entry) and entry.id not in sets.setdefault(entry.file, []):
            sets[entry.file].append(entry.id)
    return sets
