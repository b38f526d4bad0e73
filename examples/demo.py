"""Caches a join, queries it, saves a report and unpersists it.

Run it with `make demo`. It starts its own server, in a temporary folder.
"""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stillframe import SparkSession, connect
from stillframe import functions as F
from stillframe.errors import AnalysisException

SERVER = Path(__file__).resolve().parents[1] / "bin" / "stillframe"
REPORT = "main.reports.revenue_by_region"


def demonstrate(spark: SparkSession) -> None:
    orders = spark.read.table("main.sales.orders")
    customers = spark.read.table("main.sales.customers")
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

    print("\nBefore caching, each query reads both tables and joins them.")
    ask_all()

    start = time.perf_counter()
    sales.cache()
    took = milliseconds_since(start)
    print(f"\ncache() froze the join as a snapshot of {sales.count():,} rows ({took}).")
    print("After caching, the same queries read the snapshot.")
    ask_all()

    revenue = sales.groupBy("region").agg(F.sum("amount").alias("revenue"))
    revenue.write.mode("append").saveAsTable(REPORT)
    print(f"\nSaved {spark.table(REPORT).count()} rows to {REPORT}, which outlives the session.")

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


@contextmanager
def serve(data: str) -> Iterator[str]:
    """Runs a server on a free port, and gives its address."""
    flags = ["--listen", "127.0.0.1:0", "--http", "off", "--data", data, "--sample"]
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
    with tempfile.TemporaryDirectory() as data, serve(data) as address, connect(address) as spark:
        print(f"Started a server at {address}, with the sample tables in main.sales.")
        demonstrate(spark)


if __name__ == "__main__":
    main()
