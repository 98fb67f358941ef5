"""From a SOURCE to a Vocab."""

import os

from vocabdump.arguments import check_choice, check_flags, check_type, option
from vocabdump.errors import VocabdumpError
from vocabdump.readers.assemble import assemble
from vocabdump.readers.detect import find_by_content, read_file
from vocabdump.readers.sidecars import read_sidecars
from vocabdump.sources.file import File
from vocabdump.sources.resolve import resolve
from vocabdump.text.spelling import SPELLINGS, SpellingName
from vocabdump.vocab import Vocab


def load(
    source: str | os.PathLike[str] | object,
    *,
    revision: str | None = None,
    sidecars: bool = True,
    spelling: SpellingName | None = None,
) -> Vocab:
    """Read a vocabulary from a file, a model folder, a Hub id, or a live tokenizer object.

    `revision` is a Hub branch, tag or commit. `sidecars=False` reads the vocabulary file alone.
    `spelling` overrides detection.

    >>> vocabdump.load("samples/tiny")
    <Vocab 'samples/tiny': 465 tokens, byte-level>
    """
    check_type("revision", revision, str | None, "a branch, tag or commit, as a string")
    check_flags(sidecars=sidecars)
    if spelling is not None:
        check_choice("spelling", spelling, SPELLINGS)
    if isinstance(source, str | os.PathLike):
        name = os.fsdecode(source)
        found = resolve(name, revision=revision, sidecars=sidecars, may_be_id=isinstance(source, str))
        file = File(found.vocabulary or find_by_content(found.folder, name))
        file.warnings += found.warnings
        beside = {other: File(path) for other, path in found.folder.items() if other != file.name}
    else:
        from vocabdump.sources.live import files_of

        file, beside = files_of(source)
        name = getattr(source, "name_or_path", None) or file.path
        file.warnings += [f"{option('revision')} is ignored, because {name} is not on the Hub"] if revision else []
    try:
        draft = read_file(file, spelling)
        draft.meta.files.append(file.path)
        draft.meta.warnings += file.warnings
        if sidecars and draft.format != "gguf":
            read_sidecars(draft, beside)
        return assemble(name, draft)
    except MemoryError:
        raise file.error("there is not enough memory to read it; free some, or use a larger machine") from None
    except OSError as error:
        raise VocabdumpError(f"{name}: reading failed ({error.strerror}); check the disk and try again") from None
