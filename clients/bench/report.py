"""Prints the results as Markdown tables, and finds those that fail the benchmark."""

import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from peers import Result
from workload import TITLES, Sample

# The peer that every ratio and every answer is compared with.
SUBJECT = "stillframe"

# How many times as fast as a peer the subject must be at some work.
FLOORS = {
    ("first read", "pyarrow-parquet"): 0.75,
    ("repeated read", "pyarrow-parquet"): 2,
    ("cache", "spark"): 5,
    ("group", "spark"): 20,
    ("group", "duckdb"): 2,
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


class Check(NamedTuple):
    """A figure that is held to a limit, with no peer."""

    what: str
    measured: str
    limit: str
    holds: bool


def milliseconds(samples: list[Sample]) -> list[float]:
    return [sample.seconds * 1000 for sample in samples[1:]]  # without the warm-up


def median(samples: list[Sample]) -> float:
    return statistics.median(milliseconds(samples))


def speedup(results: Results, work: str, peer: str) -> float:
    return median(results[peer].samples[work]) / median(results[SUBJECT].samples[work])


def ratios(results: Results) -> dict[str, dict[str, float]]:
    """Each peer's ratio, by the title of the work. The subject's other clients are not peers."""
    found: dict[str, dict[str, float]] = {}
    for work, title in TITLES.items():
        for peer, result in results.items():
            if work in result.samples and not peer.startswith(SUBJECT):
                found.setdefault(title, {})[peer] = speedup(results, work, peer)
    return found


def table(header: Sequence[str], rows: Sequence[Sequence[str]], words: int) -> None:
    """Pads the cells, so that the table reads in a terminal too. Figures follow `words` columns of text."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * (width - 1) + ("-" if n < words else ":") for n, width in enumerate(widths)]
    print()
    for row in header, rule, *rows:
        cells = (cell.ljust(widths[n]) if n < words else cell.rjust(widths[n]) for n, cell in enumerate(row))
        print("|", " | ".join(cells), "|")


def show(results: Results) -> None:
    print(f"\nTimes are in ms. A ratio is the peer's median over {SUBJECT}'s: above 1, {SUBJECT} is faster.")
    rows = []
    for work, title in TITLES.items():
        for peer, result in results.items():
            if work in result.samples:
                times = milliseconds(result.samples[work])
                spread = [f"{figure(times):,.2f}" for figure in (statistics.median, min, max)]
                ratio = "" if peer == SUBJECT else f"{speedup(results, work, peer):.2f}x"
                floor = f"{FLOORS[work, peer]:.3g}x" if (work, peer) in FLOORS else ""
                rows.append([title if peer == SUBJECT else "", peer, *spread, ratio, floor])
    table(["Work", "System", "Median", "Least", "Most", "Ratio", "Must reach"], rows, words=2)
    print("\nPeak resident memory is the server's. For duckdb and deltalake it includes the results.")
    peaks = [[peer, f"{result.peak / 2**20:,.0f}"] for peer, result in results.items()]
    table(["System", "Peak MiB"], peaks, words=1)


def show_checks(checks: list[Check]) -> None:
    rows = [[check.what, check.measured, check.limit, "yes" if check.holds else "NO"] for check in checks]
    table(["Growth", "Measured", "Limit", "Holds"], rows, words=4)


def failures(results: Results, checks: list[Check]) -> Iterator[str]:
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
    for check in checks:
        if not check.holds:
            yield f"{check.what}: {check.measured}. The limit is: {check.limit}."
