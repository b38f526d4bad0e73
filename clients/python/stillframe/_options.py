"""What readers and writers share: a format and its options."""

import os
from typing import Any, Self

Path = str | os.PathLike[str]


def as_text(value: object) -> str:
    """A setting as Spark spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


class Options:
    """Collects a format and options, whose names are in any case."""

    def __init__(self) -> None:
        self._format: str | None = None
        self._options: dict[str, str] = {}

    def format(self, source: str) -> Self:
        """Sets the format."""
        self._format = source
        return self

    def option(self, key: str, value: Any) -> Self:
        """Sets an option. None leaves it as it is."""
        if value is not None:
            self._options[key.lower()] = as_text(value)
        return self

    def options(self, **options: Any) -> Self:
        """Sets several options."""
        for key, value in options.items():
            self.option(key, value)
        return self
