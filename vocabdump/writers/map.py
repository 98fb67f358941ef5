"""The flat `{text: id}` object that hand-written scripts produce."""

from vocabdump.arguments import option
from vocabdump.text.utf8 import UNDECODABLE_BYTE, loose_texts
from vocabdump.vocab.frame import Frame
from vocabdump.writers.json import write_document
from vocabdump.writers.output import Sink


def write_map(frame: Frame, out: Sink) -> str | None:
    """Write a map, and return a note if it lacks some ids."""
    table = frame.table(slice(None))
    texts = _texts(table.data)
    ids = dict(zip(texts, table.ids, strict=True))
    lost = table.size - len(ids)
    if lost:
        ids = {text: table.ids[row] for text, row in table.preferred_rows(texts).items()}
    write_document(ids, out)
    if not lost:
        return None
    return (
        f"left out {lost:,} of the ids, because another id has the same text; "
        f"{option('format', 'json')} keeps them all"
    )


def _texts(data: list[bytes]) -> list[str]:
    """Decode each token. One that is not valid UTF-8 is written as a Python bytes literal."""
    texts = loose_texts(data)
    for row, text in enumerate(texts):
        if not text.isprintable() and UNDECODABLE_BYTE.search(text):
            texts[row] = repr(data[row])
    return texts
