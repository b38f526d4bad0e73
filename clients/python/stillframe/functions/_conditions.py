"""Conditions, and the handling of NULL and NaN."""

from stillframe.column import Column, ColumnOrName, call, column_of

from ._arguments import given

__all__ = [
    "assert_true",
    "coalesce",
    "equal_null",
    "greatest",
    "ifnull",
    "isnan",
    "isnotnull",
    "isnull",
    "least",
    "nanvl",
    "nullif",
    "nullifzero",
    "nvl",
    "nvl2",
    "raise_error",
    "typeof",
    "zeroifnull",
]


def coalesce(*cols: ColumnOrName) -> Column:
    """The first value that is not NULL."""
    return call("coalesce", *map(column_of, cols))


def greatest(*cols: ColumnOrName) -> Column:
    """The largest value, skipping NULLs."""
    return call("greatest", *map(column_of, cols))


def least(*cols: ColumnOrName) -> Column:
    """The smallest value, skipping NULLs."""
    return call("least", *map(column_of, cols))


def nvl(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The first value, or the second if that is NULL."""
    return call("nvl", column_of(col1), column_of(col2))


def ifnull(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The first value, or the second if that is NULL."""
    return call("ifnull", column_of(col1), column_of(col2))


def nvl2(col1: ColumnOrName, col2: ColumnOrName, col3: ColumnOrName) -> Column:
    """The second value if the first is not NULL, and else the third."""
    return call("nvl2", column_of(col1), column_of(col2), column_of(col3))


def nullif(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The first value, or NULL if it equals the second."""
    return call("nullif", column_of(col1), column_of(col2))


def nanvl(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The first value, or the second if that is NaN."""
    return call("nanvl", column_of(col1), column_of(col2))


def equal_null(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Whether the values are equal, or both NULL."""
    return call("equal_null", column_of(col1), column_of(col2))


def nullifzero(col: ColumnOrName) -> Column:
    """The value, or NULL if it is 0."""
    return call("nullifzero", column_of(col))


def zeroifnull(col: ColumnOrName) -> Column:
    """The value, or 0 if it is NULL."""
    return call("zeroifnull", column_of(col))


def isnull(col: ColumnOrName) -> Column:
    """Whether the value is NULL."""
    return call("isnull", column_of(col))


def isnotnull(col: ColumnOrName) -> Column:
    """Whether the value is not NULL."""
    return call("isnotnull", column_of(col))


def isnan(col: ColumnOrName) -> Column:
    """Whether the value is NaN."""
    return call("isnan", column_of(col))


def typeof(col: ColumnOrName) -> Column:
    """The name of the value's type."""
    return call("typeof", column_of(col))


def assert_true(col: ColumnOrName, errMsg: Column | str | None = None) -> Column:
    """NULL if the condition holds. Otherwise the query fails."""
    return call("assert_true", column_of(col), *given(errMsg))


def raise_error(errMsg: Column | str) -> Column:
    """Fails the query with a message."""
    return call("raise_error", errMsg)
