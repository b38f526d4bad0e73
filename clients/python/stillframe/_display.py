"""Tables for people: the layout of show, the HTML of notebooks, and the progress bar."""

import html
import sys
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

Cells = Sequence[Sequence[str]]

BAR_DELAY_SECONDS = 1.0
_ESCAPES = str.maketrans({c: "\\" + letter for c, letter in zip("\n\r\t\f\b\v\a", "nrtfbva", strict=True)})


def _width(text: str) -> int:
    return len(text) + (0 if text.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in text))


def _cut(text: str, limit: int) -> str:
    text = text.translate(_ESCAPES)
    if not 0 < limit < len(text):
        return text
    return text[:limit] if limit < 4 else text[: limit - 3] + "..."


def _pad(text: str, width: int, right: bool = False) -> str:
    space = " " * (width - _width(text))
    return space + text if right else text + space


def _footer(shown: int, more: bool) -> str:
    return f"only showing top {shown} row{'' if shown == 1 else 's'}" if more else ""


def text_table(names: list[str], rows: Cells, more: bool, truncate: int, vertical: bool) -> str:
    names = [_cut(name, 0) for name in names]
    rows = [[_cut(cell, truncate) for cell in row] for row in rows]
    if vertical and not rows and not more:
        return "(0 rows)"
    lines = _records(names, rows) if vertical else _grid(names, rows, right=truncate > 0)
    return "".join(line + "\n" for line in lines) + _footer(len(rows), more)


def _grid(names: list[str], rows: Cells, right: bool) -> list[str]:
    widths = [max(3, *map(_width, column)) for column in zip(names, *rows, strict=True)]
    rule = "+" + "+".join("-" * width for width in widths) + "+"
    header, *body = (
        "|" + "|".join(_pad(cell, width, right) for cell, width in zip(row, widths, strict=True)) + "|"
        for row in [names, *rows]
    )
    return [rule, header, rule, *body, rule]


def _records(names: list[str], rows: Cells) -> Iterator[str]:
    left = max([3, *map(_width, names)])
    right = max([3, *(_width(cell) for row in rows for cell in row)])
    for number, row in enumerate(rows):
        yield f"-RECORD {number}".ljust(left + right + 5, "-")
        yield from (
            f" {_pad(name, left)} | {_pad(cell, right)} " for name, cell in zip(names, row, strict=True)
        )


def html_table(names: list[str], rows: Cells, more: bool, truncate: int) -> str:
    def line(tag: str, cells: Sequence[str], limit: int) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(_cut(c, limit))}</{tag}>" for c in cells) + "</tr>\n"

    body = line("th", names, 0) + "".join(line("td", row, truncate) for row in rows)
    # The classes keep notebooks from reading text between dollar signs as mathematics.
    table = f"<table border='1' class='tex2jax_ignore mathjax_ignore'>\n{body}</table>\n"
    return table + _footer(len(rows), more)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None] | None]:
    """Gives a function to report progress to, if a person is watching. A short wait shows nothing."""
    if "ipykernel" not in sys.modules and not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    from tqdm import tqdm

    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(
        desc=label, total=1, bar_format=layout, delay=BAR_DELAY_SECONDS, miniters=0, leave=False
    ) as bar:

        def report(fraction: float) -> None:
            bar.update(max(0, min(fraction, 1) - bar.n))

        yield report
