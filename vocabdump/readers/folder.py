"""Find the vocabulary among the files of a folder."""

import os

from vocabdump.errors import VocabdumpError
from vocabdump.readers.detect import EXPECTED, recognise
from vocabdump.readers.file_vocab import FileVocab, vocab_of_bytes
from vocabdump.readers.formats.dump_layout import layout_of
from vocabdump.readers.sidecars.classes import find_class
from vocabdump.readers.sidecars.configs import base_model, parse_tokenizer_config
from vocabdump.sources import inputs
from vocabdump.sources.file import File
from vocabdump.sources.names import (
    ADAPTER_CONFIG,
    SIDECARS,
    TOKENIZER_CONFIG,
    files_in,
    is_sidecar,
    is_vocabulary,
    merges_name,
    only_one,
    preferred_name,
)
from vocabdump.vocab.file_rules import Ranks


def find_vocabulary(folder: dict[str, str], where: str) -> str:
    """Choose a folder's vocabulary file by its name, or else by its content. A dump comes last."""
    files = {
        name: File(path, is_input=False) for name, path in sorted(folder.items()) if "/" not in name
    }
    if name := _choose_by_name(files, where):
        return folder[name]
    if TOKENIZER_CONFIG in files and vocab_of_class(files[TOKENIZER_CONFIG]):
        return folder[TOKENIZER_CONFIG]
    if ADAPTER_CONFIG in files:
        base = base_model(files[ADAPTER_CONFIG])
        advice = f"give its base model, {base}" if base else "give its base model"
        raise VocabdumpError(
            "this is an adapter, which has no vocabulary of its own", advice, subject=where
        )
    return folder[_choose_by_content(files, where)]


def vocab_of_class(file: File) -> FileVocab | None:
    """Make the vocabulary of a config whose class needs no file, as its tokens are the bytes."""
    try:
        known = find_class(parse_tokenizer_config(file)) if file.name == TOKENIZER_CONFIG else None
    except VocabdumpError:
        return None
    if known is None or not known.is_only_bytes:
        return None
    data = [*known.first.encode().split(), *(bytes([byte]) for byte in range(256))]
    return vocab_of_bytes(file, "bytes", data, None, Ranks(len(data), pattern="(?s)."))


def _choose_by_name(files: dict[str, File], where: str) -> str | None:
    named = list(filter(is_vocabulary, files))
    if len(named) > 1:
        named = [name for name in named if not _is_dump(files[name])]
    return preferred_name(named, where)


def _is_dump(file: File) -> bool:
    try:
        return layout_of(file) is not None
    except VocabdumpError:
        return False


def _choose_by_content(files: dict[str, File], where: str) -> str:
    found = [name for name, file in files.items() if name not in SIDECARS and _is_readable(file)]
    if not found:  # a pickle is refused with advice of its own
        found = [name for name in files if name.endswith((".pkl", ".pickle"))][:1]
    if not found:
        raise VocabdumpError("this folder contains no vocabulary", EXPECTED, subject=where)
    not_dumps = [name for name in found if not is_own_output(files[name].path)]
    return only_one(not_dumps or found, where)


def _is_readable(file: File) -> bool:
    """Tell whether a file of an unknown name is a vocabulary."""
    from vocabdump.readers.formats import key_array, literals, two_columns, vocab_json

    try:
        found = recognise(file)
        if found and found.module in (key_array, literals):  # any list of labels passes for one
            return False
        if found and found.module in (vocab_json, two_columns):  # many files look like these
            found.read("literal")
    except VocabdumpError:
        return False
    return found is not None


def is_own_output(path: str) -> bool:
    """Tell whether a file is a list that `dump` wrote, which another output may replace."""
    file = File(path, is_input=False)
    try:
        if not file.head or layout_of(file) is not None:
            return True
        found = recognise(file)
        return found is not None and found.read(None).format == "map"
    except VocabdumpError:
        return False


def would_change_a_model(folder: str, name: str, content: str) -> bool:
    """Tell whether a new file, which is now at `content`, would change a model that was read."""
    for vocabulary in inputs.read_from(folder):
        if not vocabulary:
            files = {other: path for other, path in files_in(folder).items() if path != content}
            try:
                before = find_vocabulary(files, folder)
                if find_vocabulary(files | {name: content}, folder) != before:
                    return True
            except VocabdumpError:
                return True
            vocabulary = os.path.basename(before)
        if is_sidecar(name, vocabulary) or name == merges_name(vocabulary):
            return True
    return False
