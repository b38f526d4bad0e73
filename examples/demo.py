"""Caches a join, queries it and unpersists it.

Run it with `make demo`. It starts its own server, in a temporary folder.
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
from pyarrow import compute, csv, parquet

from stillframe import SparkSession, connect
from stillframe import functions as F
from stillframe.errors import AnalysisException

SERVER = Path(__file__).resolve().parents[1] / "bin" / "stillframe"
CUSTOMERS = 200_000


def demonstrate(spark: SparkSession) -> None:
    orders = spark.read.parquet("/orders.parquet")
    customers = spark.read.csv("/customers.csv", header=True, inferSchema=True)
    sales = orders.join(customers, "customer_id")
    questions = {
        "Revenue by region": sales.groupBy("region").agg(F.sum("amount")).orderBy("region"),
        "Large orders by segment": sales.filter(sales.amount > 450)
        .groupBy("segment")
        .count()
        .sort("segment"),
    }

    def ask_all() -> None:
        for title, question in questions.items():
            start = time.perf_counter()
            rows = question.collect()
            print(f"\n  {title} ({milliseconds_since(start)})")
            for label, value in rows:
                print(f"    {label:<12}{value:>18,}")

    print("\nBefore caching, each query reads both files and joins them.")
    ask_all()

    start = time.perf_counter()
    sales.cache()
    took = milliseconds_since(start)
    print(f"\ncache() froze the join as a snapshot of {sales.count():,} rows ({took}).")
    print("After caching, the same queries read the snapshot.")
    ask_all()

    sales.unpersist()
    print("\nunpersist() destroyed the frame. A query on it now fails, and never recomputes:\n")
    try:
        questions["Revenue by region"].collect()
    except AnalysisException as error:
        print(" ", error)
    else:
        sys.exit("The query should have failed.")


def milliseconds_since(start: float) -> str:
    return f"{(time.perf_counter() - start) * 1000:,.0f} ms"


def write_samples(folder: Path, orders: int) -> None:
    def below(limit: int, count: int, seed: int) -> pa.Array:
        scaled = compute.multiply(compute.random(count, initializer=seed), limit)
        return scaled.cast(pa.int64(), safe=False)

    def pick(choices: list[str], seed: int) -> pa.Array:
        return pa.array(choices).take(below(len(choices), CUSTOMERS, seed))

    customers = {
        "customer_id": pa.arange(0, CUSTOMERS),
        "region": pick(["Africa", "Americas", "Asia", "Europe"], seed=1),
        "segment": pick(["Consumer", "Corporate", "Public"], seed=2),
    }
    csv.write_csv(pa.table(customers), folder / "customers.csv")
    sold = {
        "order_id": pa.arange(0, orders),
        "customer_id": below(CUSTOMERS, orders, seed=3),
        "amount": compute.divide(below(50_000, orders, seed=4), 100.0).cast(pa.decimal128(10, 2)),
    }
    parquet.write_table(pa.table(sold), folder / "orders.parquet")


@contextmanager
def serve(data: str, files: str) -> Iterator[str]:
    """Runs a server on a free port, and gives its address."""
    flags = ["--listen", "127.0.0.1:0", "--http", "off", "--data", data, "--files", files]
    with subprocess.Popen([SERVER, "serve", *flags], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            ready = re.search(r"grpc://[\d.]+:\d+", server.stdout.readline())
            if not ready:
                sys.exit("The server did not start.")
            yield ready[0]
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=3_000_000, help="how many orders to generate")
    orders = parser.parse_args().orders

    with tempfile.TemporaryDirectory() as data, tempfile.TemporaryDirectory() as files:
        write_samples(Path(files), orders)
        print(f"Generated {orders:,} orders as Parquet and {CUSTOMERS:,} customers as CSV.")
        with serve(data, files) as address, connect(address) as spark:
            print(f"Started a server at {address}.")
            demonstrate(spark)


if __name__ == "__main__":
    main()
