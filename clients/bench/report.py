"""Prints the results, and finds those that fail the benchmark."""

import statistics
from collections.abc import Iterator

from peers import Result
from workload import TITLES, Sample

# The peer that every ratio and every answer is compared with.
SUBJECT = "stillframe"

# How many times as fast as a peer the subject must be at some work.
FLOORS = {
    ("repeated read", "pyarrow-parquet"): 1.5,
    ("cache", "spark"): 5,
    ("group", "spark"): 20,
    ("filter", "spark"): 12,
    ("lookup", "spark"): 5,
    ("count", "spark"): 40,
    ("cycle", "spark"): 10,
    ("save", "spark"): 1,
    ("scan", "spark"): 1,
    ("table read", "spark"): 1,
    ("save", "deltalake"): 1,
    ("scan", "deltalake"): 1,
    ("tpch", "duckdb"): 1 / 1.2,  # within 1.2 times its time
}

Results = dict[str, Result]


def milliseconds(samples: list[Sample]) -> list[float]:
    return [sample.seconds * 1000 for sample in samples[1:]]  # without the warm-up


def speedup(results: Results, work: str, peer: str) -> float:
    theirs, ours = (statistics.median(milliseconds(results[p].samples[work])) for p in (peer, SUBJECT))
    return theirs / ours


def show(results: Results) -> None:
    print(f"\nTimes are in ms. A ratio is the peer's median over {SUBJECT}'s: above 1, {SUBJECT} is faster.")
    print(f"\n{'':<20}{'median':>10}{'least':>10}{'most':>10}{'ratio':>9}")
    for work, title in TITLES.items():
        if work in results[SUBJECT].samples:
            print(title)
        for peer, result in results.items():
            if work in result.samples:
                times = milliseconds(result.samples[work])
                spread = "".join(f"{figure(times):>10,.2f}" for figure in (statistics.median, min, max))
                ratio = "" if peer == SUBJECT else f"{speedup(results, work, peer):>8.2f}x"
                print(f"  {peer:<18}{spread}{ratio}")
    print("\nPeak resident memory of the server (for duckdb and deltalake, with the results)")
    for peer, result in results.items():
        print(f"  {peer:<18}{result.peak / 2**20:>10,.0f} MiB")


def failures(results: Results) -> Iterator[str]:
    def answers(samples: list[Sample]) -> list[tuple[int, int | None]]:
        return [(sample.rows, sample.digest) for sample in samples]

    for peer, result in results.items():
        for work, samples in result.samples.items():
            if answers(samples) != answers(results[SUBJECT].samples[work]):
                yield f"{TITLES[work]}: the answers of {peer} and {SUBJECT} differ."
            if not all(sample.rows for sample in samples):
                yield f"{TITLES[work]}: {peer} gave no rows."
    for (work, peer), floor in FLOORS.items():
        measured = peer in results and work in results[peer].samples
        if measured and (ratio := speedup(results, work, peer)) < floor:
            found = f"{SUBJECT} is {ratio:.2f} times as fast as {peer}"
            yield f"{TITLES[work]}: {found}, and must reach {floor:.3g}."
