"""`load`: read a vocabulary, and give it the user's split rules if there are any."""

import os

from vocabdump.arguments import check_choice, check_flags, check_type, option
from vocabdump.errors import VocabdumpError
from vocabdump.readers.load import read_source
from vocabdump.text.spelling import SPELLINGS, SpellingName
from vocabdump.vocab import Vocab


def load(
    source: str | os.PathLike[str] | object,
    *,
    revision: str | None = None,
    sidecars: bool = True,
    spelling: SpellingName | None = None,
    split: str | None = None,
) -> Vocab:
    """Read a vocabulary from a file, a model folder, a Hub id or URL, or a Python object.

    That is a live tokenizer, a list of tokens, or a dict from id to token or from token to id.
    `revision` is a Hub branch, tag or commit. `sidecars=False` reads the vocabulary file alone.
    `spelling` overrides detection. `split` gives the split rules of a file that does not state
    them, by a name or as a regex.

    >>> vocabdump.load("samples/tiny")
    <Vocab 'samples/tiny': 465 tokens, byte-level>
    """
    check_type("revision", revision, str | None, "a branch, tag or commit, as a string")
    if revision is not None and not revision.isprintable():
        raise VocabdumpError(
            f"{option('revision')} cannot be {revision!r}", "give a branch, tag or commit"
        )
    check_flags(sidecars=sidecars)
    if spelling is not None:
        check_choice("spelling", spelling, SPELLINGS)
    if split is None:
        return read_source(source, revision, sidecars, spelling)
    from vocabdump.tokenizer.rules.build import check_split, with_user_split

    check_split(split)
    return with_user_split(read_source(source, revision, sidecars, spelling), split)
