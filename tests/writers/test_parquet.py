import duckdb
import pandas
import pyarrow.parquet

import vocabdump
from tests.support import AWKWARD, SAMPLE, of_bytes


def test_types_nulls_and_metadata(tmp_path):
    vocab, path = of_bytes(tmp_path, AWKWARD * 70), tmp_path / "out.parquet"
    vocabdump.dump(vocab, path)
    records = [token.to_dict() | {"bytes": token.bytes} for token in vocab]
    table = pyarrow.parquet.read_table(path)
    assert table.to_pylist() == records
    assert list(map(str, table.schema.types)) == [
        "int64",
        *["string"] * 5,
        "bool",
        "bool",
        "string",
        "binary",
    ]
    assert table.schema.metadata[b"vocabdump.format_version"] == b"1"
    assert pyarrow.parquet.read_metadata(path).row_group(0).column(1).compression == "ZSTD"
    assert duckdb.read_parquet(str(path)).fetchall() == [
        tuple(record.values()) for record in records
    ]
    assert (b"vocabdump.source", vocab.name.encode()) in duckdb.sql(
        f"select key, value from parquet_kv_metadata('{path}')"
    ).fetchall()
    assert list(pandas.read_parquet(path).bytes) == AWKWARD * 70


def test_no_rows_and_columns_of_lists(tmp_path, cli):
    path = tmp_path / "out.parquet"
    cli("dump", SAMPLE, "--ids", "9999", "--columns", "score,id", "-o", path)
    assert pyarrow.parquet.read_table(path).to_pydict() == {"score": [], "id": []}
    cli("audit", SAMPLE, "--list", "unreachable", "-o", path)
    assert pyarrow.parquet.read_table(path)["encodes_to"].to_pylist() == [[49, 48], [195, 169]]
