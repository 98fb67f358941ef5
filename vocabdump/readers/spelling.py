"""Find out how a vocabulary's keys spell bytes."""

import re
from collections.abc import Sequence

from vocabdump.arguments import option
from vocabdump.bytelevel import bytes_to_key, key_to_bytes
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.garbled import is_garbled
from vocabdump.text.spelling import ALPHABET_CLASS, BYTE_PIECE, MARKER, SPELLINGS, Spelling
from vocabdump.text.utf8 import classify
from vocabdump.vocab.facts import Json, flatten

_OUTSIDE = re.compile(f"[^{ALPHABET_CLASS}]")
_STAND_IN = re.compile("[Ā-Ń]")
_MARKED_WORD = re.compile(r"▁[^\W_]|[^\W_]+▁$")
_CONTINUES_A_WORD = re.compile(r"##[^\W_Ċč]")
_ENDS_IN_AN_ACCENT = re.compile("[A-Za-z]{2}[à-ô]$")
_OUTSIDE_ICEFALL = re.compile("[^ -~Ā-Ʀ▁⁇]")
_BEYOND_BYTE_LEVEL = re.compile("[ń-Ʀ]")
_HAN_IN_ICEFALL = re.compile("[Ƌ-Ɛ][ġ-Ť]{2}")
_SAMPLE = 4000  # keys, by which a stated spelling is checked

_STAGES = ("normalizer", "piece_normalizer", "pre_tokenizer", "decoder")
_FUSING = ("Fuse", "ByteLevel")  # the steps after one of these see the whole text, not each token
_UNDOING_MARKS = ("Metaspace", "WordPiece", "BPEDecoder", "ByteFallback")
_PLAIN_REGEX = re.compile(r"(?:[^\\.^$*+?()[\]{}|]|\\\W)+")


def _is_many(count: int, keys: Sequence[str]) -> bool:
    return count > 0 and count * 50 >= len(keys)


def _spells_bytes(key: str) -> bool:
    """Tell whether a key is surely byte-level. `č` or `ÓŁ` alone may be letters."""
    if _OUTSIDE.search(key):
        return False
    return "Ġ" in key or "Ċ" in key or is_garbled(_whole_characters(key))


def _whole_characters(key: str) -> str:
    """Return a key without the characters that its ends cut. One that no text has gives ""."""
    data = key_to_bytes(key)
    if classify(data) == "invalid":
        return ""
    return bytes_to_key(data.decode(errors="ignore").encode())


def _may_spell_bytes(key: str) -> bool:
    """Tell whether a key in the alphabet has a multi-byte character, or a garbled part of one."""
    if not _whole_characters(key).isascii():
        return True
    return is_garbled(key) and classify(key_to_bytes(key)) != "invalid"


def _is_a_word(key: str) -> bool:
    """Tell whether a key in the alphabet can only be text, as `über` and `café` can."""
    if len(key) == 1:
        return False
    return bool(_ENDS_IN_AN_ACCENT.search(key)) or classify(key_to_bytes(key)) == "invalid"


def _has_every_byte(keys: Sequence[str]) -> bool:
    """Tell whether there is a `<0xNN>` key for each byte."""
    if "<0x80>" not in keys:
        return False
    return sum(1 for key in keys if len(key) == 6 and BYTE_PIECE.fullmatch(key)) >= 256


def _count_foreign(keys: Sequence[str]) -> int:
    """Count the keys, other than markers, with a character outside the byte-level alphabet."""
    return sum(not MARKER.fullmatch(key) for key in filter(_OUTSIDE.search, keys))


def _spellings_with_marks(keys: Sequence[str]) -> list[str]:
    """List the spellings whose marks many keys have."""
    found = []
    if "▁" in "".join(keys) and _is_many(sum("▁" in (key[:1], key[-1:]) for key in keys), keys):
        found.append("metaspace")
    if _is_many(sum(1 for key in keys if key[:2] == "##" and key.strip("#")), keys):
        found.append("wordpiece")
    return found


def evidence(keys: Sequence[str]) -> list[str]:
    """List the spellings that the keys point to. More than one is a conflict."""
    marked = _spellings_with_marks(keys)
    if not _STAND_IN.search("".join(keys)):
        return marked or ["literal"]
    few = min(max(3, len(keys) // 100), len(keys) // 4)
    if _count_foreign(keys) <= few:
        if any(_STAND_IN.search(key) and _spells_bytes(key) for key in keys):
            return ["byte-level", *marked]
        return marked or ["byte-level", "literal"]
    others = marked or ["literal"]
    starting_with_space = sum(key.startswith("Ġ") and key != "Ġ" for key in keys)
    return ["byte-level", *others] if _is_many(starting_with_space, keys) else others


def _with_few_marks(keys: Sequence[str]) -> str:
    """Choose between metaspace and literal for a vocabulary of mostly single characters.

    It is metaspace if it has `▁` in any word at all, or beside byte pieces.
    """
    marked = [key for key in keys if "▁" in key]
    if any(map(_MARKED_WORD.match, marked)) or (marked and any(map(BYTE_PIECE.fullmatch, keys))):
        return "metaspace"
    return "literal"


def detect_spelling(file: File, keys: Sequence[str], spelling_override: str | None) -> Spelling:
    """Work out the spelling of a file that states none."""
    if spelling_override == "literal":
        return Spelling("literal")
    if not spelling_override and _are_characters_with_a_space_mark(keys):
        return Spelling("literal", space="Ġ", replaces=(("Ġ", " "),))
    has_suffix = "</w>" in "".join(keys) and _is_many(sum(key[-4:] == "</w>" for key in keys), keys)
    bare = [key.removesuffix("</w>") for key in keys] if has_suffix else keys
    name = spelling_override or _detect_name(file, bare)
    has_joiner = (
        name == "literal" and not has_suffix and _is_many(sum(map(_ends_in_joiner, keys)), keys)
    )
    if name == "wordpiece":
        byte_fallback = _has_every_byte(keys)
    else:
        byte_fallback = name != "byte-level" and any(map(BYTE_PIECE.fullmatch, keys))
    return Spelling(
        name,
        prefix="##" if name == "wordpiece" else "",
        suffix="</w>" if has_suffix else "",
        byte_fallback=byte_fallback,
        joiner="@@" if has_joiner else "",
    )


def _are_characters_with_a_space_mark(keys: Sequence[str]) -> bool:
    """Tell whether `Ġ` is the space in a BPE of characters. No byte-level key is a control."""
    if "\0" not in keys or not set(map(chr, range(256))).issubset(keys):
        return False
    longer = "".join(key for key in keys if len(key) > 1 and not MARKER.fullmatch(key))
    return "Ġ" in longer and " " not in longer and not _spellings_with_marks(keys)


def _detect_name(file: File, keys: Sequence[str]) -> str:
    if file.stated_spelling == "literal" and not _spellings_with_marks(keys):
        return "literal"
    _refuse_icefall(file, keys)
    names = evidence(keys)
    if len(names) > 1 or not any("Ġ" in key for key in keys):
        names = _by_characters(keys) or names
    if len(names) > 1 and file.stated_spelling in names:
        return file.stated_spelling
    if len(names) > 1:
        raise file.error(
            f"its keys could be {' or '.join(names)}, and the file does not say",
            f"choose with {option('spelling')}: {', '.join(SPELLINGS)}",
        )
    return _with_few_marks(keys) if names == ["literal"] else names[0]


def _by_characters(keys: Sequence[str]) -> list[str]:
    """List the spellings that fit keys which could spell multi-byte characters, if any could.

    A few keys need not have a `Ġ`, or any other character from U+0100 up.
    """
    accented = [key for key in keys if not key.isascii() and not MARKER.fullmatch(key)]
    if any(map(_OUTSIDE.search, accented)):
        return []
    spelled = list(filter(_may_spell_bytes, accented))
    has_words = any(map(_is_a_word, accented))
    has_pieces = any(map(_CONTINUES_A_WORD.match, keys))
    # Among real words, a few garbled ones come from the text that the model was trained on.
    are_stray = has_words and (has_pieces or not _is_many(len(spelled), keys))
    if not spelled or are_stray:
        return []
    if has_pieces:
        return ["byte-level", "wordpiece"]
    if has_words or not any(map(_spells_bytes, accented)):
        return ["byte-level", "literal"]
    return ["byte-level"]


def _refuse_icefall(file: File, keys: Sequence[str]) -> None:
    """Refuse keys in icefall's byte alphabet, which is ASCII and letters from U+0100 to U+01A6."""
    text = "".join(keys)
    if _OUTSIDE_ICEFALL.search(text):
        return
    has_the_alphabet = len(set(_BEYOND_BYTE_LEVEL.findall(text))) > 50
    if has_the_alphabet or _is_many(len(_HAN_IN_ICEFALL.findall(text)), keys):
        raise file.error(
            "its keys spell bytes in icefall's byte alphabet, as in the byte-level BPE models of "
            "sherpa-onnx, and that alphabet is not read",
            f"decode with sherpa-onnx, or see the keys with {option('spelling', 'literal')}",
        )


def _ends_in_joiner(key: str) -> bool:
    return len(key) > 2 and key.endswith("@@") and not key.endswith("@@@")


def check_keys(file: File, keys: Sequence[str], spelling: Spelling, stated_by: str) -> None:
    """Refuse keys that contradict the spelling which the file states."""
    _refuse_icefall(file, keys[:_SAMPLE])
    sample = keys[:: len(keys) // _SAMPLE + 1]
    looks = evidence(sample)
    if looks == ["literal"]:
        # Keys without marks fit any spelling whose alphabet has their characters.
        do_not_fit = spelling.name == "byte-level" and _count_foreign(sample) * 4 > len(sample)
        looks = [_with_few_marks(keys)] if do_not_fit else []
    if len(looks) == 1 and looks != [spelling.name]:
        raise file.error(
            f"{stated_by} makes it {spelling.name}, but its keys look {looks[0]}",
            f"choose with {option('spelling', looks[0])} or {option('spelling', spelling.name)}",
        )
    if not spelling.byte_fallback and _has_every_byte(keys):
        file.warnings.append(
            f"{file.name} has the 256 keys <0x00> to <0xFF>, but byte fallback is off, so each is "
            "read as six characters; if they are meant as bytes, add "
            f"{option('spelling', 'metaspace')}"
        )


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
    if spelling_override == "metaspace" and _has_every_byte(keys):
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
