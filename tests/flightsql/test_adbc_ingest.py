"""Bulk ingest, through Python's ADBC driver."""

import pyarrow as pa
import pytest
from adbc_calls import refused, rows
from adbc_driver_manager import Error

OLD, NEW = pa.table({"n": [1]}), pa.table({"n": [2, 3]})

both_kinds = pytest.mark.parametrize("temporary", [False, True], ids=["warehouse", "temporary"])


@both_kinds
@pytest.mark.parametrize(
    ("mode", "if_missing", "if_there"),
    [
        ("create", [2, 3], "ALREADY_EXISTS"),
        ("append", "TABLE_OR_VIEW_NOT_FOUND", [1, 2, 3]),
        ("create_append", [2, 3], [1, 2, 3]),
        ("replace", [2, 3], [2, 3]),
    ],
)
def test_modes(connection, cursor, temporary, mode, if_missing, if_there):
    cursor.adbc_ingest("there", OLD, temporary=temporary)
    for table, expected in [("missing", if_missing), ("there", if_there)]:
        if isinstance(expected, str):
            with refused(expected):
                cursor.adbc_ingest(table, NEW, mode, temporary=temporary)
        else:
            assert cursor.adbc_ingest(table, NEW, mode, temporary=temporary) == 2
            assert rows(connection, f"FROM {table} ORDER BY n") == [(n,) for n in expected]


@both_kinds
def test_append_matches_columns_by_name_and_replace_changes_them(connection, cursor, temporary):
    cursor.adbc_ingest("t", pa.table({"a": [1], "b": [2]}), temporary=temporary)
    cursor.adbc_ingest("t", pa.table({"b": [4], "a": [3]}), "append", temporary=temporary)
    with pytest.raises(Error, match="other"):
        cursor.adbc_ingest("t", pa.table({"a": [5], "other": [6]}), "append", temporary=temporary)
    assert rows(connection, "FROM t ORDER BY a") == [(1, 2), (3, 4)]
    cursor.adbc_ingest("t", pa.table({"text": ["x"]}), "replace", temporary=temporary)
    assert rows(connection, "SELECT text, * FROM t") == [("x", "x")]


@both_kinds
def test_a_stream_that_breaks_stores_nothing(connection, cursor, temporary):
    def batches():
        yield from NEW.to_batches()
        raise OSError("the source broke")

    cursor.adbc_ingest("t", OLD, temporary=temporary)
    stream = pa.RecordBatchReader.from_batches(NEW.schema, batches())
    with pytest.raises(Error, match="the source broke"):
        cursor.adbc_ingest("t", stream, "replace", temporary=temporary)
    assert rows(connection, "FROM t") == [(1,)]


@both_kinds
def test_no_rows_make_an_empty_table(connection, cursor, temporary):
    assert cursor.adbc_ingest("t", pa.record_batch([[]], NEW.schema), temporary=temporary) == 0
    assert rows(connection, "SELECT count(n) FROM t") == [(0,)]


@both_kinds
def test_nested_and_encoded_columns_join_with_themselves(connection, cursor, temporary):
    table = pa.table(
        {
            "key": pa.array(["a", "b"]).dictionary_encode(),
            "first": pa.array([[1], []], pa.large_list(pa.int64())),
            "second": [{"x": 1.5}, None],
        }
    )
    cursor.adbc_ingest("t", table, temporary=temporary)
    joined = "SELECT l.key, r.second FROM t l JOIN t r ON l.key <> r.key ORDER BY 1"
    assert rows(connection, joined) == [("a", None), ("b", {"x": 1.5})]


def test_a_table_goes_where_it_is_told(connect, connection, cursor):
    catalog = connection.adbc_current_catalog
    cursor.execute("CREATE SCHEMA sales")
    cursor.adbc_ingest("t", OLD, db_schema_name="sales")
    with connect().cursor() as other:
        other.adbc_ingest("t", NEW, "append", catalog_name=catalog, db_schema_name="sales")
    assert rows(connection, "SELECT sum(n) FROM sales.t") == [(6,)]


def test_a_temporary_name_stays_a_name(connection, cursor):
    cursor.adbc_ingest('a b"; --', OLD, temporary=True)
    assert rows(connection, 'FROM "a b""; --"') == [(1,)]
