"""The rules that a tokenizer.json states."""

from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from vocabdump.vocab import RuleSource, Vocab
from vocabdump.vocab.facts import Json, Pipeline
from vocabdump.vocab.rules import Algorithm, Merges, Rules, as_pair

_TYPES: dict[str, Algorithm] = {
    "BPE": "merges",
    "Unigram": "unigram",
    "WordPiece": "wordpiece",
    "WordLevel": "words",
}


class PipelineRules(NamedTuple):
    pipeline: Pipeline

    def read(self, vocab: Vocab) -> Rules:
        pipeline = self.pipeline
        model = pipeline.settings["model"]
        return Rules(
            file=pipeline.file,
            algorithm=_TYPES.get(str(model.get("type"))) or _by_fields(vocab, model),
            added=vocab.facts.in_load_order(),
            normalizer=pipeline.steps("normalizer") + pipeline.steps("piece_normalizer"),
            split=pipeline.steps("pre_tokenizer"),
            read_merges=partial(read_pipeline_merges, pipeline),
            whole_words=model.get("ignore_merges") is True,
            unknown=_unknown_id(pipeline),
            pipeline=pipeline,
        )


class BorrowedRules(NamedTuple):
    """The rules of a tokenizer.json that lies beside the vocabulary file, with the same tokens."""

    pipeline: Pipeline
    own: RuleSource  # what the file would have without it

    def read(self, vocab: Vocab) -> Rules:
        return replace(PipelineRules(self.pipeline).read(vocab), is_borrowed=True)


def _by_fields(vocab: Vocab, model: Json) -> Algorithm:
    """Infer the algorithm from the model's fields. Older files do not give its type."""
    if "unk_id" in model or vocab.table.scores[0] is not None:
        return "unigram"
    return "wordpiece" if "max_input_chars_per_word" in model else "merges"


def _unknown_id(pipeline: Pipeline) -> int | None:
    model = pipeline.settings["model"]
    if "unk_id" in model:
        return model["unk_id"] if type(model["unk_id"]) is int else None
    if "unk_token" in model:
        return pipeline.model_ids.get(str(model["unk_token"]))
    return None


def read_pipeline_merges(pipeline: Pipeline) -> Merges:
    return [
        as_pair(merge) if isinstance(merge, str) else merge for merge in pipeline.bpe_parts.merges
    ]
