"""DataFrame: the operations that derive one frame from others."""

import itertools
import random
import re
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeAlias, overload

from stillframe._frame import Frame
from stillframe.column import Column, ColumnOrName, checked, column_of, flatten
from stillframe.errors import (
    PySparkAttributeError,
    PySparkIndexError,
    PySparkValueError,
    StillframeError,
    unsupported,
    wrong_type,
)
from stillframe.group import GroupedData
from stillframe.missing import DataFrameNaFunctions
from stillframe.stat import DataFrameStatFunctions
from stillframe.types import quoted

P = ParamSpec("P")
Columns: TypeAlias = ColumnOrName | Sequence[ColumnOrName]
Keys: TypeAlias = ColumnOrName | int | Sequence[ColumnOrName | int]

_RUNS_PYTHON = {"rdd", "foreach", "foreachPartition", "mapInPandas", "mapInArrow"}


class DataFrame(Frame):
    """A table that the server computes when an action asks for it. No operation changes a DataFrame."""

    # Columns

    def __getattr__(self, name: str) -> Column:
        if name in vars(self).get("_names", ()):
            return Column(
                op="column", name=quoted(name) if re.search(r"[.`*]", name) else name, frame=self._id
            )
        if name in _RUNS_PYTHON:
            raise unsupported(
                f"{name}, or any Python code on the server", "Use functions, or toLocalIterator."
            )
        raise PySparkAttributeError("ATTRIBUTE_NOT_SUPPORTED", f"The DataFrame has no attribute `{name}`.")

    @overload
    def __getitem__(self, item: int | str) -> Column: ...
    @overload
    def __getitem__(self, item: Column | list[Any] | tuple[Any, ...]) -> "DataFrame": ...
    def __getitem__(self, item: Any) -> "Column | DataFrame":
        if isinstance(item, str):
            column = Column(op="column", name=item, frame=self._id)
            if item != "*" and item not in self._names:
                self.select(column)  # raises now, as PySpark does, if there is no such column
            return column
        if isinstance(item, int):
            return Column(op="column", position=range(len(self._names))[item], frame=self._id)
        if isinstance(item, Column):
            return self.filter(item)
        if isinstance(item, list | tuple):
            return self.select(*item)
        raise wrong_type("item", "a name, a position, a Column or a list", item)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *filter(str.isidentifier, self._names)})

    def _ipython_key_completions_(self) -> list[str]:
        return self.columns

    def select(self, *cols: Columns) -> "DataFrame":
        """A frame of these columns."""
        return self._derive("project", columns=[column_of(col) for col in flatten(cols)])

    def selectExpr(self, *expr: str | list[str]) -> "DataFrame":
        """A frame of these expressions in SQL."""
        return self.select([Column(op="sql", text=text) for text in flatten(expr)])

    def withColumn(self, colName: str, col: Column) -> "DataFrame":
        """Adds a column, or replaces the one of that name."""
        return self.withColumns({colName: col})

    def withColumns(self, colsMap: dict[str, Column]) -> "DataFrame":
        """Adds columns, or replaces those of the same names."""
        columns = [checked("col", col) for col in colsMap.values()]
        return self._derive("withColumns", names=list(colsMap), columns=columns)

    def withColumnRenamed(self, existing: str, new: str) -> "DataFrame":
        """Renames a column, if there is one of that name."""
        return self.withColumnsRenamed({existing: new})

    def withColumnsRenamed(self, colsMap: dict[str, str]) -> "DataFrame":
        """Renames columns, from keys to values."""
        return self._derive("rename", names=list(colsMap), to=list(colsMap.values()))

    def toDF(self, *cols: str) -> "DataFrame":
        """Renames all columns."""
        return self._derive("toDF", names=cols)

    def drop(self, *cols: ColumnOrName) -> "DataFrame":
        """Leaves columns out. A name that no column has is ignored."""
        columns = [column_of(col) for col in cols if not isinstance(col, str)]
        return self._derive("drop", names=[col for col in cols if isinstance(col, str)], columns=columns)

    def alias(self, alias: str) -> "DataFrame":
        """Names the frame, so that later operations can say "alias.column"."""
        return self._derive("alias", name=alias)

    def unpivot(
        self, ids: Columns, values: Columns | None, variableColumnName: str, valueColumnName: str
    ) -> "DataFrame":
        """Turns columns into rows. Without `values`, all that are not ids are turned."""
        return self._derive(
            "unpivot",
            ids=[column_of(col) for col in flatten((ids,))],
            values=None if values is None else [column_of(col) for col in flatten((values,))],
            variable=variableColumnName,
            value=valueColumnName,
        )

    melt = unpivot

    # Rows

    def filter(self, condition: ColumnOrName) -> "DataFrame":
        """Keeps the rows that meet a condition: a Column, or an expression in SQL."""
        if isinstance(condition, str):
            condition = Column(op="sql", text=condition)
        return self._derive("filter", condition=checked("condition", condition))

    where = filter

    def _key(self, key: ColumnOrName | int) -> Column:
        if not isinstance(key, int):
            return column_of(key)
        if not 1 <= key <= len(self._names):
            raise PySparkIndexError("INDEX_OUT_OF_RANGE", f"Columns count from 1 to {len(self._names)}.")
        return Column(op="column", position=key - 1)

    def sort(self, *cols: Keys, ascending: bool | Sequence[bool | int] = True) -> "DataFrame":
        """Orders the rows. A number is a column counted from 1, descending if it is negative."""
        keys = flatten(cols)
        directions = ascending if isinstance(ascending, Sequence) else [ascending] * len(keys)
        if not keys or len(directions) != len(keys):
            raise PySparkValueError("LENGTH_SHOULD_BE_THE_SAME", "Give columns, and one direction for each.")
        by = [self._key(-key).desc() if isinstance(key, int) and key < 0 else self._key(key) for key in keys]
        return self._derive("sort", by=[c if up else c.desc() for c, up in zip(by, directions, strict=True)])

    orderBy = sortWithinPartitions = sort

    def limit(self, num: int) -> "DataFrame":
        """Keeps the first rows."""
        return self._derive("limit", count=num)

    def offset(self, num: int) -> "DataFrame":
        """Skips the first rows."""
        return self._derive("offset", count=num)

    def distinct(self) -> "DataFrame":
        """Keeps one of each set of equal rows."""
        return self._derive("distinct")

    def dropDuplicates(self, subset: Sequence[str] | None = None) -> "DataFrame":
        """Keeps one of each set of rows that are equal in these columns, or in all."""
        if isinstance(subset, str):
            raise wrong_type("subset", "a list of names", subset)
        return self._derive("distinct", names=None if subset is None else list(subset))

    drop_duplicates = dropDuplicates

    def sample(
        self,
        withReplacement: float | bool | None = None,
        fraction: float | None = None,
        seed: int | None = None,
    ) -> "DataFrame":
        """Keeps each row with a probability. Also called as sample(fraction, seed)."""
        if withReplacement is True:
            raise unsupported("sampling with replacement", "Sample without it.")
        if isinstance(withReplacement, float):
            fraction, seed = withReplacement, seed if fraction is None else int(fraction)
        if fraction is None:
            raise wrong_type("fraction", "a float", fraction)
        return self._derive("sample", fraction=fraction, seed=_seed(seed))

    def randomSplit(self, weights: Sequence[float], seed: int | None = None) -> list["DataFrame"]:
        """Deals the rows out to several frames, in proportion to their weights."""
        if sum(weights) <= 0 or min(weights) < 0:
            raise PySparkValueError(
                "VALUE_NOT_POSITIVE", "No weight can be negative, and one must be positive."
            )
        # Sums of 1/2^32 are exact, so that the parts meet with no gap and no overlap.
        edges = [round(edge / sum(weights) * 2**32) / 2**32 for edge in itertools.accumulate([0, *weights])]
        seed = _seed(seed)
        return [
            self._derive("sample", fraction=end - start, seed=seed, **{"from": start})
            for start, end in itertools.pairwise(edges)
        ]

    # Groups

    def groupBy(self, *cols: Keys) -> GroupedData:
        """Groups the rows that are equal in these columns."""
        return GroupedData(self, groupBy=[self._key(col) for col in flatten(cols)])

    groupby = groupBy

    def rollup(self, *cols: Keys) -> GroupedData:
        """Groups by these columns, and by each shorter start of the list."""
        return GroupedData(self, groupBy=[self._key(col) for col in flatten(cols)], grouping="rollup")

    def cube(self, *cols: Keys) -> GroupedData:
        """Groups by every subset of these columns."""
        return GroupedData(self, groupBy=[self._key(col) for col in flatten(cols)], grouping="cube")

    def agg(self, *exprs: Column | dict[str, str]) -> "DataFrame":
        """Aggregates all rows as one group."""
        return self.groupBy().agg(*exprs)

    def describe(self, *cols: str | list[str]) -> "DataFrame":
        """The count, mean, standard deviation, minimum and maximum of numbers and text."""
        return self._derive("describe", names=flatten(cols) or None)

    def summary(self, *statistics: str | list[str]) -> "DataFrame":
        """Like describe, with quartiles, or with the statistics that are named."""
        usual = ["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"]
        return self._derive("describe", statistics=flatten(statistics) or usual)

    # Two frames

    def _combine(self, op: str, other: "DataFrame", **fields: Any) -> "DataFrame":
        if not isinstance(other, DataFrame):
            raise wrong_type("other", "a DataFrame", other)
        if other._client is not self._client:
            raise StillframeError("FRAME_NOT_FOUND", "The two DataFrames belong to different sessions.")
        return self._define({"op": op, "left": self._plan, "right": other._plan, **fields})

    def join(self, other: "DataFrame", on: Columns | None = None, how: str | None = None) -> "DataFrame":
        """Joins on columns that both sides have, or on conditions."""
        keys = [] if on is None else flatten((on,))
        if all(isinstance(key, str) for key in keys):
            return self._combine("join", other, how=how, on=keys or None)
        condition = checked("on", keys[0])
        for key in keys[1:]:
            condition &= checked("on", key)
        return self._combine("join", other, how=how, condition=condition)

    def crossJoin(self, other: "DataFrame") -> "DataFrame":
        """Every pair of rows."""
        return self.join(other, how="cross")

    def union(self, other: "DataFrame") -> "DataFrame":
        """The rows of both, with columns matched by position. Duplicates are kept."""
        return self._combine("union", other)

    unionAll = union

    def unionByName(self, other: "DataFrame", allowMissingColumns: bool = False) -> "DataFrame":
        """The rows of both, with columns matched by name."""
        return self._combine("union", other, byName=True, allowMissing=allowMissingColumns)

    def intersect(self, other: "DataFrame") -> "DataFrame":
        """The distinct rows that are in both."""
        return self._combine("intersect", other)

    def intersectAll(self, other: "DataFrame") -> "DataFrame":
        """The rows that are in both, as often as in the one that has fewer."""
        return self._combine("intersect", other, all=True)

    def subtract(self, other: "DataFrame") -> "DataFrame":
        """The distinct rows that the other lacks."""
        return self._combine("except", other)

    def exceptAll(self, other: "DataFrame") -> "DataFrame":
        """The rows, less one for each equal row of the other."""
        return self._combine("except", other, all=True)

    # Missing values and statistics

    @property
    def na(self) -> DataFrameNaFunctions:
        return DataFrameNaFunctions(self)

    @property
    def stat(self) -> DataFrameStatFunctions:
        return DataFrameStatFunctions(self)

    def fillna(self, value: Any, subset: str | Sequence[str] | None = None) -> "DataFrame":
        """See DataFrameNaFunctions.fill."""
        return self.na.fill(value, subset)

    def dropna(
        self, how: str = "any", thresh: int | None = None, subset: str | Sequence[str] | None = None
    ) -> "DataFrame":
        """See DataFrameNaFunctions.drop."""
        return self.na.drop(how, thresh, subset)

    def replace(self, to_replace: Any, value: Any = ..., subset: Sequence[str] | None = None) -> "DataFrame":
        """See DataFrameNaFunctions.replace."""
        return self.na.replace(to_replace, value, subset)

    def corr(self, col1: str, col2: str, method: str | None = None) -> float:
        """See DataFrameStatFunctions.corr."""
        return self.stat.corr(col1, col2, method)

    def cov(self, col1: str, col2: str) -> float:
        """See DataFrameStatFunctions.cov."""
        return self.stat.cov(col1, col2)

    def approxQuantile(
        self, col: str | Sequence[str], probabilities: Sequence[float], relativeError: float
    ) -> list[Any]:
        """See DataFrameStatFunctions.approxQuantile."""
        return self.stat.approxQuantile(col, probabilities, relativeError)

    def crosstab(self, col1: str, col2: str) -> "DataFrame":
        """See DataFrameStatFunctions.crosstab."""
        return self.stat.crosstab(col1, col2)

    # Chaining, and advice that one server has no use for

    def transform(
        self, func: Callable[Concatenate["DataFrame", P], "DataFrame"], *args: P.args, **kwargs: P.kwargs
    ) -> "DataFrame":
        """Applies a function, for chaining."""
        return func(self, *args, **kwargs)

    def repartition(self, numPartitions: int | ColumnOrName, *cols: ColumnOrName) -> "DataFrame":
        """The same rows. The server divides its work by itself."""
        return self._unchanged()

    repartitionByRange = repartition

    def coalesce(self, numPartitions: int) -> "DataFrame":
        """The same rows. The server divides its work by itself."""
        return self._unchanged()

    def hint(self, name: str, *parameters: Any) -> "DataFrame":
        """The same rows. The server plans by itself."""
        return self._unchanged()


def _seed(seed: int | None) -> int:
    return random.getrandbits(53) if seed is None else seed
