"""Grouped rows, waiting for their aggregates."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from stillframe.column import Column, call, checked, column_of, literal
from stillframe.errors import PySparkValueError, unsupported

if TYPE_CHECKING:
    from stillframe.dataframe import DataFrame


class GroupedData:
    """What groupBy, rollup and cube return."""

    def __init__(self, frame: "DataFrame", **fields: Any) -> None:
        self._frame, self._fields = frame, fields

    def agg(self, *exprs: Column | dict[str, str]) -> "DataFrame":
        """Computes aggregates, given as Columns or as a dict from column names to function names."""
        if not exprs:
            raise PySparkValueError("CANNOT_BE_EMPTY", "agg needs at least one aggregate.")
        if len(exprs) == 1 and isinstance(exprs[0], dict):
            columns = [call(function, column_of(col)) for col, function in exprs[0].items()]
        else:
            columns = [checked("exprs", expr) for expr in exprs]
        return self._frame._derive("aggregate", columns=columns, **self._fields)

    def _each(self, function: str, cols: tuple[str, ...]) -> "DataFrame":
        if cols:
            return self.agg(*(call(function, column_of(col)) for col in cols))
        return self._frame._derive("aggregate", each=function, **self._fields)

    def count(self) -> "DataFrame":
        """The number of rows in each group."""
        return self.agg(call("count", 1).alias("count"))

    def sum(self, *cols: str) -> "DataFrame":
        """The sum of these columns, or of all numeric ones."""
        return self._each("sum", cols)

    def avg(self, *cols: str) -> "DataFrame":
        """The mean of these columns, or of all numeric ones."""
        return self._each("avg", cols)

    mean = avg

    def min(self, *cols: str) -> "DataFrame":
        """The minimum of these columns, or of all numeric ones."""
        return self._each("min", cols)

    def max(self, *cols: str) -> "DataFrame":
        """The maximum of these columns, or of all numeric ones."""
        return self._each("max", cols)

    def pivot(self, pivot_col: str, values: Sequence[Any] | None = None) -> "GroupedData":
        """Gives each value of a column its own columns of aggregates. Without `values`, all are found."""
        if "pivot" in self._fields:
            raise unsupported("a second pivot", "Pivot on one column that joins the two.")
        listed = None if values is None else [literal(value) for value in values]
        return GroupedData(
            self._frame, pivot={"column": column_of(pivot_col), "values": listed}, **self._fields
        )

    def applyInPandas(self, *args: Any, **kwargs: Any) -> "DataFrame":
        """Refused: the server runs no Python."""
        raise unsupported("applyInPandas, or any Python code on the server", "Use agg, or window functions.")

    apply = applyInArrow = applyInPandas
