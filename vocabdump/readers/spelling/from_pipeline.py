"""The spelling that the steps of a tokenizer.json state."""

import re

from vocabdump.arguments import option
from vocabdump.readers.spelling.from_keys import check_keys, detect_spelling, has_every_byte
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.spelling import Spelling, bytes_to_key
from vocabdump.vocab.facts import Json, flatten

_STAGES = ("normalizer", "piece_normalizer", "pre_tokenizer", "decoder")
_FUSING = ("Fuse", "ByteLevel")  # the steps after one of these see the whole text, not each token
_UNDOING_MARKS = ("Metaspace", "WordPiece", "BPEDecoder", "ByteFallback")
_PLAIN_REGEX = re.compile(r"(?:[^\\.^$*+?()[\]{}|]|\\\W)+")


def pipeline_spelling(
    file: File, settings: Json, keys: list[str], spelling_override: str | None
) -> Spelling:
    if spelling_override == "literal":
        return Spelling("literal")
    model, decoder = settings["model"], list(flatten(settings.get("decoder")))
    steps = [step for stage in _STAGES for step in flatten(settings.get(stage))]
    by_type = {str(step.get("type")): step for step in steps}
    space = _space_mark(steps)
    prefix = _mark(
        model.get("continuing_subword_prefix"), by_type.get("WordPiece", {}).get("prefix")
    )
    suffix = _mark(model.get("end_of_word_suffix"), by_type.get("BPEDecoder", {}).get("suffix"))
    byte_level = "ByteLevel" in by_type or model.get("byte_level") is True

    if spelling_override or (byte_level and space):
        name = detect_spelling(file, keys, spelling_override).name
    else:
        name = (
            "byte-level"
            if byte_level
            else "metaspace"
            if space
            else "wordpiece"
            if prefix
            else "literal"
        )
    if name == "wordpiece":
        prefix = prefix or "##"
    elif spelling_override:
        prefix = ""
    byte_fallback = model.get("byte_fallback") is True or "ByteFallback" in by_type
    byte_fallback = byte_fallback or (spelling_override == "metaspace" and has_every_byte(keys))
    spelling = Spelling(name, space or "▁", prefix, suffix, byte_fallback and name != "byte-level")

    replaces = _replacements(file, decoder, spelling)
    if (
        name == "literal" and not decoder
    ):  # then the normalizer is all that tells what a space became
        replaces = [
            (new, old) for old, new in map(_replacement, steps) if old == " " and new.strip()
        ]
        if model.get("type") == "WordLevel" and not replaces and " " not in keys:
            spelling = spelling._replace(whole_words=True)
    if name == "literal":
        spelling = spelling._replace(
            space=next((old for old, new in replaces if new == " "), spelling.space)
        )
    if not spelling_override and not any("▁" in old for old, _ in replaces):
        check_keys(file, keys, spelling, "the pipeline")
    return spelling._replace(replaces=tuple(replaces))


def _mark(*candidates: object) -> str:
    """The first of these settings that is set. "Not set" is both null and "" in real files."""
    return next((value for value in candidates if isinstance(value, str) and value), "")


def _replacement(step: Json) -> tuple[str, str]:
    """The text that a Replace step looks for, and what it puts. No text for another step, or a true regex."""
    pattern = step.get("pattern")
    if step.get("type") != "Replace" or not isinstance(pattern, dict):
        return "", ""
    regex = pattern.get("Regex")
    regex = _mark(regex.get("pattern") if isinstance(regex, dict) else regex)
    plain = re.sub(r"\\(.)", r"\1", regex) if _PLAIN_REGEX.fullmatch(regex) else ""
    return _mark(pattern.get("String"), plain), _mark(step.get("content"))


def _space_mark(steps: list[Json]) -> str:
    """The character that a Metaspace step, or a Replace of the space with `▁`, puts for a space."""
    for step in steps:
        if step.get("type") == "Metaspace":
            return _mark(step.get("replacement"), "▁")
        if _replacement(step) in ((" ", "▁"), ("▁", " ")):
            return "▁"
    return ""


def _replacements(file: File, decoder: list[Json], spelling: Spelling) -> list[tuple[str, str]]:
    """What the decoder replaces in a key, besides the spelling's own marks. Any other step gets a warning."""
    own = {(spelling.space, " "), (spelling.prefix, ""), (spelling.suffix, " ")}
    replaces = []
    before: set[str] = set()
    for step in decoder:
        kind, (old, new) = str(step.get("type")), _replacement(step)
        if kind == "CTC":
            old, new = (
                _mark(step.get("word_delimiter_token"), "|") if step.get("cleanup", True) else "",
                " ",
            )
        fused = bool(before.intersection(_FUSING))
        trims_the_text = kind == "Strip" and (
            (fused and step.get("content") == " ") or not (step.get("start") or step.get("stop"))
        )
        if old and (old, new) in own:
            pass
        elif old and (len(old) == 1 or not fused):
            as_keys = "ByteLevel" in before and spelling.name == "byte-level"
            replaces.append(
                (bytes_to_key(old.encode()), bytes_to_key(new.encode())) if as_keys else (old, new)
            )
        elif not (trims_the_text or kind in (*_FUSING, *_UNDOING_MARKS, "CTC")):
            file.warnings.append(
                f"the decoder in {file.name} has a step {quote(kind)} that is not applied here, so decoded text can "
                f"differ from these bytes; {option('spelling', 'literal')} shows the keys as they are stored"
            )
        before.add(kind)
    return replaces
