"""Pieces with a type each, as SentencePiece and GGUF store them."""

from collections.abc import Sequence

from vocabdump.readers.checks import in_id_order
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.spelling import BYTE_PIECE, Spelling
from vocabdump.vocab.facts import AddedToken, Origin
from vocabdump.vocab.table import Table

UNDEFINED, NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(7)


def piece_keys(file: File, pieces: Sequence[bytes]) -> list[str]:
    try:
        return list(map(bytes.decode, pieces))
    except UnicodeDecodeError as error:
        raise file.damaged(f"token {pieces.index(error.object)} is not valid UTF-8") from None


def typed_table(
    file: File, keys: list[str], types: Sequence[int], spelling: Spelling
) -> tuple[Table, list[AddedToken]]:
    """Make the table of typed pieces, and list those that count as added tokens."""
    ids, keys = in_id_order(file, list(range(len(keys))), keys)
    table = Table.ordinary(ids, keys, spelling.all_to_bytes(keys))
    listings = []
    for id, piece_type in enumerate(types):
        if piece_type in (NORMAL, UNDEFINED):
            continue
        key = keys[id]
        if piece_type == BYTE:
            match = BYTE_PIECE.fullmatch(key)
            if not match:
                raise file.damaged(f"token {id} is typed as a byte but reads {quote(key)}")
            table.data[id] = bytes.fromhex(match[1])
            table.kinds[id] = "byte"
        elif piece_type == UNUSED:
            table.kinds[id] = "unused"
        elif piece_type in (UNKNOWN, CONTROL, USER_DEFINED):
            special = piece_type != USER_DEFINED
            listings.append(AddedToken(id, key, special, Origin.PIECE_TYPE, file.name))
            if special or spelling.name != "metaspace":
                table.data[id] = key.encode()
        else:
            raise file.damaged(f"token {id} has type {piece_type}, and the types are 0 to 6")
    return table, listings
