"""From a SOURCE to a Vocab."""

import os
from contextlib import suppress
from functools import partial

from vocabdump.arguments import check_choice, check_flags, check_type, checked_path, option
from vocabdump.errors import VocabdumpError
from vocabdump.readers.assemble import assemble
from vocabdump.readers.detect import find_vocabulary, read_file
from vocabdump.readers.draft import Draft
from vocabdump.readers.rules.from_keys import key_rules
from vocabdump.readers.rules.from_pipeline import pipeline_rules
from vocabdump.readers.rules.user_split import check_split, stated_by_user
from vocabdump.readers.sidecars.choose import read_sidecars
from vocabdump.readers.sidecars.conventions import check_numbering, with_word_delimiter
from vocabdump.sources import inputs
from vocabdump.sources.file import File
from vocabdump.sources.hub.address import Address
from vocabdump.sources.names import is_sidecar, merges_name
from vocabdump.sources.resolve import resolve
from vocabdump.text.spelling import SPELLINGS, SpellingName
from vocabdump.vocab import Vocab

_STANDING_ALONE = ("gguf", "dump", "map")  # formats that have no sidecars


def load(
    source: str | os.PathLike[str] | object,
    *,
    revision: str | None = None,
    sidecars: bool = True,
    spelling: SpellingName | None = None,
    split: str | None = None,
) -> Vocab:
    """Read a vocabulary from a file, a model folder, a Hub id or URL, or a live tokenizer object.

    `revision` is a Hub branch, tag or commit. `sidecars=False` reads the vocabulary file alone.
    `spelling` overrides detection. `split` states the split rules of a file that does not, by a name or as a regex.

    >>> vocabdump.load("samples/tiny")
    <Vocab 'samples/tiny': 465 tokens, byte-level>
    """
    check_type("revision", revision, str | None, "a branch, tag or commit, as a string")
    if revision is not None and not revision.isprintable():
        raise VocabdumpError(
            f"{option('revision')} cannot be {revision!r}; give a branch, tag or commit"
        )
    check_flags(sidecars=sidecars)
    check_type("split", split, str | None, "a name or a regex, as a string")
    if split is not None:
        check_split(split)
    if spelling is not None:
        check_choice("spelling", spelling, SPELLINGS)
    name, file, address = _find(source, revision, sidecars)
    merges = file.beside.get(merges_name(file.name) or "")
    file.beside = {
        other: each
        for other, each in file.beside.items()
        if sidecars and is_sidecar(other, file.name)
    }
    try:
        draft = read_file(file, spelling)
        draft.meta.files.append(file.path)
        draft.meta.address = address
        draft.meta.warnings += file.warnings
        if draft.format not in _STANDING_ALONE:
            read_sidecars(draft, file.beside)
            draft = draft if spelling else with_word_delimiter(draft)
        if draft.format == "sentencepiece":
            check_numbering(draft, file.beside)
        _choose_rules(draft, merges, split)
        return assemble(name, draft)
    except MemoryError:
        raise file.error(
            "there is not enough memory to read it; free some, or use a larger machine"
        ) from None
    except OSError as error:
        raise VocabdumpError(
            f"{name}: reading failed ({error.strerror}); check the disk and try again"
        ) from None


def _find(source: object, revision: str | None, sidecars: bool) -> tuple[str, File, Address | None]:
    """The name of a source, its vocabulary file, and where it is on the Hub."""
    if isinstance(source, str | os.PathLike):
        name = checked_path(source)
        found = resolve(
            name, revision=revision, sidecars=sidecars, may_be_id=isinstance(source, str)
        )
        file = found.vocabulary or File(find_vocabulary(found.folder, name))
        file.warnings += found.warnings
        file.beside = {
            other: File(path) for other, path in found.folder.items() if other != file.name
        }
        return name, file, found.address
    from vocabdump.sources.live import files_of

    file, file.beside = files_of(source)
    name = getattr(source, "name_or_path", None) or file.path
    file.warnings += (
        [f"{option('revision')} is ignored, because {name} is not on the Hub"] if revision else []
    )
    if os.path.isdir(name):
        inputs.remember_folder(name)
    return name, file, None


def _choose_rules(draft: Draft, merges: File | None, split: str | None) -> None:
    """A tokenizer.json beside the vocabulary knows best, unless the user states the split."""
    meta = draft.meta
    if split is not None and draft.format in ("tokenizer.json", "sentencepiece"):
        meta.warnings.append(
            f"{option('split')} is ignored, because {meta.files[0]} states its own rules"
        )
        split = None
    if meta.pipeline and split is None:
        meta.read_rules = partial(pipeline_rules, meta.pipeline)
    elif meta.read_rules is None:
        with suppress(
            VocabdumpError
        ):  # whatever needs the merges will try again, and say what is wrong
            merges = merges and File(merges.path, merges.content)
        meta.read_rules = partial(key_rules, merges)
    if split is not None:
        meta.pipeline, meta.read_rules = None, partial(stated_by_user, meta.read_rules, split)
