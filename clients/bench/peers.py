"""The systems that are compared. To add one, write a function that measures it and list it in PEERS."""

import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from pyarrow import dataset, flight

import tpch_peers
from processes import Server, peak_bytes
from spark_peers import Sail, Spark
from workload import SQL, Engine, Sample, Samples, Settings, Warehouse, connect_duckdb, digest, timed_reads

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


@dataclass(frozen=True)
class Result:
    samples: Samples
    peak: int  # resident bytes of the process that holds the data

    def __or__(self, other: "Result") -> "Result":
        return Result(self.samples | other.samples, max(self.peak, other.peak))


class StillframeFlight(Engine, Warehouse):
    """Stillframe through plain pyarrow.flight."""

    def __init__(self, client: flight.FlightClient) -> None:
        self.client = client
        self.options = flight.FlightCallOptions()
        token = self.do("openSession")["session"]
        self.options = flight.FlightCallOptions(headers=[(b"x-stillframe-session", token.encode())])

    def do(self, action: str, **body: Any) -> Any:
        (result,) = self.client.do_action((action, json.dumps(body).encode()), self.options)
        return json.loads(result.body.to_pybytes())

    def get(self, **plan: Any) -> pa.Table:
        return self.client.do_get(flight.Ticket(json.dumps(plan)), self.options).read_all()

    def cache(self) -> int:
        inputs = {table: {"op": "read", "path": f"/{table}.parquet"} for table in SQL["tables"]}
        cached = self.do("cache", plan={"op": "sql", "query": SQL["join"], "inputs": inputs})
        self.joined = cached["frame"]
        return int(cached["rows"])

    def unpersist(self) -> None:
        self.do("unpersist", frame=self.joined)

    def read(self) -> pa.Table:
        return self.get(op="frame", id=self.joined)

    def query(self, sql: str, frame: str | None = None) -> pa.Table:
        return self.get(op="sql", query=sql, inputs={"t": {"op": "frame", "id": frame or self.joined}})

    def cycle(self, sql: str) -> pa.Table:
        frame = self.do("define", plan={"op": "sql", "query": sql})["frame"]
        self.do("cache", frame=frame)
        count = self.query("SELECT count(*) FROM t", frame)
        self.do("unpersist", frame=frame)
        return count

    def save(self, table: str) -> None:
        frame = self.do("define", plan={"op": "read", "path": "/joined.parquet"})["frame"]
        self.do("write", frame=frame, table=table)

    def scan(self, table: str, sql: str) -> pa.Table:
        return self.get(op="sql", query=sql, inputs={"t": {"op": "table", "name": table}})


class DeltaLake(Warehouse):
    """The deltalake package in this process. It queries with its own DataFusion."""

    def __init__(self, source: Path, folder: Path) -> None:
        self.source, self.folder = source, folder

    def save(self, table: str) -> None:
        write_deltalake(self.folder / table, dataset.dataset(self.source).scanner().to_reader())

    def scan(self, table: str, sql: str) -> pa.Table:
        return pa.table(QueryBuilder().register("t", DeltaTable(self.folder / table)).execute(sql))


class DuckDB(Engine):
    """DuckDB in this process, with the join as a table in RAM, which is not durable."""

    def __init__(self, tables: Path) -> None:
        self.db = connect_duckdb()
        for table in SQL["tables"]:
            self.db.read_parquet(str(tables / f"{table}.parquet")).create_view(table)

    def cache(self) -> int:
        ((rows,),) = self.db.execute(f"CREATE TABLE t AS {SQL['join']}").fetchall()
        return int(rows)

    def unpersist(self) -> None:
        self.db.execute("DROP TABLE t")

    def read(self) -> pa.Table:
        return self.query("SELECT * FROM t")

    def query(self, sql: str) -> pa.Table:
        return self.db.sql(sql).to_arrow_table()

    def cycle(self, sql: str) -> pa.Table:
        self.db.execute(f"CREATE TABLE small AS {sql}")
        count = self.query("SELECT count(*) FROM small")
        self.db.execute("DROP TABLE small")
        return count


def scratch(settings: Settings) -> tempfile.TemporaryDirectory[str]:
    """A folder on the data's disk. The system's temporary folder may be in RAM, where a sync is free."""
    return tempfile.TemporaryDirectory(dir=settings.tables.parent)


def serve(settings: Settings, data: str | Path) -> Server:
    flags = ["--listen", "127.0.0.1:0", "--http", "off", "--log-level", "warn", "--memory", settings.memory]
    return Server(ROOT / "bin/stillframe", "serve", *flags, "--data", data, "--files", settings.tables)


@contextmanager
def stillframe_server(settings: Settings) -> Iterator[Server]:
    with scratch(settings) as data, serve(settings, data) as server:
        yield server


def stillframe_pyarrow(work: Callable[[StillframeFlight, Settings], Samples], settings: Settings) -> Result:
    with stillframe_server(settings) as server, flight.connect(server.address) as client:
        samples = work(StillframeFlight(client), settings)
    return Result(samples, server.peak)


def stillframe_go(settings: Settings) -> Result:
    def load(seconds: float, rows: int, answer: str | None = None) -> Sample:
        if answer is None:
            return Sample(seconds, rows)
        with pa.memory_map(answer) as file:
            return Sample(seconds, rows, digest(pa.ipc.open_stream(file).read_all()))

    with stillframe_server(settings) as server, scratch(settings) as answers:
        flags = [f"--large-samples={settings.large_samples}", f"--small-samples={settings.small_samples}"]
        flags += ["--server", server.address, "--answers", answers]
        printed = json.loads(subprocess.check_output([ROOT / "bin/stillframe-bench", *flags]))
        samples = {work: [load(**sample) for sample in taken] for work, taken in printed.items()}
    return Result(samples, server.peak)


def pyarrow_server(source: str, settings: Settings) -> Result:
    """It only serves rows, and keeps nothing between reads: one set of samples stands for both kinds."""
    command = (sys.executable, HERE / "flight_server.py", source, settings.joined)
    with Server(*command) as server, flight.connect(server.address) as client:
        reads = timed_reads(lambda: client.do_get(flight.Ticket(b"")).read_all(), settings.large_samples)
    return Result({"first read": reads, "repeated read": reads}, server.peak)


def duckdb_in_process(settings: Settings) -> Result:
    samples = DuckDB(settings.tables).measure(settings)
    return Result(samples, peak_bytes(resource.getrusage(resource.RUSAGE_SELF)))


def stillframe_tpch(settings: Settings) -> Result:
    with serve(settings, settings.data) as server:
        samples = tpch_peers.through_adbc(server.address, settings)
    return Result(samples, server.peak)


def duckdb_tpch(settings: Settings) -> Result:
    samples = tpch_peers.in_duckdb(settings)
    return Result(samples, peak_bytes(resource.getrusage(resource.RUSAGE_SELF)))


def deltalake_in_process(settings: Settings) -> Result:
    with scratch(settings) as folder:
        samples = DeltaLake(settings.joined, Path(folder)).measure_tables(settings)
    return Result(samples, peak_bytes(resource.getrusage(resource.RUSAGE_SELF)))


def spark_connect(
    kind: type[Spark], work: Callable[[Spark, Settings], Samples], settings: Settings
) -> Result:
    command = (sys.executable, HERE / "spark_server.py", kind.__name__.lower())
    with scratch(settings) as folder, Server(*command, folder) as server:
        engine = kind(server.address, settings)
        samples = work(engine, settings)
        engine.spark.stop()
    return Result(samples, server.peak)


# For each group of rows, the peers that are measured, in order.
PEERS: dict[str, dict[str, Callable[[Settings], Result]]] = {
    "caching": {
        "stillframe": partial(stillframe_pyarrow, Engine.measure),
        "stillframe-go": stillframe_go,
        "pyarrow-parquet": partial(pyarrow_server, "parquet"),
        "pyarrow-ram": partial(pyarrow_server, "ram"),
        "duckdb": duckdb_in_process,
        "spark": partial(spark_connect, Spark, Spark.measure),
        "sail": partial(spark_connect, Sail, Sail.measure),
    },
    "tables": {
        "stillframe": partial(stillframe_pyarrow, Warehouse.measure_tables),
        "deltalake": deltalake_in_process,
        "spark": partial(spark_connect, Spark, Spark.measure_tables),
        "sail": partial(spark_connect, Sail, Sail.measure_tables),
    },
    "tpch": {"stillframe": stillframe_tpch, "duckdb": duckdb_tpch},
}
