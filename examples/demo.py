"""Caches a join, queries it and unpersists it, with nothing but pyarrow.flight.

Run it with `make demo`. It starts its own server, in a temporary folder.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import compute, csv, flight, parquet

SERVER = Path(__file__).resolve().parents[1] / "bin" / "stillframe"
CUSTOMERS = 200_000

JOIN = {
    "op": "sql",
    "query": "SELECT * FROM orders JOIN customers USING (customer_id)",
    "inputs": {
        "orders": {"op": "read", "path": "/orders.parquet"},
        "customers": {"op": "read", "path": "/customers.csv"},
    },
}
QUESTIONS = {
    "Revenue by region": "SELECT region, sum(amount) AS revenue FROM sales GROUP BY ALL ORDER BY region",
    "Large orders by segment": (
        "SELECT segment, count(*) AS orders FROM sales WHERE amount > 450 GROUP BY ALL ORDER BY segment"
    ),
}

Json = dict[str, Any]


class Session:
    """A whole client: actions and tickets are JSON, and the session is a header."""

    def __init__(self, client: flight.FlightClient) -> None:
        self.client = client
        self.options = flight.FlightCallOptions()
        token = self.do("openSession")["session"]
        self.options = flight.FlightCallOptions(headers=[(b"x-stillframe-session", token.encode())])

    def do(self, action: str, **body: Any) -> Any:
        (result,) = self.client.do_action((action, json.dumps(body).encode()), self.options)
        return json.loads(result.body.to_pybytes())

    def read(self, plan: Json) -> pa.Table:
        return self.client.do_get(flight.Ticket(json.dumps(plan)), self.options).read_all()


def demonstrate(session: Session) -> None:
    sales = session.do("define", plan=JOIN)["frame"]
    plans = {
        title: {"op": "sql", "query": query, "inputs": {"sales": {"op": "frame", "id": sales}}}
        for title, query in QUESTIONS.items()
    }

    def ask_all() -> None:
        for title, plan in plans.items():
            start = time.perf_counter()
            table = session.read(plan)
            print(f"\n  {title} ({milliseconds_since(start)})")
            for label, value in zip(*table.to_pydict().values(), strict=True):
                print(f"    {label:<12}{value:>18,}")

    print("\nBefore caching, each query reads both files and joins them.")
    ask_all()

    start = time.perf_counter()
    snapshot = session.do("cache", frame=sales)
    size = f"{snapshot['rows']:,} rows, {snapshot['bytes'] / 1e6:.1f} MB"
    print(f"\ncache froze the join as a snapshot of {size} ({milliseconds_since(start)}).")
    print("After caching, the same queries read the snapshot.")
    ask_all()

    session.do("unpersist", frame=sales)
    print("\nunpersist destroyed the frame. A query on it now fails, and never recomputes:\n")
    try:
        session.read(plans["Revenue by region"])
    except KeyError as error:  # how pyarrow shows gRPC's NotFound
        print(" ", error.args[0].partition(". gRPC client debug context")[0])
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
        with serve(data, files) as address, flight.connect(address) as client:
            print(f"Started a server at {address}.")
            session = Session(client)
            demonstrate(session)
            session.do("endSession")


if __name__ == "__main__":
    main()
