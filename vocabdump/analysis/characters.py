"""`search --characters`: which characters have a token, in which vocabulary?"""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, product
from typing import Any, Literal, NamedTuple

from vocabdump.analysis.sequence import check_text
from vocabdump.arguments import listed, option, strings, wrong_type
from vocabdump.corpus.files import Texts
from vocabdump.corpus.folders import Corpus
from vocabdump.corpus.texts import check_encoding, is_open_file, name_of
from vocabdump.errors import NoEncoderError, VocabdumpError
from vocabdump.notes import first_few
from vocabdump.reporter import batches
from vocabdump.text.display import printable, quote
from vocabdump.text.scripts import EMOJI, assigned, characters_of_class, script_class
from vocabdump.tokenizer.rules.build import rules_of
from vocabdump.tokenizer.rules.comparison import for_comparison
from vocabdump.tokenizer.run import encode_once
from vocabdump.vocab import Record, Records, Vocab
from vocabdump.vocab.records import column

Status = Literal["token", "pieces", "changed", "unknown"]
STANDARDS = ("gb2312", "gbk", "big5", "shift_jis", "euc_kr")  # each by the name of its codec
_CHOICES = f"a Unicode script such as Han, emoji, a standard ({', '.join(STANDARDS)}), or a file"


class CharacterStatus(Record):
    """What one vocabulary does with one character.

    >>> row = vocabdump.compare_characters(vocab, ["饕"])[0]
    >>> row.code_point, row.status, row.ids
    ('U+9955', 'pieces', [233, 165, 149])
    """

    character: str = column("text", look="quoted")
    code_point: str = column("name")
    name: str | None = column("name")  # None: it has none in Python's version of Unicode
    source: str = column("text", value=lambda row: printable(row.source))
    status: Status | None = column("name")  # None: it has no token, and the source cannot encode
    ids: list[int] = column("ints")


class Coverage(NamedTuple):
    """One vocabulary's status and ids for each character of a set."""

    source: str
    statuses: list[Status | None]
    ids: list[list[int]]
    notes: list[str]


def compare_characters(
    vocabs: Vocab | Iterable[Vocab],
    characters: Any,
    *,
    field: str | Sequence[str] = (),
    encoding: str | None = None,
) -> Records[CharacterStatus]:
    """Show which characters have a token in each vocabulary, and what becomes of the others.

    `characters` is a script, "emoji", a standard such as "gb2312", a text file or one character,
    or a list of those. `field` and `encoding` say how files are read.

    >>> rows = vocabdump.compare_characters(vocab, "gb2312")
    >>> sum(row.status == "token" for row in rows), len(rows)
    (25, 7445)
    """
    given = for_comparison(vocabs)
    wanted, notes = character_set(characters, field, encoding)
    return as_records(wanted, [coverage(vocab, wanted) for vocab in given], notes)


def character_set(
    sets: Any, field: str | Sequence[str], encoding: str | None
) -> tuple[str, list[str]]:
    """Return the characters of some sets, each once and in order, and notes on reading them."""
    check_encoding(encoding)
    fields = strings("field", field, "a field's name, or a list of them")
    if isinstance(sets, str) or is_open_file(sets) or not isinstance(sets, Iterable):
        sets = [sets]
    corpus = Corpus(fields, encoding, as_words=True)
    found: list[str] = []
    for each in sets:
        if isinstance(each, str) and not _is_a_file(each):
            found += _named(each)
        else:
            found += _in_file(each, corpus)
    if not found:
        raise VocabdumpError("no characters were given", f"give {_CHOICES}")
    return "".join(dict.fromkeys(sorted(found))), corpus.notes


def _is_a_file(name: str) -> bool:
    """Tell a path from the name of a set. A file that has such a name is refused."""
    if not os.path.exists(name):
        return False
    try:
        _named(name)
    except VocabdumpError:
        return True
    if os.path.isfile(name):
        raise VocabdumpError(
            "this is both a file and a set of characters",
            f'write ".{os.sep}{name}" for the file, or "{name}," for the set',
            subject=name,
        )
    return False


def _named(names: str) -> Iterable[str]:
    """List the characters of sets that are given by their names, or one character itself."""
    names = names.removesuffix(",") or names
    if len(names) == 1:
        check_text(names)
        return names
    found = []
    for name in listed("characters", names):
        codec = name.lower().replace("-", "_")
        if codec in STANDARDS:
            found.append(_of_codec(codec))
            continue
        if codec == "emoji":  # half of the property is code points that are kept for later ones
            found.append(assigned(characters_of_class(EMOJI)))
            continue
        try:
            found.append(characters_of_class(script_class([name])))
        except VocabdumpError as error:
            nearest = f" ({error.advice})" if re.fullmatch("[A-Za-z_ -]+", name) else ""
            raise VocabdumpError(
                f"{quote(names, 200)} is neither a set of characters nor a file",
                f"give {_CHOICES}{nearest}; for these very characters, send them to standard "
                f"input with {option('characters', '-')}, or in Python give them as a list",
            ) from None
    return "".join(found)


def _of_codec(codec: str) -> str:
    """List what a codec stores in one or two bytes, outside ASCII.

    To try which characters it can encode would not do, since euc_kr composes any Hangul syllable.
    """
    first = range(0x80, 0x100)
    found: list[str] = []
    for code in chain(product(first), product(first, range(0x100))):
        with suppress(UnicodeDecodeError):
            found += bytes(code).decode(codec)
    return "".join(character for character in found if not character.isascii())


def _in_file(file: Any, corpus: Corpus) -> Iterable[str]:
    if isinstance(file, str | os.PathLike):
        name = os.fspath(file)
        parts = corpus.path(name)
    elif is_open_file(file):
        name = name_of(file)
        parts = corpus.open_file(file)
    else:
        raise wrong_type("characters", file, _CHOICES)
    found: set[str] = set()
    for part in parts:
        blocks: Any = part.texts if isinstance(part, Texts) else part
        for block in blocks:
            found.update(block)
    visible = [character for character in found if not character.isspace()]
    if not visible:
        raise VocabdumpError(
            "it has no characters other than white space", "check it", subject=name
        )
    return visible


def coverage(vocab: Vocab, characters: str) -> Coverage:
    """Look each character up, and encode it to see what becomes of it."""
    own = vocab.character_ids
    try:
        encoded = []
        for part in batches(len(characters), "encoding", size=4096):
            encoded += encode_once(vocab, list(characters[part]))
    except NoEncoderError as error:
        note = f"what becomes of the characters without a token is not known: {error}"
        statuses: list[Status | None] = ["token" if each in own else None for each in characters]
        ids = [[own[each]] if each in own else [] for each in characters]
        return Coverage(vocab.name, statuses, ids, [note])
    result = Coverage(vocab.name, [], [], list(rules_of(vocab).notes))
    bytes_of = dict(zip(vocab.table.ids, vocab.table.data, strict=True))
    unknown = rules_of(vocab).unknown
    never_produced = []
    for character, found in zip(characters, encoded, strict=True):
        if len(found) > 1 and bytes_of[found[0]] == b" ":  # the tokenizer has put it there
            del found[0]
        status = "unknown" if unknown in found else _status(vocab, character, found, bytes_of)
        if status != "token" and character in own:
            if status != "pieces":
                never_produced.append(character)
            status = "token"
            found = [own[character]]
        result.statuses.append(status)
        result.ids.append(found)
    if never_produced:
        result.notes.append(
            f"{vocab.name} has tokens for {first_few(never_produced, 3, quote)}, but changes these "
            "characters before it looks for a token"
        )
    return result


def _status(vocab: Vocab, character: str, ids: list[int], bytes_of: dict[int, bytes]) -> Status:
    spelled = b"".join(map(bytes_of.__getitem__, ids))
    if character.encode() not in (spelled, spelled.strip(b" ")):
        return "changed"
    return "token" if len(ids) == 1 and vocab[ids[0]].kind != "byte" else "pieces"


def as_records(
    characters: str, coverages: Sequence[Coverage], notes: list[str]
) -> Records[CharacterStatus]:
    """Make a row for each character and vocabulary. The rows of one character follow each other."""
    rows = []
    for place, character in enumerate(characters):
        described = character, f"U+{ord(character):04X}", unicodedata.name(character, None)
        for each in coverages:
            rows.append(
                CharacterStatus(*described, each.source, each.statuses[place], each.ids[place])
            )
    notes = [*notes, *(note for each in coverages for note in each.notes)]
    return Records(rows, "", CharacterStatus, dict.fromkeys(notes))
