"""From a SOURCE to a Vocab."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from vocabdump.arguments import checked_path, option
from vocabdump.errors import VocabdumpError
from vocabdump.readers.detect import read_file
from vocabdump.readers.file_vocab import FileVocab
from vocabdump.readers.folder import find_vocabulary, vocab_of_class
from vocabdump.readers.merge import merge
from vocabdump.readers.sidecars import respelling
from vocabdump.readers.sidecars.numbering import (
    check_numbering,
    model_behind_list,
    model_numbering,
    renumbered,
    with_rules_of_pieces,
)
from vocabdump.readers.sidecars.precedence import (
    Sidecars,
    choose_sidecars,
    with_renamed_placeholders,
)
from vocabdump.sources import inputs
from vocabdump.sources.file import File
from vocabdump.sources.names import Address, is_sidecar, merges_name
from vocabdump.sources.resolve import resolve
from vocabdump.vocab import Table, Token, Vocab, table_of
from vocabdump.vocab.facts import AddedToken, ModelFacts
from vocabdump.vocab.file_rules import Keys

_STANDING_ALONE = ("gguf", "dump", "map")  # formats that have no sidecars


class _Found(NamedTuple):
    name: str
    file: File  # the vocabulary, with the other files of its folder in `beside`
    address: Address | None
    vocab: FileVocab | None = None  # of a vocabulary that is in no file
    is_object: bool = False


def read_source(
    source: object, revision: str | None, sidecars: bool, spelling: str | None
) -> Vocab:
    """Find the files of a SOURCE, read its vocabulary file, and merge its sidecars in."""
    if not isinstance(source, str | os.PathLike):
        return _read_object(source, revision, sidecars, spelling)
    found = _find_files(source, revision, sidecars)
    try:
        return _read(found, sidecars, spelling)
    except MemoryError:
        raise found.file.error(
            "there is not enough memory to read it", "free some, or use a larger machine"
        ) from None
    except OSError as error:
        raise VocabdumpError(
            f"reading failed ({error.strerror})", "check the disk and try again", subject=found.name
        ) from None


def _find_files(source: str | os.PathLike[str], revision: str | None, sidecars: bool) -> _Found:
    name = checked_path(source)
    resolved = resolve(
        name, revision=revision, sidecars=sidecars, may_be_id=isinstance(source, str)
    )
    file = resolved.vocabulary or File(find_vocabulary(resolved.folder, name))
    vocab = vocab_of_class(file)
    file.warnings += resolved.warnings
    file.beside = {
        other: File(path) for other, path in resolved.folder.items() if other != file.name or vocab
    }
    return _Found(name, file, resolved.address, vocab)


def _read_object(
    source: object, revision: str | None, sidecars: bool, spelling: str | None
) -> Vocab:
    from vocabdump.readers.live import as_the_object, read_object

    file, vocab = read_object(source, spelling)
    name = str(getattr(source, "name_or_path", None) or file.path)
    if revision:
        file.warnings.append(f"{option('revision')} is ignored, because {name} is not on the Hub")
    if os.path.isdir(name):
        inputs.remember_folder(name)
    whole = _read(_Found(name, file, None, vocab, is_object=True), sidecars, spelling)
    return as_the_object(source, whole, is_spelling_given=spelling is not None)


def _read(found: _Found, sidecars: bool, spelling: str | None) -> Vocab:
    file = found.file
    merges = file.beside.get(merges_name(file.name) or "")
    file.beside = {
        name: other
        for name, other in file.beside.items()
        if sidecars and is_sidecar(name, file.name)
    }
    file.stated_spelling = respelling.stated_spelling(file.beside) if file.beside else ""
    vocab = found.vocab or read_file(file, spelling)
    # Pieces and plain keys may be refused because a config is missing.
    may_need_a_config = (
        vocab.format in ("sentencepiece", "vocab.txt") or vocab.spelling.name == "literal"
    )
    if vocab.format in _STANDING_ALONE or not (file.beside or may_need_a_config):
        facts = merge(vocab, file, Sidecars(), found.address)
    elif (
        vocab.format == "vocab.txt"
        and not spelling
        and (model := model_behind_list(vocab.table, file))
    ):
        model.beside = {name: other for name, other in file.beside.items() if other is not model}
        model.notes.append(
            f"{model.name} was read in place of {file.name}, which has the same tokens but not the "
            "model's ids"
        )
        return _read(found._replace(file=model), sidecars, spelling)
    else:
        vocab, facts = _with_sidecars(vocab, found, sidecars, spelling)
    facts = replace(facts, reads_sidecars=sidecars and vocab.format not in _STANDING_ALONE)
    file_rules = vocab.pipeline or vocab.file_rules
    if file_rules is None:
        file_rules = Keys(_in_memory(merges), is_mapping=vocab.format == "vocab.json")
    table = _with_added_tokens(vocab, facts.added.values())
    return Vocab(found.name, vocab.format, vocab.spelling, table, facts, file_rules)


def _with_sidecars(
    vocab: FileVocab, found: _Found, sidecars: bool, spelling: str | None
) -> tuple[FileVocab, ModelFacts]:
    """Apply what the files beside a vocabulary say about its ids, its spelling and its rules."""
    file = found.file
    vocab = with_renamed_placeholders(vocab, file.beside)
    chosen = choose_sidecars(vocab, file.beside)
    if vocab.format == "sentencepiece" and sidecars:
        if numbering := model_numbering(vocab, file, chosen):
            vocab = renumbered(vocab, numbering)
            chosen = choose_sidecars(vocab, file.beside)
            file.notes.append(
                f"the ids are those of {numbering.basis}, and not the piece numbers of {file.name}"
            )
        check_numbering(file, chosen)
    elif vocab.format == "vocab.json":
        vocab = with_rules_of_pieces(vocab, file, chosen.config)
    facts = merge(vocab, file, chosen, found.address)
    if found.is_object:  # it lists all its added tokens, so a role makes no more of them
        for id in (facts.added.keys() - facts.listed_ids()).intersection(vocab.table.ids):
            del facts.added[id]
    vocab, facts = respelling.with_ordinary_delimiter(vocab, facts)
    if spelling:
        return vocab, facts
    if vocab.format == "vocab.txt":
        respelling.refuse_own_decoding(vocab, facts, file)
    vocab = respelling.with_word_delimiter(respelling.with_class_spelling(vocab, facts), facts)
    if sidecars:
        respelling.refuse_unstated_delimiter(vocab, facts, file)
    return vocab, facts


def _with_added_tokens(vocab: FileVocab, added: Iterable[AddedToken]) -> Table:
    """Flag the added tokens that the table has, and append the others."""
    table = vocab.table
    # In these spellings a key gets a space because it lacks a mark, and an added token must not.
    # In the others, an entry of the model keeps its bytes.
    spelling = vocab.spelling
    loses_its_space = spelling.name == "wordpiece" or spelling.whole_words or spelling.joiner
    beyond = []
    for token in added:
        row = table.row_of(token.id)
        if row is None:
            data = token.content.encode()
            beyond.append(Token(token.id, token.content, data, added=True, special=token.special))
        elif not table.added[row]:  # a dump has flagged its tokens already
            table.added[row] = True
            table.special[row] = token.special
            if table.kinds[row] == "unused":
                table.kinds[row] = "normal"
            if loses_its_space:
                table.data[row] = token.content.encode()
    stays_in_order = not beyond or beyond[0].id > table.ids[-1]
    table.extend(table_of(beyond))
    return table if stays_in_order else table.by_id()


def _in_memory(file: File | None) -> File | None:
    """Read a file now, so that the Vocab does not depend on it later."""
    if file is None:
        return None
    try:
        return File(file.path, file.content)
    except VocabdumpError:  # whatever needs it will try again, and say what is wrong
        return file
