"""A tokenizer.json, kept for the encoder."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct

from vocabdump.errors import NoEncoderError

Json = dict[str, Any]

# For each stage of a pipeline, the key under which a Sequence lists its steps.
SEQUENCE_KEYS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}


class BpeParts(Struct):
    """The parts of a BPE model that only the encoder needs."""

    merges: list[str | tuple[str, str]] = []
    fuse_unk: bool | None = None


class _Document(Struct):
    model: BpeParts


class Pipeline(Struct, dict=True):
    file: str
    content: bytes
    settings: Json  # the document, without the model's vocabulary and merges
    model_keys: list[str]
    ids: list[int]  # of those keys; any ids after them are not the model's
    model_size: int

    @cached_property
    def model_ids(self) -> dict[str, int]:
        return dict(zip(self.model_keys, self.ids, strict=False))

    @cached_property
    def bpe_parts(self) -> BpeParts:
        """The parts that `settings` lacks. Each merge is a pair, or a string like "left right"."""
        try:
            parts = msgspec.json.decode(self.content, type=_Document).model
        except ValueError as error:
            raise NoEncoderError(
                f"its merges cannot be read ({error})", "download it again", subject=self.file
            ) from None
        if parts.merges and str(parts.merges[0]).startswith("#version:"):  # from a merges.txt
            del parts.merges[0]
        return parts

    def steps(self, stage: str) -> list[Json]:
        return list(flatten(self.settings.get(stage)))

    def truncation(self) -> str | None:
        """Describe the truncation that the file stores, if any."""
        stored = self.settings.get("truncation")
        if not isinstance(stored, dict):
            return None
        side = " from the left" if stored.get("direction") == "Left" else ""
        return f"truncation to {stored.get('max_length')} tokens{side}"

    def padding(self) -> str | None:
        """Describe the padding that the file stores, if any."""
        stored = self.settings.get("padding")
        if not isinstance(stored, dict):
            return None
        strategy = stored.get("strategy")
        if isinstance(strategy, dict):
            text = f"padding to {strategy.get('Fixed')} tokens"
        else:
            text = "padding to the longest text of a batch"
        if stored.get("pad_to_multiple_of"):
            text += f", rounded up to a multiple of {stored['pad_to_multiple_of']}"
        if stored.get("direction") == "Left":
            text += ", on the left"
        return f"{text}, with id {stored.get('pad_id')}"

    def number(self, contents: Sequence[str], first_free: int) -> dict[str, int]:
        """Number added tokens as tokenizers does, which ignores the ids that the file states.

        A token that is a key of the model gets that key's id. The others count up in list order.
        """
        keys = set(contents).intersection(self.model_keys)  # often none, which saves `model_ids`
        given: dict[str, int] = {}
        for content in contents:
            if content in keys:
                given[content] = self.model_ids[content]
            elif content and content not in given:
                given[content] = first_free
                first_free += 1
        return given


def flatten(component: object) -> Iterator[Json]:
    """List the steps of one stage of a pipeline, with `Sequence` opened at every depth."""
    if not isinstance(component, dict):
        return
    children = next((component[key] for key in SEQUENCE_KEYS.values() if key in component), None)
    if isinstance(children, list):
        for child in children:
            yield from flatten(child)
    else:
        yield component
