"""JSON as text."""

from collections.abc import Mapping
from typing import Any

from stillframe.column import Column, ColumnOrName, call, column_of
from stillframe.types import DataType

__all__ = ["from_json", "get_json_object", "json_array_length", "json_object_keys", "json_tuple", "to_json"]


def _options(options: Mapping[str, Any] | None) -> list[Column]:
    return [call("map", *(str(part) for option in options.items() for part in option))] if options else []


def get_json_object(col: ColumnOrName, path: str) -> Column:
    """The part at a path such as $.a[0].b, as text."""
    return call("get_json_object", column_of(col), path)


def json_tuple(col: ColumnOrName, *fields: str) -> Column:
    """A column for each of some members of an object, as text."""
    return call("json_tuple", column_of(col), *fields)


def json_array_length(col: ColumnOrName) -> Column:
    """The number of items, if the text is an array."""
    return call("json_array_length", column_of(col))


def json_object_keys(col: ColumnOrName) -> Column:
    """The names of the members, if the text is an object."""
    return call("json_object_keys", column_of(col))


def from_json(
    col: ColumnOrName, schema: DataType | Column | str, options: Mapping[str, Any] | None = None
) -> Column:
    """The text as a struct, an array or a map. What does not fit the schema is NULL."""
    ddl = schema._ddl() if isinstance(schema, DataType) else schema
    return call("from_json", column_of(col), ddl, *_options(options))


def to_json(col: ColumnOrName, options: Mapping[str, Any] | None = None) -> Column:
    """A struct, an array or a map as text."""
    return call("to_json", column_of(col), *_options(options))
