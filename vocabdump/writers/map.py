"""The flat `{text: id}` object that hand-written scripts produce."""

from vocabdump.arguments import option
from vocabdump.reporter import batches
from vocabdump.text.utf8 import text_or_none
from vocabdump.vocab.columns import Frame
from vocabdump.writers.json import write_document
from vocabdump.writers.output import Sink


def write_map(frame: Frame, out: Sink) -> str | None:
    """Write a map, and return a note if it lacks some ids."""
    table = frame.table(slice(frame.size))
    texts = _texts(table.data)
    ids = table.preferred(texts, table.ids)
    lost = table.size - len(ids)
    write_document(ids, out)
    if not lost:
        return None
    return (
        f"left out {lost:,} of the ids, because another id has the same text; "
        f"{option('format', 'json')} keeps them all"
    )


def _texts(data: list[bytes]) -> list[str]:
    """Decode each token. One that is not valid UTF-8 is written as a Python bytes literal."""
    texts: list[str] = []
    for part in batches(len(data), "writing"):
        batch = data[part]
        try:
            texts += list(map(bytes.decode, batch))
        except UnicodeDecodeError:
            texts += [
                repr(each) if (text := text_or_none(each)) is None else text for each in batch
            ]
    return texts
