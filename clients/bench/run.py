"""Runs the reference workload on Stillframe and its peers, in turn, and compares times and answers."""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

import report
from peers import PEERS, ROOT, DuckDB
from workload import SQL, Settings

DATA = ROOT / "build" / "bench"

T = TypeVar("T")


def isolated(work: Callable[[Settings], T], settings: Settings) -> T:
    """Works in a new process, so that no peer inherits another's heap, threads or peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, settings).result()


def write_join(settings: Settings) -> None:
    partial = settings.joined.with_suffix(".partial")
    DuckDB(settings.tables).db.sql(SQL["join"]).write_parquet(str(partial), compression="lz4")
    partial.rename(settings.joined)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="TPC-H scale factor (default 1)")
    parser.add_argument("--samples", type=int, default=5, help="of large work; small work gets 5 times more")
    parser.add_argument("--memory", default="4GiB", help="the server's --memory (default 4GiB)")
    others = [peer for peer in PEERS if peer != report.SUBJECT]
    parser.add_argument("--skip", nargs="+", default=[], choices=others, help="peers to leave out")
    args = parser.parse_args()
    if args.scale <= 0 or args.samples <= 0:
        parser.error("--scale and --samples must be above 0")

    tables = DATA / f"tpch-{args.scale:g}"
    settings = Settings(tables, tables / "joined.parquet", args.samples, 5 * args.samples, args.memory)
    print(f"TPC-H at scale factor {args.scale:g}, on {os.cpu_count()} {platform.machine()} cores", flush=True)
    if not tables.exists():
        print("Generating the data", flush=True)
        DATA.mkdir(parents=True, exist_ok=True)
        subprocess.run([ROOT / "bin/tpch", f"--scale={args.scale}", tables, *SQL["tables"]], check=True)
    if not settings.joined.exists():
        isolated(write_join, settings)

    results = {}
    for peer, measure in PEERS.items():
        if peer not in args.skip:
            print(f"Measuring {peer}", flush=True)
            results[peer] = isolated(measure, settings)
    report.show(results)
    if failures := list(report.failures(results)):
        sys.exit("\n" + "\n".join(failures))
    print(f"\nAll answers agree, on {results[report.SUBJECT].samples['cache'][0].rows:,} rows.")


if __name__ == "__main__":
    main()
