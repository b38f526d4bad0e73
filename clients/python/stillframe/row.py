"""Row: a tuple whose items have names."""

import functools
from collections.abc import Iterable
from typing import Any

from stillframe.errors import PySparkAttributeError, PySparkTypeError, PySparkValueError


class Row(tuple[Any, ...]):
    """`Row(a=1, b=2)` is a row. `Row("a", "b")` makes rows with those names when it is called."""

    __slots__ = ()
    __fields__: list[str]

    def __new__(cls, *args: Any, **kwargs: Any) -> "Row":
        if args and kwargs:
            raise PySparkValueError("CANNOT_SET_TOGETHER", "Give a Row values by position or by name.")
        return named_row(tuple(kwargs), kwargs.values()) if kwargs else tuple.__new__(cls, args)

    def __call__(self, *values: Any) -> "Row":
        if len(values) > len(self):
            raise PySparkValueError("TOO_MANY_VALUES", f"Expected {len(self)} values, got {len(values)}.")
        return named_row(tuple(self), values)

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        """The row as a dictionary. With `recursive`, so are the rows inside it."""
        if not hasattr(self, "__fields__"):
            raise PySparkTypeError("CANNOT_CONVERT_TYPE", "A Row with no names cannot be a dict.")
        return dict(zip(self.__fields__, map(_as_dicts, self) if recursive else self, strict=False))

    def __contains__(self, item: object) -> bool:
        return item in self.__fields__ if hasattr(self, "__fields__") else super().__contains__(item)

    def __getitem__(self, item: Any) -> Any:
        if isinstance(item, str):
            if item not in getattr(self, "__fields__", ()):
                raise PySparkValueError("FIELD_NOT_FOUND", f"The row has no field `{item}`.")
            item = self.__fields__.index(item)
        return tuple.__getitem__(self, item)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name not in getattr(self, "__fields__", ()):
            raise PySparkAttributeError("ATTRIBUTE_NOT_SUPPORTED", f"The row has no field `{name}`.")
        return tuple.__getitem__(self, self.__fields__.index(name))

    def __setattr__(self, name: str, value: object) -> None:
        raise RuntimeError("Row is read-only")

    def __reduce__(self) -> tuple[Any, ...]:
        if hasattr(self, "__fields__"):
            return named_row, (tuple(self.__fields__), tuple(self))
        return Row, tuple(self)

    def __repr__(self) -> str:
        if not hasattr(self, "__fields__"):
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{k}={v!r}' for k, v in zip(self.__fields__, self, strict=False))})"


@functools.lru_cache(maxsize=1024)
def row_class(names: tuple[str, ...]) -> type[Row]:
    """The names live in a class, so that a row costs no more than a tuple."""
    return type("Row", (Row,), {"__slots__": (), "__fields__": list(names)})


def named_row(names: tuple[str, ...], values: Iterable[Any]) -> Row:
    return tuple.__new__(row_class(names), values)


def _as_dicts(value: Any) -> Any:
    if isinstance(value, Row):
        return value.asDict(recursive=True)
    if isinstance(value, list):
        return [_as_dicts(item) for item in value]
    if isinstance(value, dict):
        return {key: _as_dicts(item) for key, item in value.items()}
    return value
