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
    """Work out the spelling from the steps of a tokenizer.json."""
    if spelling_override == "literal":
        return Spelling("literal")
    steps = [step for stage in _STAGES for step in flatten(settings.get(stage))]
    decoder = list(flatten(settings.get("decoder")))
    spelling = _by_marks(file, settings["model"], steps, keys, spelling_override)
    replaces, not_applied = _replacements(decoder, spelling)
    spelling = spelling._replace(replaces=tuple(replaces))
    if not_applied:
        _report_step(file, not_applied[0], spelling_override)
    if spelling.name == "literal":
        if not decoder:
            spelling = _without_decoder(spelling, settings["model"], steps, keys)
        space_marks = [old for old, new in spelling.replaces if new == " "]
        if space_marks:
            spelling = spelling._replace(space=space_marks[0])
    replaces_mark = any("▁" in old for old, _ in spelling.replaces)
    if not spelling_override and not replaces_mark:
        check_keys(file, keys, spelling, "the pipeline")
    return spelling


def _by_marks(
    file: File, model: Json, steps: list[Json], keys: list[str], spelling_override: str | None
) -> Spelling:
    """Build the spelling from the marks that the model and the steps state."""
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
        name = _stated_name(byte_level, space, prefix)
    if name == "wordpiece":
        prefix = prefix or "##"
    elif spelling_override:
        prefix = ""
    byte_fallback = model.get("byte_fallback") is True or "ByteFallback" in by_type
    if spelling_override == "metaspace" and has_every_byte(keys):
        byte_fallback = True
    return Spelling(name, space or "▁", prefix, suffix, byte_fallback and name != "byte-level")


def _stated_name(byte_level: bool, space: str, prefix: str) -> str:
    if byte_level:
        return "byte-level"
    if space:
        return "metaspace"
    return "wordpiece" if prefix else "literal"


def _without_decoder(
    spelling: Spelling, model: Json, steps: list[Json], keys: list[str]
) -> Spelling:
    """Find what stands for a space from the normalizer, which is then the only sign of it."""
    replaces = tuple(
        (new, old) for old, new in map(_replacement, steps) if old == " " and new.strip()
    )
    has_no_space = not replaces and " " not in keys
    whole_words = model.get("type") == "WordLevel" and has_no_space
    return spelling._replace(replaces=replaces, whole_words=whole_words)


def _mark(*candidates: object) -> str:
    """Return the first of these settings that is set. Real files have null or "" for "not set"."""
    return next((value for value in candidates if isinstance(value, str) and value), "")


def _replacement(step: Json) -> tuple[str, str]:
    """Return the text that a Replace step looks for, and the text that it puts there.

    The first is empty for any other step, and for a regex that is more than plain text.
    """
    pattern = step.get("pattern")
    if step.get("type") != "Replace" or not isinstance(pattern, dict):
        return "", ""
    regex = pattern.get("Regex")
    regex = _mark(regex.get("pattern") if isinstance(regex, dict) else regex)
    plain = re.sub(r"\\(.)", r"\1", regex) if _PLAIN_REGEX.fullmatch(regex) else ""
    return _mark(pattern.get("String"), plain), _mark(step.get("content"))


def _space_mark(steps: list[Json]) -> str:
    """Return the character that a Metaspace or a Replace step puts for a space, if any."""
    for step in steps:
        if step.get("type") == "Metaspace":
            return _mark(step.get("replacement"), "▁")
        if _replacement(step) in ((" ", "▁"), ("▁", " ")):
            return "▁"
    return ""


def _report_step(file: File, step: str, spelling_override: str | None) -> None:
    """Refuse a decoder that changes the bytes, unless the user has chosen the spelling."""
    problem = (
        f"has a step {quote(step)} that is not applied here, so decoded text can differ from the "
        "tokens' bytes"
    )
    if not spelling_override:
        raise file.error(
            f"its decoder {problem}",
            f"to read the keys without that step, choose a {option('spelling')}, such as literal",
        )
    file.warnings.append(f"the decoder in {file.name} {problem}")


def _replacements(
    decoder: list[Json], spelling: Spelling
) -> tuple[list[tuple[str, str]], list[str]]:
    """List what the decoder replaces in a key, besides the spelling's own marks.

    Also return the types of the steps that cannot be applied to single keys.
    """
    own_marks = {(spelling.space, " "), (spelling.prefix, ""), (spelling.suffix, " ")}
    replaces = []
    not_applied = []
    earlier: set[str] = set()
    for step in decoder:
        kind = str(step.get("type"))
        old, new = _ctc_replacement(step) if kind == "CTC" else _replacement(step)
        is_fused = not earlier.isdisjoint(_FUSING)
        if old and (old, new) in own_marks:
            pass
        elif old and (len(old) == 1 or not is_fused):
            if "ByteLevel" in earlier and spelling.name == "byte-level":  # it sees text, not keys
                old = bytes_to_key(old.encode())
                new = bytes_to_key(new.encode())
            replaces.append((old, new))
        elif not _leaves_keys_alone(step, is_fused):
            not_applied.append(kind)
        earlier.add(kind)
    return replaces, not_applied


def _ctc_replacement(step: Json) -> tuple[str, str]:
    if not step.get("cleanup", True):
        return "", " "
    return _mark(step.get("word_delimiter_token"), "|"), " "


def _leaves_keys_alone(step: Json, is_fused: bool) -> bool:
    """Tell whether a decoder's step only undoes the spelling, or trims the ends of the text."""
    if step.get("type") == "Strip":
        strips_nothing = not step.get("start") and not step.get("stop")
        return strips_nothing or (is_fused and step.get("content") == " ")
    return step.get("type") in (*_FUSING, *_UNDOING_MARKS, "CTC")
