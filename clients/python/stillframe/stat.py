"""DataFrame.stat: statistics that are aggregates under another name."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from stillframe.column import Column, call, column_of, flatten
from stillframe.errors import PySparkValueError, unsupported

if TYPE_CHECKING:
    from stillframe.dataframe import DataFrame


def _number(name: str) -> Column:
    return column_of(name).cast("double")


class DataFrameStatFunctions:
    """As in Spark, corr and cov count NULL as 0, unlike the functions of those names."""

    def __init__(self, df: "DataFrame") -> None:
        self.df = df

    def _of_pair(self, function: str, col1: str, col2: str, otherwise: float) -> float:
        pair = (call("coalesce", _number(name), 0.0) for name in (col1, col2))
        (result,) = self.df._aggregate(call(function, *pair))
        return otherwise if result is None else float(result)

    def corr(self, col1: str, col2: str, method: str | None = None) -> float:
        """Pearson's correlation."""
        if method not in (None, "pearson"):
            raise unsupported(f"{method} correlation", "Use pearson.")
        spread = math.sqrt(self.cov(col1, col1) * self.cov(col2, col2))
        return self._of_pair("corr", col1, col2, math.nan) if spread else math.nan

    def cov(self, col1: str, col2: str) -> float:
        """The sample covariance."""
        return self._of_pair("covar_samp", col1, col2, 0.0)

    def approxQuantile(
        self, col: str | Sequence[str], probabilities: Sequence[float], relativeError: float
    ) -> list[Any]:
        """A column's quantiles, or a list of them for each of several columns. Missing values are skipped."""
        if relativeError < 0:
            raise PySparkValueError("NEGATIVE_VALUE", "relativeError cannot be negative.")
        wanted = [float(probability) for probability in probabilities]
        present = (call("when", ~_number(name).isNaN(), _number(name)) for name in flatten((col,)))
        found = self.df._aggregate(*(call("percentile_approx", number, wanted) for number in present))
        quantiles = [some or [] for some in found]
        return quantiles[0] if isinstance(col, str) else quantiles

    def crosstab(self, col1: str, col2: str) -> "DataFrame":
        """How often each pair of values occurs, with a row for each of col1 and a column for each of col2."""
        first, second = (call("coalesce", column_of(name).cast("string"), "null") for name in (col1, col2))
        pairs = self.df.select(first.alias("row"), second.alias("column"))
        counts = pairs.groupBy("row").pivot("column").count().fillna(0)
        return counts.toDF(f"{col1}_{col2}", *counts.columns[1:])
