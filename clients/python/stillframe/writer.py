"""df.write: a frame's rows into files and tables on the server."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

from stillframe._options import Options, Path
from stillframe.column import flatten
from stillframe.errors import PySparkValueError, unsupported

if TYPE_CHECKING:
    from stillframe._frame import Frame

Names = str | Sequence[str]


class DataFrameWriter(Options):
    """Collects a format, a mode, partition columns and options. A write that fails changes nothing."""

    def __init__(self, frame: "Frame") -> None:
        super().__init__()
        self._frame = frame
        self._mode: str | None = None
        self._partitions: list[str] | None = None

    def mode(self, saveMode: str | None) -> Self:
        """Says what to do if there is data already: error, append, overwrite or ignore."""
        if saveMode is not None:
            mode = saveMode.lower()
            self._mode = "error" if mode in ("errorifexists", "default") else mode
        return self

    def partitionBy(self, *cols: Names) -> Self:
        """Puts the rows in a folder for each value of these columns."""
        self._partitions = list(flatten(cols))
        return self

    def bucketBy(self, *_: Any) -> Self:
        """Is refused, as it is for Spark's Delta tables."""
        raise unsupported("bucketBy or sortBy", "Use partitionBy, or sort the frame before you write it.")

    sortBy = bucketBy

    def _set(self, format: str | None, mode: str | None, by: Names | None, options: dict[str, Any]) -> None:
        self._format = format or self._format
        self.mode(mode).options(**options)
        if by is not None:
            self.partitionBy(by)

    def _write(self, **fields: Any) -> None:
        body = {"format": self._format, "mode": self._mode, "partitionBy": self._partitions}
        self._frame._store("write", dialect="spark", **(body | {"options": self._options} | fields))

    def save(
        self,
        path: Path | None = None,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: Any,
    ) -> None:
        """Writes to a path, by default as Parquet."""
        self._set(format, mode, partitionBy, options)
        options = dict(self._options)
        named = options.pop("path", None)
        if (path := path or named) is None:
            raise PySparkValueError("PATH_NOT_SET", "Give save a path, or use saveAsTable.")
        self._write(path=os.fspath(path), format=self._format or "parquet", options=options)

    def parquet(
        self,
        path: Path,
        mode: str | None = None,
        partitionBy: Names | None = None,
        compression: str | None = None,
    ) -> None:
        """Writes Parquet."""
        self.save(path, "parquet", mode, partitionBy, compression=compression)

    def csv(
        self,
        path: Path,
        mode: str | None = None,
        compression: str | None = None,
        sep: str | None = None,
        **options: Any,
    ) -> None:
        """Writes CSV."""
        self.save(path, "csv", mode, compression=compression, sep=sep, **options)

    def json(
        self, path: Path, mode: str | None = None, compression: str | None = None, **options: Any
    ) -> None:
        """Writes JSON, one row on each line."""
        self.save(path, "json", mode, compression=compression, **options)

    def saveAsTable(
        self,
        name: str,
        format: str | None = None,
        mode: str | None = None,
        partitionBy: Names | None = None,
        **options: Any,
    ) -> None:
        """Writes to a table of the warehouse, and matches columns by name. A missing schema is created."""
        self._set(format, mode, partitionBy, options)
        self._write(table=name)

    def insertInto(self, tableName: str, overwrite: bool | None = None) -> None:
        """Appends to a table that exists, or replaces its rows, and matches columns by position."""
        if overwrite is None:
            overwrite = self._mode == "overwrite"
        self._write(table=tableName, mode="overwrite" if overwrite else "append", byPosition=True)
