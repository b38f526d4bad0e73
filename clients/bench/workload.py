"""The reference workload, and how it is measured. Its SQL is in workload.json, which Go reads too."""

import json
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
import pyarrow as pa

SQL = json.loads(Path(__file__).with_name("workload.json").read_text())

TPCH_TABLES = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"]

TITLES = {
    "cache": "Cache the join",
    "group": "Sum of price by segment",
    "filter": "Count and sum by quantity and mode",
    "lookup": "One order by key",
    "count": "Count",
    "first read": "All rows, first time",
    "repeated read": "All rows, again",
    "cycle": "Define, cache, count, unpersist 1,000 rows",
    "save": "Save the joined rows as a Delta table",
    "scan": "Scan the table: sum of price by segment",
    "table read": "All rows of the table",
    "tpch": "The 22 TPC-H queries on warehouse tables, through ADBC",
}


@dataclass(frozen=True)
class Settings:
    tables: Path  # the folder of the TPC-H tables
    joined: Path  # the join as one Parquet file, for peers that cannot compute it
    data: Path  # a data folder for the server that lasts the whole run, so that peers can read its tables
    large_samples: int
    small_samples: int
    memory: str


@dataclass(frozen=True)
class Sample:
    seconds: float
    rows: int
    digest: int | None = None


# The samples of each kind of work. The first of each is its warm-up.
Samples = dict[str, list[Sample]]


def connect_duckdb() -> duckdb.DuckDBPyConnection:
    db = duckdb.connect(config={"autoinstall_known_extensions": False})
    db.execute("SET enable_progress_bar = false")
    return db


def digest(table: pa.Table) -> int:
    """Hashes every value as text, so that neither the order of rows nor the width of a type counts."""
    with connect_duckdb() as db:
        ((total,),) = db.from_arrow(table).aggregate("sum(hash(UNPACK(COLUMNS(*)::VARCHAR)))").fetchall()
    return int(total or 0)


def timed(work: Callable[[], pa.Table], check: bool = True) -> Sample:
    start = time.perf_counter()
    table = work()
    seconds = time.perf_counter() - start
    return Sample(seconds, table.num_rows, digest(table) if check else None)


def timed_reads(read: Callable[[], pa.Table], samples: int) -> list[Sample]:
    """Hashing all rows takes seconds, so the last read is hashed and the others are counted."""
    return [timed(read, check=n == samples) for n in range(samples + 1)]


def vary(query: str, n: int, rows: int) -> str:
    """Gives sample n its own literals. TPC-H has an order with each key 32k + 1, up to about `rows`."""
    return query.format(n=n, key=(n + 1) * 7919 % max(rows // 33, 1) * 32 + 1)


class Warehouse(ABC):
    """A system that writes and reads Delta tables."""

    @abstractmethod
    def save(self, table: str) -> None:
        """Writes the rows of Settings.joined as a new table."""

    @abstractmethod
    def scan(self, table: str, sql: str) -> pa.Table:
        """Runs a query in which `t` is the table's latest version."""

    def measure_tables(self, settings: Settings) -> Samples:
        samples: Samples = defaultdict(list)
        for n in range(settings.large_samples + 1):
            table = f"saved_{n}"
            start = time.perf_counter()
            self.save(table)
            seconds = time.perf_counter() - start
            rows = self.scan(table, "SELECT count(*) FROM t")[0][0].as_py()
            samples["save"].append(Sample(seconds, rows))
        queries = [vary(SQL["queries"]["group"], n, rows) for n in range(settings.small_samples + 1)]
        samples["scan"] = [timed(partial(self.scan, table, sql)) for sql in queries]
        read = partial(self.scan, table, "SELECT * FROM t")
        samples["table read"] = timed_reads(read, settings.large_samples)
        return dict(samples)


class Engine(ABC):
    """A system that keeps the join, and answers queries from it."""

    @abstractmethod
    def cache(self) -> int:
        """Computes the join, keeps it, and returns its number of rows."""

    @abstractmethod
    def unpersist(self) -> None:
        """Drops the kept join."""

    @abstractmethod
    def read(self) -> pa.Table:
        """Returns all rows of the kept join."""

    @abstractmethod
    def query(self, sql: str) -> pa.Table:
        """Runs a query in which `t` is the kept join."""

    @abstractmethod
    def cycle(self, sql: str) -> pa.Table:
        """Defines a query, caches it, counts it and drops it. Returns the count."""

    def measure(self, settings: Settings) -> Samples:
        samples: Samples = defaultdict(list)
        # Only a new snapshot can be read for the first time. The last one stays for the other work.
        for n in range(settings.large_samples + 1):
            if n > 0:
                self.unpersist()
            start = time.perf_counter()
            rows = self.cache()
            samples["cache"].append(Sample(time.perf_counter() - start, rows))
            samples["first read"].append(timed(self.read, check=n == settings.large_samples))
        samples["repeated read"] = timed_reads(self.read, settings.large_samples)

        rounds = range(settings.small_samples + 1)
        for work, sql in sorted(SQL["queries"].items()):
            samples[work] = [timed(partial(self.query, vary(sql, n, rows))) for n in rounds]
        samples["cycle"] = [timed(partial(self.cycle, vary(SQL["small"], n, rows))) for n in rounds]
        return dict(samples)
