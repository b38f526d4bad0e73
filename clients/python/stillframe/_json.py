"""Plans as JSON text."""

import json
import operator
from typing import Any

from stillframe.errors import wrong_type

NULL = object()  # null as the value of a field


class Encoded:
    """A part of a plan that is JSON already, so that no depth of nesting meets Python's recursion limit."""

    __slots__ = ("_json",)

    def __init__(self, **fields: Any) -> None:
        self._json = encode(fields)


def encode(value: Any) -> str:
    """Fields that are None are left out."""
    if isinstance(value, Encoded):
        return value._json
    if isinstance(value, dict):
        fields = (f"{json.dumps(key)}:{encode(item)}" for key, item in value.items() if item is not None)
        return "{" + ",".join(fields) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(encode, value)) + "]"
    if value is None or value is NULL:
        return "null"
    if isinstance(value, str | int | float):
        return json.dumps(value)
    if hasattr(type(value), "__index__"):  # NumPy's integers
        return str(operator.index(value))
    raise wrong_type("The argument", "text or a number", value)
