"""spark.read: frames from files on the server."""

import os
from typing import TYPE_CHECKING, Any, Self

from stillframe.dataframe import DataFrame
from stillframe.errors import wrong_type
from stillframe.types import StructType

if TYPE_CHECKING:
    from stillframe.session import SparkSession

Path = str | os.PathLike[str]
Schema = StructType | str


def as_text(value: object) -> str:
    """A setting as Spark spells it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


class DataFrameReader:
    """Collects a format, a schema and options. docs/files.md lists the options."""

    def __init__(self, session: "SparkSession") -> None:
        self._session = session
        self._format: str | None = None
        self._schema: str | None = None
        self._options: dict[str, str] = {}

    def format(self, source: str) -> Self:
        """Sets the format."""
        self._format = source
        return self

    def schema(self, schema: Schema) -> Self:
        """Sets the columns and their types, so that they are not inferred."""
        if not isinstance(schema, StructType | str):
            raise wrong_type("schema", 'a StructType or text such as "a int, b date"', schema)
        self._schema = schema if isinstance(schema, str) else schema.toDDL()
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

    def load(
        self,
        path: Path | list[Path] | None = None,
        format: str | None = None,
        schema: Schema | None = None,
        **options: Any,
    ) -> DataFrame:
        """Reads files, folders or patterns."""
        self._format = format or self._format
        if schema is not None:
            self.schema(schema)
        options = dict(self.options(**options)._options)
        named = options.pop("path", [])
        path = named if path is None else path
        paths = [os.fspath(one) for one in (path if isinstance(path, list) else [path])]
        plan = {"op": "read", "format": self._format, "paths": paths, "schema": self._schema}
        return self._session._define(plan | {"options": options, "dialect": "spark"})

    def parquet(self, *paths: Path, **options: Any) -> DataFrame:
        """Reads Parquet."""
        return self.load(list(paths), "parquet", **options)

    def csv(
        self, path: Path | list[Path], schema: Schema | None = None, sep: str | None = None, **options: Any
    ) -> DataFrame:
        """Reads CSV."""
        return self.load(path, "csv", schema, sep=sep, **options)

    def json(self, path: Path | list[Path], schema: Schema | None = None, **options: Any) -> DataFrame:
        """Reads JSON."""
        return self.load(path, "json", schema, **options)

    def table(self, tableName: str) -> DataFrame:
        """The same as SparkSession.table."""
        return self._session.table(tableName)
