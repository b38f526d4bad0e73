"""Runs the reference workload on Stillframe and its peers, in turn, and compares times and answers.

Then checks how Stillframe bears more rows, deeper lineage and more sessions.
"""

import argparse
import os
import platform
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import chart
import growth
import report
from peers import PEERS, ROOT, DuckDB, Result
from processes import generate, keep_freed_memory
from workload import SQL, TPCH_TABLES, Settings

DATA = ROOT / "build" / "bench"
GROUPS = [*PEERS, "growth"]

T = TypeVar("T")


def isolated(work: Callable[[Settings], T], settings: Settings) -> T:
    """Works in a new process, so that no peer inherits another's heap, threads or peak memory."""
    with ProcessPoolExecutor(1, get_context("spawn"), keep_freed_memory) as pool:
        return pool.submit(work, settings).result()


def write_join(settings: Settings) -> None:
    partial = settings.joined.with_suffix(".partial")
    DuckDB(settings.tables).db.sql(SQL["join"]).write_parquet(str(partial), compression="lz4")
    partial.rename(settings.joined)


def hardware() -> str:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return f"{os.cpu_count()} {platform.machine()} cores with {memory:.0f} GiB of RAM, {platform.system()}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="TPC-H scale factor (default 1)")
    parser.add_argument("--samples", type=int, default=5, help="of large work; small work gets 5 times more")
    parser.add_argument("--memory", default="4GiB", help="the server's --memory (default 4GiB)")
    parser.add_argument("--only", nargs="+", default=GROUPS, choices=GROUPS, help="groups of rows to run")
    others = sorted({peer for peers in PEERS.values() for peer in peers} - {report.SUBJECT})
    parser.add_argument("--skip", nargs="+", default=[], choices=others, help="peers to leave out")
    parser.add_argument("--chart", type=Path, default=DATA / "chart.svg", help="where to draw the ratios")
    args = parser.parse_args()
    if args.scale <= 0 or args.samples <= 0:
        parser.error("--scale and --samples must be above 0")

    caption = f"TPC-H at scale factor {args.scale:g}, on {hardware()}"
    print(caption, flush=True)
    tables = generate("tpch", DATA / f"scale-{args.scale:g}", args.scale, TPCH_TABLES)

    results: report.Results = {}
    checks: list[report.Check] = []
    with TemporaryDirectory(dir=DATA) as data:
        joined = tables / "joined.parquet"
        settings = Settings(tables, joined, Path(data), args.samples, 5 * args.samples, args.memory)
        if not joined.exists():
            isolated(write_join, settings)
        for rows in dict.fromkeys(args.only):
            for peer, measure in PEERS.get(rows, {}).items():
                if peer not in args.skip:
                    print(f"Measuring {peer}: {rows}", flush=True)
                    results[peer] = results.get(peer, Result({}, 0)) | isolated(measure, settings)
        # The ratios come out first, so that a server that dies of growth does not take them with it.
        if results:
            report.show(results)
        if ratios := report.ratios(results):
            args.chart.parent.mkdir(parents=True, exist_ok=True)
            args.chart.write_text(chart.draw(ratios, caption), encoding="utf-8")
            print(f"\nThe chart is in {args.chart}")
        if "growth" in args.only:
            print("\nMeasuring growth", flush=True)
            tenfold = generate("tpch", DATA / f"join-{10 * args.scale:g}", 10 * args.scale, SQL["tables"])
            for check in growth.measure(settings, args.scale, tenfold):
                print(f"  {check.what}: {check.measured}", flush=True)
                checks.append(check)
            report.show_checks(checks)
    if failures := list(report.failures(results, checks)):
        sys.exit("\n" + "\n".join(failures))
    print("\nAll answers agree, and all limits hold.")


if __name__ == "__main__":
    main()
