"""Prepared statements, through Python's ADBC driver."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest
from adbc_calls import refused, rows


@pytest.fixture
def people(cursor):
    cursor.execute("CREATE TEMP TABLE people AS FROM (VALUES (1, 'ann'), (2, 'bo'), (3, NULL)) t(id, name)")


@pytest.mark.parametrize(
    ("statement", "types"),
    [
        ("FROM people", []),
        ("FROM people WHERE id = ? AND name = ?", [pa.int32(), pa.string()]),
        ("FROM people WHERE name = $2 AND id > $1", [pa.int32(), pa.string()]),
        ("INSERT INTO people (name, id) VALUES (?, ?)", [pa.string(), pa.int32()]),
        ("CACHE TABLE few AS FROM people WHERE id < ?", [pa.int32()]),
    ],
)
def test_parameters_have_types(cursor, people, statement, types):
    assert cursor.adbc_prepare(statement).types == types


def test_a_filter_takes_values_null_and_several_rows(cursor, people):
    by_id, by_name = "SELECT id FROM people WHERE id = ?", "SELECT id FROM people WHERE name = ?"
    for query, values, expected in [
        (by_id, pa.array([2]), [2]),
        (by_id, pa.array([None]), []),
        (by_id, pa.array([3, 9, None, 1]), [3, 1]),
        (by_name, pa.array(["bo", None, "ann"]).dictionary_encode(), [2, 1]),
        (by_name, pa.array(["ann"], pa.large_string()), [1]),
        ("SELECT id FROM people WHERE name IS NOT DISTINCT FROM ?", pa.array([None], pa.string()), [3]),
        ("SELECT id FROM people ORDER BY id LIMIT ?", pa.array([2]), [1, 2]),
    ]:
        cursor.execute(query, pa.record_batch([values], ["0"]))
        assert [found for (found,) in cursor.fetchall()] == expected, (query, values)


def test_named_parameters(connection, people):
    query = "SELECT name FROM people WHERE id BETWEEN $low AND $high ORDER BY id"
    assert rows(connection, query, pa.record_batch({"high": [2], "low": [1]})) == [("ann",), ("bo",)]


def test_values_come_back_as_they_were_bound(cursor):
    for value in [
        *["", "NULL", "'); DROP TABLE people; --", "? $1 \\' \"", "a\0b", "żółw\n"],
        *[True, -(2**63), 0.1 + 0.2, 5e-324, float("-inf"), Decimal("-12345678901234567890.123456789")],
        *[b"\0\xff'\\x", dt.date(1, 1, 1), dt.time(1, 2, 3, 4)],
        dt.datetime(2024, 3, 31, 2, 30, 0, 1, dt.timezone(dt.timedelta(hours=8))),
        ["a, b", "NULL", None, "", " '] \\"],
        {"it's": "}", "n": [1, None]},
    ]:
        assert cursor.execute("SELECT ?", [value]).fetchall() == [(value,)]


@pytest.mark.parametrize("kind", ["TABLE", "TEMP TABLE"])
@pytest.mark.parametrize("values", ["(?, ?)", "(? + 0, ?)"])
def test_executemany_inserts(connection, cursor, kind, values):
    cursor.execute(f"CREATE {kind} t (id INT, name VARCHAR)")
    inserted = [(1, "o'hara"), (2, None), (3, "")]
    cursor.executemany(f"INSERT INTO t VALUES {values}", inserted)
    assert cursor.rowcount == 3
    assert rows(connection, "FROM t ORDER BY id") == inserted


def test_executemany_deletes(connection, cursor):
    cursor.execute("CREATE TABLE t AS FROM range(4) r(id)")
    cursor.executemany("DELETE FROM t WHERE id = ?", [(1,), (9,), (3,)])
    assert cursor.rowcount == 2
    assert rows(connection, "FROM t ORDER BY id") == [(0,), (2,)]


def test_a_cached_query_takes_parameters(connection, people):
    rows(connection, "CACHE TABLE few AS SELECT id FROM people WHERE id < ?", [2])
    assert rows(connection, "FROM few") == [(1,)]


@pytest.mark.parametrize("parameters", [None, [1], [1, 2, 3]])
def test_the_wrong_number_of_parameters_is_refused(connection, parameters):
    with refused("(INVALID_PLAN|QUERY_FAILED)"):
        rows(connection, "SELECT ?::INT + ?::INT", parameters)
