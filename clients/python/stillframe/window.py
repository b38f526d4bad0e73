"""The windows that Column.over takes."""

import sys
from collections.abc import Sequence
from typing import Any

from stillframe.column import ColumnOrName, column_of, flatten


class WindowSpec:
    """Which rows belong together, their order, and the frame around each."""

    def __init__(self, **fields: Any) -> None:
        self._fields = fields

    def _with(self, **fields: Any) -> "WindowSpec":
        return WindowSpec(**self._fields | fields)

    def partitionBy(self, *cols: ColumnOrName | Sequence[ColumnOrName]) -> "WindowSpec":
        """Rows belong together if they are equal in these columns."""
        return self._with(partitionBy=[column_of(col) for col in flatten(cols)])

    def orderBy(self, *cols: ColumnOrName | Sequence[ColumnOrName]) -> "WindowSpec":
        """The order of the rows of a partition."""
        return self._with(orderBy=[column_of(col) for col in flatten(cols)])

    def rowsBetween(self, start: int, end: int) -> "WindowSpec":
        """A frame counted in rows from the current one, both ends included."""
        return self._with(rows=_bounds(start, end), range=None)

    def rangeBetween(self, start: int, end: int) -> "WindowSpec":
        """A frame measured from the current row's value in the order, both ends included."""
        return self._with(range=_bounds(start, end), rows=None)


def _bounds(start: int, end: int) -> list[int | None]:
    return [None if start <= -sys.maxsize else start, None if end >= sys.maxsize else end]


class Window:
    """Starts a WindowSpec."""

    unboundedPreceding = -(1 << 63)
    unboundedFollowing = (1 << 63) - 1
    currentRow = 0

    partitionBy = staticmethod(WindowSpec().partitionBy)
    orderBy = staticmethod(WindowSpec().orderBy)
    rowsBetween = staticmethod(WindowSpec().rowsBetween)
    rangeBetween = staticmethod(WindowSpec().rangeBetween)
