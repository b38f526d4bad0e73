"""Columns, constants, conditions and sort orders."""

from typing import TYPE_CHECKING, Any

from stillframe.column import Column, ColumnOrName, call, checked, column_of, literal

if TYPE_CHECKING:
    from stillframe.dataframe import DataFrame

__all__ = [
    "asc",
    "asc_nulls_first",
    "asc_nulls_last",
    "broadcast",
    "call_function",
    "col",
    "column",
    "desc",
    "desc_nulls_first",
    "desc_nulls_last",
    "expr",
    "lit",
    "when",
]


def col(col: str) -> Column:
    """The column that has a name."""
    return column_of(col)


column = col


def lit(col: Any) -> Column:
    """A constant."""
    return literal(col)


def expr(str: str) -> Column:
    """An expression in SQL."""
    return Column(op="sql", text=str)


def when(condition: Column, value: Any) -> Column:
    """The value where the condition holds. Go on with Column.when and Column.otherwise."""
    return call("when", checked("condition", condition), value)


def call_function(funcName: str, *cols: ColumnOrName) -> Column:
    """Calls a function by its name."""
    return call(funcName, *map(column_of, cols))


def broadcast(df: "DataFrame") -> "DataFrame":
    """The same rows. The server chooses how to join by itself."""
    return df.hint("broadcast")


def asc(col: ColumnOrName) -> Column:
    """Ascending order, with NULLs first."""
    return column_of(col).asc()


asc_nulls_first = asc


def asc_nulls_last(col: ColumnOrName) -> Column:
    """Ascending order, with NULLs last."""
    return column_of(col).asc_nulls_last()


def desc(col: ColumnOrName) -> Column:
    """Descending order, with NULLs last."""
    return column_of(col).desc()


desc_nulls_last = desc


def desc_nulls_first(col: ColumnOrName) -> Column:
    """Descending order, with NULLs first."""
    return column_of(col).desc_nulls_first()
