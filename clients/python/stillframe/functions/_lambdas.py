"""Functions that apply a function of Columns to the parts of an array or a map."""

from collections.abc import Callable

from stillframe.column import Column, ColumnOrName, call, column_of, lambda_of

__all__ = [
    "aggregate",
    "exists",
    "filter",
    "forall",
    "map_filter",
    "reduce",
    "transform",
    "transform_keys",
    "transform_values",
    "zip_with",
]


def transform(
    col: ColumnOrName, f: Callable[[Column], Column] | Callable[[Column, Column], Column]
) -> Column:
    """The result of f for each item. It can take the index too."""
    return call("transform", column_of(col), lambda_of(f))


def filter(col: ColumnOrName, f: Callable[[Column], Column] | Callable[[Column, Column], Column]) -> Column:
    """The items for which f holds. It can take the index too."""
    return call("filter", column_of(col), lambda_of(f))


def exists(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    """Whether f holds for any item."""
    return call("exists", column_of(col), lambda_of(f))


def forall(col: ColumnOrName, f: Callable[[Column], Column]) -> Column:
    """Whether f holds for all items."""
    return call("forall", column_of(col), lambda_of(f))


def aggregate(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    """Merges an array's items into a state one by one, then applies finish to it."""
    return _fold("aggregate", col, initialValue, merge, finish)


def reduce(
    col: ColumnOrName,
    initialValue: ColumnOrName,
    merge: Callable[[Column, Column], Column],
    finish: Callable[[Column], Column] | None = None,
) -> Column:
    """The same as aggregate, but for the name that the column gets."""
    return _fold("reduce", col, initialValue, merge, finish)


def _fold(name: str, col: ColumnOrName, start: ColumnOrName, *steps: Callable[..., Column] | None) -> Column:
    return call(name, column_of(col), column_of(start), *(lambda_of(f) for f in steps if f))


def zip_with(left: ColumnOrName, right: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The result of f for the items at each index. The shorter array is filled up with NULLs."""
    return call("zip_with", column_of(left), column_of(right), lambda_of(f))


def transform_keys(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """A map with f(key, value) as its keys."""
    return call("transform_keys", column_of(col), lambda_of(f))


def transform_values(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """A map with f(key, value) as its values."""
    return call("transform_values", column_of(col), lambda_of(f))


def map_filter(col: ColumnOrName, f: Callable[[Column, Column], Column]) -> Column:
    """The entries for which f(key, value) holds."""
    return call("map_filter", column_of(col), lambda_of(f))
