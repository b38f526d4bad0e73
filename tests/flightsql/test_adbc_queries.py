"""Statements and their results, through Python's ADBC driver."""

import re
import threading
import time

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from adbc_calls import refused, rows
from adbc_driver_flightsql import dbapi
from adbc_driver_manager import Error

from harness import TIMEOUT, statement_script


def as_in_scripts(rows=(), changed=-1, error=None):
    if error:
        return re.search(r"\[([A-Z]+(?:_[A-Z]+)+)\]", error)[1]
    return f"changed {changed}" if changed > 0 else "\n".join(",".join(map(str, row)) for row in rows)


def test_caching_rules(cursor):
    for statement, expected in statement_script("caching.txt"):
        try:
            changed = cursor.execute(statement).rowcount
            outcome = as_in_scripts(cursor.fetchall(), changed)
        except Error as error:
            outcome = as_in_scripts(error=str(error))
        assert outcome == expected, statement


def test_the_driver_needs_no_option(shared_server):
    with pytest.warns(Warning, match="Cannot disable autocommit"):
        connection = dbapi.connect(shared_server.address)
    with connection:
        rows(connection, "CACHE TABLE t AS SELECT 7 AS n")
        assert rows(connection, "SELECT n FROM t") == [(7,)]


def test_a_statement_runs_once_whether_or_not_it_is_read(connection):
    with connection.cursor() as cursor:
        cursor.execute("CREATE TEMP TABLE t AS SELECT 1 AS n")
    with connection.cursor() as cursor:
        cursor.adbc_prepare("INSERT INTO t VALUES (2)")
    assert rows(connection, "INSERT INTO t VALUES (3)") == []
    assert rows(connection, "SELECT n FROM t ORDER BY n") == [(1,), (3,)]


def test_a_reused_statement_resolves_its_names_again(connection, cursor):
    for definition, expected in [("1 AS n", {"n": [1]}), ("'a' AS s, 2 AS n", {"s": ["a"], "n": [2]})]:
        rows(connection, f"CREATE OR REPLACE TEMP TABLE t AS SELECT {definition}")
        assert cursor.execute("FROM t").fetch_arrow_table().to_pydict() == expected


@pytest.mark.parametrize("query", ["SELECT min(x) FROM v", "SELECT x FROM v ORDER BY x LIMIT 1"])
def test_a_required_column_before_and_after_caching(shared_server, connection, query):
    schema = pa.schema([pa.field("x", pa.int64(), nullable=False)])
    pq.write_table(pa.table({"x": [3, 1, 2]}, schema), shared_server.files / "required.parquet")
    rows(connection, "CREATE TEMP VIEW v AS FROM '/required.parquet'")
    assert rows(connection, query) == [(1,)]
    rows(connection, "CACHE TABLE v")
    assert rows(connection, query) == [(1,)]


def test_wide_rows_fit_the_drivers_messages(cursor):
    cursor.execute("SELECT i, lpad(i::VARCHAR, 20000, 'x') AS text FROM range(2048) r(i)")
    assert cursor.fetchall() == [(i, str(i).rjust(20000, "x")) for i in range(2048)]


def test_a_late_failure_is_an_error_and_not_a_short_result(cursor):
    query = "SELECT CAST(if(i = 2999999, 'x', i::VARCHAR) AS INT) FROM range(3000000) r(i)"
    with refused("QUERY_FAILED"):
        cursor.execute(query).fetch_arrow_table()


def test_cancelling_stops_a_cache_and_spares_the_session(server):
    def await_files(wanted):
        deadline = time.monotonic() + TIMEOUT
        while any((server.data / "snapshots").iterdir()) != wanted:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    with dbapi.connect(server.address, autocommit=True) as connection, connection.cursor() as cursor:
        rows(connection, "CREATE TEMP VIEW v AS SELECT 1")
        canceller = threading.Thread(target=lambda: (await_files(True), cursor.adbc_cancel()))
        canceller.start()
        with pytest.raises(Error, match="CANCELLED"):
            cursor.execute("CACHE TABLE t AS FROM range(1000000000000000) r(i) WHERE hash(i) % 100 = 0")
        canceller.join()
        await_files(False)
        with refused("TABLE_OR_VIEW_NOT_FOUND"):
            rows(connection, "FROM t")
        assert rows(connection, "FROM v") == [(1,)]


def test_pandas_reads_and_writes(connection):
    regions = pd.DataFrame({"id": [1, 2], "region": ["north", "south"]})
    assert regions.to_sql("regions", connection, index=False) == 2
    pd.testing.assert_frame_equal(pd.read_sql("FROM regions ORDER BY id", connection), regions)
    pd.testing.assert_frame_equal(pd.read_sql("regions", connection), regions)


def test_polars_reads(connection):
    rows(connection, "CACHE TABLE t AS SELECT i, 'n' || i AS name FROM range(3) r(i)")
    read = pl.read_database("FROM t WHERE i > ?", connection, execute_options={"parameters": [0]})
    assert read.rows() == [(1, "n1"), (2, "n2")]
