"""Runs the reference workload on Stillframe and its peers, in turn, and compares times and answers."""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import report
from peers import PEERS, ROOT, DuckDB, Result
from workload import SQL, TPCH_TABLES, Settings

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
    parser.add_argument("--only", nargs="+", default=PEERS, choices=PEERS, help="groups of rows to run")
    others = sorted({peer for peers in PEERS.values() for peer in peers} - {report.SUBJECT})
    parser.add_argument("--skip", nargs="+", default=[], choices=others, help="peers to leave out")
    args = parser.parse_args()
    if args.scale <= 0 or args.samples <= 0:
        parser.error("--scale and --samples must be above 0")

    tables = DATA / f"scale-{args.scale:g}"
    print(f"TPC-H at scale factor {args.scale:g}, on {os.cpu_count()} {platform.machine()} cores", flush=True)
    if not tables.exists():
        print("Generating the data", flush=True)
        DATA.mkdir(parents=True, exist_ok=True)
        subprocess.run([ROOT / "bin/tpch", f"--scale={args.scale}", tables, *TPCH_TABLES], check=True)

    results: report.Results = {}
    with TemporaryDirectory(dir=DATA) as data:
        joined = tables / "joined.parquet"
        settings = Settings(tables, joined, Path(data), args.samples, 5 * args.samples, args.memory)
        if not joined.exists():
            isolated(write_join, settings)
        for rows in dict.fromkeys(args.only):
            for peer, measure in PEERS[rows].items():
                if peer not in args.skip:
                    print(f"Measuring {peer}: {rows}", flush=True)
                    results[peer] = results.get(peer, Result({}, 0)) | isolated(measure, settings)
    report.show(results)
    if failures := list(report.failures(results)):
        sys.exit("\n" + "\n".join(failures))
    print("\nAll answers agree.")


if __name__ == "__main__":
    main()
