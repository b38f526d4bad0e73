"""Arrays, maps, structs, and the generators that make rows of them."""

from collections.abc import Callable, Iterable
from typing import Any

from stillframe.column import Column, ColumnOrName, call, column_of, lambda_of
from stillframe.column import flatten as flatten_args

from ._arguments import column_or_int, given, optional

__all__ = [
    "array",
    "array_append",
    "array_compact",
    "array_contains",
    "array_distinct",
    "array_except",
    "array_intersect",
    "array_join",
    "array_max",
    "array_min",
    "array_position",
    "array_prepend",
    "array_remove",
    "array_repeat",
    "array_size",
    "array_sort",
    "array_union",
    "arrays_overlap",
    "arrays_zip",
    "cardinality",
    "create_map",
    "element_at",
    "explode",
    "explode_outer",
    "flatten",
    "get",
    "inline",
    "inline_outer",
    "map_concat",
    "map_contains_key",
    "map_entries",
    "map_from_arrays",
    "map_from_entries",
    "map_keys",
    "map_values",
    "named_struct",
    "posexplode",
    "posexplode_outer",
    "sequence",
    "size",
    "slice",
    "sort_array",
    "stack",
    "str_to_map",
    "struct",
    "try_element_at",
]


def struct(*cols: ColumnOrName | Iterable[ColumnOrName]) -> Column:
    """A struct of columns."""
    return call("struct", *map(column_of, flatten_args(cols)))


def named_struct(*cols: ColumnOrName) -> Column:
    """A struct of names and values in turn."""
    return call("named_struct", *map(column_of, cols))


def array(*cols: ColumnOrName | Iterable[ColumnOrName]) -> Column:
    """An array of columns."""
    return call("array", *map(column_of, flatten_args(cols)))


def size(col: ColumnOrName) -> Column:
    """The number of items in an array or a map."""
    return call("size", column_of(col))


def cardinality(col: ColumnOrName) -> Column:
    """The number of items in an array or a map."""
    return call("cardinality", column_of(col))


def array_size(col: ColumnOrName) -> Column:
    """The number of items in an array."""
    return call("array_size", column_of(col))


def get(col: ColumnOrName, index: ColumnOrName | int) -> Column:
    """An array's item, counted from 0, or NULL if there is none."""
    return call("get", column_of(col), column_or_int(index))


def element_at(col: ColumnOrName, extraction: Any) -> Column:
    """A map's value, or an array's item counted from 1 or back from -1."""
    return call("element_at", column_of(col), extraction)


def try_element_at(col: ColumnOrName, extraction: ColumnOrName) -> Column:
    """Like element_at, but NULL for an index outside the array."""
    return call("try_element_at", column_of(col), column_of(extraction))


def slice(x: ColumnOrName, start: ColumnOrName | int, length: ColumnOrName | int) -> Column:
    """A number of items from a start, which counts from 1 or back from -1."""
    return call("slice", column_of(x), column_or_int(start), column_or_int(length))


def array_contains(col: ColumnOrName, value: Any) -> Column:
    """Whether an array has a value."""
    return call("array_contains", column_of(col), value)


def array_position(col: ColumnOrName, value: Any) -> Column:
    """Where a value first occurs, from 1, or else 0."""
    return call("array_position", column_of(col), value)


def array_remove(col: ColumnOrName, element: Any) -> Column:
    """An array without the items that equal a value."""
    return call("array_remove", column_of(col), element)


def array_append(col: ColumnOrName, value: Any) -> Column:
    """An array with a value at its end."""
    return call("array_append", column_of(col), value)


def array_prepend(col: ColumnOrName, value: Any) -> Column:
    """An array with a value at its start."""
    return call("array_prepend", column_of(col), value)


def array_compact(col: ColumnOrName) -> Column:
    """An array without its NULLs."""
    return call("array_compact", column_of(col))


def array_distinct(col: ColumnOrName) -> Column:
    """An array without repeated items."""
    return call("array_distinct", column_of(col))


def array_union(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct items of either array."""
    return call("array_union", column_of(col1), column_of(col2))


def array_intersect(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct items that are in both arrays."""
    return call("array_intersect", column_of(col1), column_of(col2))


def array_except(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The distinct items that are only in the first array."""
    return call("array_except", column_of(col1), column_of(col2))


def arrays_overlap(a1: ColumnOrName, a2: ColumnOrName) -> Column:
    """Whether two arrays share an item."""
    return call("arrays_overlap", column_of(a1), column_of(a2))


def array_join(col: ColumnOrName, delimiter: str, null_replacement: str | None = None) -> Column:
    """The items joined as text. NULLs are left out unless they have a replacement."""
    return call("array_join", column_of(col), delimiter, *given(null_replacement))


def array_min(col: ColumnOrName) -> Column:
    """An array's least item."""
    return call("array_min", column_of(col))


def array_max(col: ColumnOrName) -> Column:
    """An array's greatest item."""
    return call("array_max", column_of(col))


def sort_array(col: ColumnOrName, asc: bool = True) -> Column:
    """An array in order, with NULL as the least value."""
    return call("sort_array", column_of(col), asc)


def array_sort(col: ColumnOrName, comparator: Callable[[Column, Column], Column] | None = None) -> Column:
    """An array in ascending order with NULLs last, or in a comparator's order."""
    return call("array_sort", column_of(col), *([lambda_of(comparator)] if comparator else []))


def flatten(col: ColumnOrName) -> Column:
    """The items of an array of arrays, as one array."""
    return call("flatten", column_of(col))


def sequence(start: ColumnOrName, stop: ColumnOrName, step: ColumnOrName | None = None) -> Column:
    """The integers or times from start to stop, both included."""
    return call("sequence", column_of(start), column_of(stop), *optional(step))


def array_repeat(col: ColumnOrName, count: ColumnOrName | int) -> Column:
    """An array that has a value a number of times."""
    return call("array_repeat", column_of(col), column_or_int(count))


def arrays_zip(*cols: ColumnOrName) -> Column:
    """An array of structs, each with the items that the arrays have at one index."""
    return call("arrays_zip", *map(column_of, cols))


def create_map(*cols: ColumnOrName | Iterable[ColumnOrName]) -> Column:
    """A map of keys and values in turn."""
    return call("map", *map(column_of, flatten_args(cols)))


def map_from_arrays(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """A map of an array of keys and an array of values."""
    return call("map_from_arrays", column_of(col1), column_of(col2))


def map_from_entries(col: ColumnOrName) -> Column:
    """A map of an array of structs, each a key and a value."""
    return call("map_from_entries", column_of(col))


def map_keys(col: ColumnOrName) -> Column:
    """A map's keys."""
    return call("map_keys", column_of(col))


def map_values(col: ColumnOrName) -> Column:
    """A map's values."""
    return call("map_values", column_of(col))


def map_entries(col: ColumnOrName) -> Column:
    """A map's keys and values, as an array of structs."""
    return call("map_entries", column_of(col))


def map_concat(*cols: ColumnOrName | Iterable[ColumnOrName]) -> Column:
    """The entries of several maps, which must share no key."""
    return call("map_concat", *map(column_of, flatten_args(cols)))


def map_contains_key(col: ColumnOrName, value: Any) -> Column:
    """Whether a map has a key."""
    return call("map_contains_key", column_of(col), value)


def str_to_map(
    text: ColumnOrName, pairDelim: ColumnOrName | None = None, keyValueDelim: ColumnOrName | None = None
) -> Column:
    """Text split into a map by two regular expressions, by default a comma and a colon."""
    between = "," if pairDelim is None else column_of(pairDelim)
    within = ":" if keyValueDelim is None else column_of(keyValueDelim)
    return call("str_to_map", column_of(text), between, within)


def explode(col: ColumnOrName) -> Column:
    """A row for each item of an array or entry of a map."""
    return call("explode", column_of(col))


def explode_outer(col: ColumnOrName) -> Column:
    """Like explode, with a row of NULLs for an empty or NULL collection."""
    return call("explode_outer", column_of(col))


def posexplode(col: ColumnOrName) -> Column:
    """Like explode, with each item's index."""
    return call("posexplode", column_of(col))


def posexplode_outer(col: ColumnOrName) -> Column:
    """Like explode_outer, with each item's index."""
    return call("posexplode_outer", column_of(col))


def inline(col: ColumnOrName) -> Column:
    """A row for each struct in an array, with a column for each field."""
    return call("inline", column_of(col))


def inline_outer(col: ColumnOrName) -> Column:
    """Like inline, with a row of NULLs for an empty or NULL array."""
    return call("inline_outer", column_of(col))


def stack(*cols: ColumnOrName) -> Column:
    """A number of rows, then the values to deal out into them."""
    return call("stack", *map(column_of, cols))
