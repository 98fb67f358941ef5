"""Our own dumps: a list of records as JSON, JSON Lines, CSV, TSV or Parquet."""

import re
from typing import Any

import msgspec

from vocabdump.arguments import option
from vocabdump.readers.checks import check_count, check_id
from vocabdump.readers.draft import Draft
from vocabdump.readers.formats.dump_columns import Columns, columns_of, is_records
from vocabdump.readers.rules.fixed import NoRules
from vocabdump.sources.file import File
from vocabdump.text.display import quote
from vocabdump.text.spelling import Spelling, all_to_keys
from vocabdump.vocab.facts import AddedToken, FileFacts, Origin
from vocabdump.vocab.table import Kind, Table

_TABLE = re.compile(r"id  +(token|display|text)\b")
_SPELLINGS = [
    Spelling("literal"),
    Spelling("byte-level"),
    Spelling("byte-level", suffix="</w>"),
    Spelling("metaspace"),
    Spelling("wordpiece", prefix="##"),
    Spelling("literal", suffix="</w>"),
    Spelling("literal", joiner="@@"),
    Spelling("literal", whole_words=True),
]


def is_table(file: File) -> bool:
    return bool(_TABLE.match(file.first_text))


def matches(file: File) -> bool:
    return is_records(file) or is_table(file)


def read(file: File, spelling_override: str | None) -> Draft:
    if is_table(file):
        raise file.error(
            "this is a table for people, which is not read back",
            "dump again as JSON, CSV or Parquet",
        )
    if spelling_override:
        raise file.error(
            "a dump states its bytes, so it has no spelling to choose",
            f"leave out {option('spelling')}",
        )
    table = _in_id_order(file, _table(file, columns_of(file)))
    listings = [
        AddedToken(id, key, special, Origin.TOKENIZER_CONFIG, file.name)
        for id, key, added, special in zip(
            table.ids, table.keys, table.added, table.special, strict=True
        )
        if added
    ]
    facts = FileFacts(path=file.path, listings=listings)
    return Draft("dump", _spelling(table), table, facts, NoRules("a dump"))


def _table(file: File, columns: Columns) -> Table:
    """Check the type of each column, and fill in those that are missing."""
    size = len(columns["id"])
    check_count(file, size)
    lacking = [name for name in ("token", "added", "special", "kind") if name not in columns]
    if lacking:
        file.warnings.append(
            f"{file.name} lacks the columns {', '.join(lacking)}; without them, keys are spelled "
            "byte-level and tokens are shown as ordinary, with no flags"
        )

    def column(name: str, kind: Any, default: object = None) -> Any:
        try:
            return msgspec.convert(columns.get(name, [default] * size), list[kind])
        except msgspec.ValidationError as error:
            place = int(re.findall(r"\[(\d+)\]`$", str(error))[0])  # msgspec gives it only as text
            value = repr(columns[name][place])[:40]
            raise file.error(
                f"record {place + 1:,} has {value} as its {name}", "correct it, or dump again"
            ) from None

    data = column("bytes", bytes)
    return Table(
        keys=column("token", str) if "token" in columns else all_to_keys(data),
        data=data,
        added=column("added", bool, False),
        special=column("special", bool | None, False),
        ids=column("id", int),
        kinds=column("kind", Kind, "normal"),
        scores=column("score", float | None),
    )


def _in_id_order(file: File, table: Table) -> Table:
    """Sort the records by id. The lists of `search`, `decode` and `encode` may repeat a token."""
    rows: dict[int, int] = {}
    for row, (id, kind) in enumerate(zip(table.ids, table.kinds, strict=True)):
        if kind not in ("label", "padding"):
            first = rows.setdefault(check_id(file, id, table.keys[row]), row)
            if first != row and table.take([first]) != table.take([row]):
                raise file.error(
                    f"id {id} has two different records, for {quote(table.keys[row])}",
                    "keep one of them",
                )
    if not rows:
        raise file.error("this dump contains no tokens", "dump again, with fewer filters")
    return table.take([rows[id] for id in sorted(rows)])


def _spelling(table: Table) -> Spelling:
    """Find the spelling by which most keys give their bytes."""
    sample = table.take(slice(None, None, table.size // 1000 + 1))

    def fitting(spelling: Spelling) -> int:
        return sum(
            spelling.to_bytes(key) == data
            for key, data in zip(sample.keys, sample.data, strict=True)
        )

    return max(_SPELLINGS, key=fitting)._replace(byte_fallback="byte" in table.kinds)
