"""The part of a DataFrame that stands for a frame on the server: its schema, its rows and its storage."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self, overload

import pyarrow as pa

from stillframe import _display, _results
from stillframe.column import Column, call, column_of
from stillframe.errors import wrong_type
from stillframe.row import Row
from stillframe.storagelevel import StorageLevel, level_named, name_of
from stillframe.streaming import DataStreamWriter
from stillframe.types import StructType
from stillframe.writer import DataFrameWriter

if TYPE_CHECKING:
    import pandas

    from stillframe.session import SparkSession

NOTEBOOK_ROWS, NOTEBOOK_CHARACTERS = 20, 100


class Frame:
    """Holds a frame from when it is defined until it is garbage."""

    def __init__(self, session: "SparkSession", defined: dict[str, Any]) -> None:
        self._session, self._client = session, session._client
        self._id: str = defined["frame"]
        self._names: list[str] = [column["name"] for column in defined["columns"]]
        self._plan = {"op": "frame", "id": self._id}
        self._schema: Any = None
        self._streaming: bool = defined.get("streaming", False)
        self.checkpointPath: str | None = defined.get("path") or None

    def __del__(self) -> None:
        self._client.release_later(self._id)

    def __copy__(self) -> Self:
        return self  # a second holder would release the frame under the first

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _over(self, op: str, **fields: Any) -> dict[str, Any]:
        return {"op": op, "input": self._plan, **fields}

    def _define(self, plan: dict[str, Any]) -> Self:
        return type(self)(self._session, self._client.act("define", plan=plan))

    def _derive(self, op: str, **fields: Any) -> Self:
        return self._define(self._over(op, **fields))

    def _act(self, action: str, **body: Any) -> Any:
        return self._client.act(action, frame=self._id, **body)

    def _rows(self, plan: dict[str, Any]) -> list[Row]:
        rows: list[Row] = []
        for batch in self._client.read(plan).to_batches():
            rows += _results.rows_of(batch)
        return rows

    def _aggregate(self, *columns: Column) -> Row:
        return self._rows(self._over("aggregate", columns=columns))[0]

    @property
    def sparkSession(self) -> "SparkSession":
        return self._session

    @property
    def columns(self) -> list[str]:
        return list(self._names)

    @property
    def schema(self) -> StructType:
        self._schema = self._schema or self._act("schema")["schema"]
        return StructType.fromJson(self._schema)

    @property
    def dtypes(self) -> list[tuple[str, str]]:
        return [(field.name, field.dataType.simpleString()) for field in self.schema]

    @property
    def isStreaming(self) -> bool:
        return self._streaming

    @property
    def write(self) -> DataFrameWriter:
        return DataFrameWriter(self)

    @property
    def writeStream(self) -> DataStreamWriter:
        return DataStreamWriter(self)

    def printSchema(self, level: int | None = None) -> None:
        """Prints the schema as a tree, down to a level."""
        print(self.schema.treeString(level or 0))

    def explain(self, extended: bool | str | None = None, mode: str | None = None) -> None:
        """Prints what an action would read and do. All modes print the same."""
        print(self._act("explain")["text"])

    def __repr__(self) -> str:
        return f"DataFrame[{', '.join(f'{name}: {kind}' for name, kind in self.dtypes)}]"

    # Rows

    def collect(self) -> list[Row]:
        """All the rows."""
        return self._rows(self._plan)

    def take(self, num: int) -> list[Row]:
        """The first rows."""
        return self._rows(self._over("limit", count=num))

    def tail(self, num: int) -> list[Row]:
        """The last rows."""
        kept: list[pa.RecordBatch] = []
        count = 0
        for batch in self._client.stream(self._plan):
            kept.append(batch)
            count += len(batch)
            while kept and count - len(kept[0]) >= num:
                count -= len(kept.pop(0))
        if kept:
            kept[0] = kept[0].slice(max(0, count - num))
        return [row for batch in kept for row in _results.rows_of(batch)]

    @overload
    def head(self) -> Row | None: ...
    @overload
    def head(self, n: int) -> list[Row]: ...
    def head(self, n: int | None = None) -> Row | list[Row] | None:
        """The first row, or a list of the first n."""
        return self.first() if n is None else self.take(n)

    def first(self) -> Row | None:
        """The first row, or None."""
        return next(iter(self.take(1)), None)

    def count(self) -> int:
        """The number of rows."""
        return int(self._aggregate(call("count", 1))[0])

    def isEmpty(self) -> bool:
        """Whether there are no rows."""
        return not self.take(1)

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Row]:
        """The rows, with one batch of them in memory at a time."""
        for batch in self._client.stream(self._plan):
            yield from _results.rows_of(batch)

    def toArrow(self) -> pa.Table:
        """All the rows, as an Arrow table."""
        return _results.with_durations(self._client.read(self._plan))

    def toPandas(self) -> "pandas.DataFrame":
        """All the rows, as a pandas DataFrame."""
        return _results.pandas_of(self._client.read(self._plan))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets Polars, DuckDB and others take the frame directly."""
        reader = self._client.stream(self._plan)
        if "interval" in str(reader.schema.types) and "interval year" not in self.schema.simpleString():
            reader = _results.stream_with_durations(reader)
        return reader.__arrow_c_stream__(requested_schema)

    def _shown(self, n: int) -> tuple[list[Row], bool]:
        n = max(n, 0)
        rows = self._rows({"op": "show", "input": self._over("limit", count=min(n + 1, 2**31 - 1))})
        return rows[:n], len(rows) > n

    def show(self, n: int = 20, truncate: bool | int = True, vertical: bool = False) -> None:
        """Prints the first rows. Cells are cut to 20 characters, or to as many as `truncate` says."""
        if not isinstance(n, int) or isinstance(n, bool):
            raise wrong_type("n", "an int", n)
        limit = 20 if truncate is True else int(truncate)
        print(_display.text_table(self._names, *self._shown(n), limit, vertical))

    def _repr_html_(self) -> str | None:
        if self._streaming:
            return None
        return _display.html_table(self._names, *self._shown(NOTEBOOK_ROWS), NOTEBOOK_CHARACTERS)

    # Storage

    def _store(self, action: str, **body: Any) -> Any:
        with _display.progress_bar(action) as progress:
            return self._act(action, progress=progress, **body)

    def cache(self, *, place: str | None = None) -> Self:
        """Computes the frame now, and freezes it as a snapshot that all derived frames read.

        With place="cluster", the Spark cluster that the frame runs on stores the snapshot.
        """
        self._store("cache", place=place)
        return self

    def persist(self, storageLevel: StorageLevel | None = None) -> Self:
        """The same as cache. Only a session in classic mode heeds the level."""
        self._store("persist", storageLevel=None if storageLevel is None else name_of(storageLevel))
        return self

    def unpersist(self, blocking: bool = False) -> Self:
        """Destroys a cached frame, and with it the frames that read its snapshot."""
        self._act("unpersist", blocking=blocking)
        return self

    @property
    def storageLevel(self) -> StorageLevel:
        return level_named(self._act("storageLevel")["storageLevel"])

    @property
    def is_cached(self) -> bool:
        return self.storageLevel != StorageLevel.NONE

    def checkpoint(self, eager: bool = True) -> Self:
        """A new frame with no lineage. Its files, at its checkpointPath, outlive the session."""
        return type(self)(self._session, self._store("checkpoint", eager=eager))

    def localCheckpoint(self, eager: bool = True, storageLevel: StorageLevel | None = None) -> Self:
        """A new frame with no lineage, which ends with the session."""
        return type(self)(self._session, self._store("checkpoint", eager=eager, local=True))

    def createTempView(self, name: str) -> None:
        """Names the frame in this session."""
        self._act("createView", name=name)

    def createOrReplaceTempView(self, name: str) -> None:
        """Names the frame in this session, in place of any other of that name."""
        self._act("createView", name=name, replace=True)

    registerTempTable = createOrReplaceTempView

    def createGlobalTempView(self, name: str) -> None:
        """Publishes a copy of the frame's plan to all sessions, as global_temp.name."""
        self._act("createView", name=name, **{"global": True})

    def createOrReplaceGlobalTempView(self, name: str) -> None:
        """Publishes a copy of the frame's plan to all sessions, in place of any other of that name."""
        self._act("createView", name=name, replace=True, **{"global": True})

    def _unchanged(self) -> Self:
        return self._derive("project", columns=[column_of("*")])
