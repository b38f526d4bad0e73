"""The 22 queries of TPC-H: through ADBC on warehouse tables, and in DuckDB on those tables' own files."""

import json
from collections.abc import Callable
from functools import partial

import pyarrow as pa
from adbc_driver_flightsql import dbapi
from deltalake import DeltaTable

from workload import TPCH_TABLES, Sample, Samples, Settings, connect_duckdb, timed


def measure(query: Callable[[str], pa.Table], settings: Settings) -> Samples:
    """A sample is one pass over all queries."""
    queries = json.loads((settings.tables / "queries.json").read_text())

    def one_pass() -> Sample:
        taken = [timed(partial(query, sql)) for sql in queries]
        answers = hash(tuple((sample.rows, sample.digest) for sample in taken))
        return Sample(sum(sample.seconds for sample in taken), sum(sample.rows for sample in taken), answers)

    return {"tpch": [one_pass() for _ in range(settings.large_samples + 1)]}


def through_adbc(address: str, settings: Settings) -> Samples:
    """Leaves the tables in the server's warehouse, for in_duckdb."""
    with dbapi.connect(address, autocommit=True) as connection, connection.cursor() as cursor:

        def query(sql: str) -> pa.Table:
            cursor.execute(sql)
            return cursor.fetch_arrow_table()

        for table in TPCH_TABLES:
            query(f"CREATE TABLE {table} AS FROM '/{table}.parquet'")
        return measure(query, settings)


def in_duckdb(settings: Settings) -> Samples:
    with connect_duckdb() as db:
        db.execute("SET parquet_metadata_cache = true")  # as the server does for files that never change
        for table in TPCH_TABLES:
            files = DeltaTable(settings.data / "warehouse/main/default" / table).file_uris()
            db.read_parquet(files).create_view(table)
        return measure(lambda sql: db.sql(sql).to_arrow_table(), settings)
