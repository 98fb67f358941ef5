"""The flat `{text: id}` object that hand-written scripts produce."""

from vocabdump.arguments import option
from vocabdump.text.utf8 import text_or_none
from vocabdump.vocab.frame import Frame
from vocabdump.writers.json import write_document
from vocabdump.writers.output import Sink


def write_map(frame: Frame, out: Sink) -> str | None:
    table = frame.table(slice(None))
    best = table.preferred_rows(
        repr(data) if (text := text_or_none(data)) is None else text for data in table.data
    )
    write_document({key: table.ids[row] for key, row in best.items()}, out)
    if lost := table.size - len(best):
        keeps = option("format", "json")
        return (
            f"left out {lost:,} of the ids, because another id has the same text; {keeps} keeps "
            "them all"
        )
    return None
