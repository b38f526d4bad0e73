"""Aggregates and window functions."""

from collections.abc import Sequence
from typing import Any

from stillframe.column import Column, ColumnOrName, call, column_of

__all__ = [
    "any_value",
    "approx_count_distinct",
    "approx_percentile",
    "array_agg",
    "avg",
    "bit_and",
    "bit_or",
    "bit_xor",
    "bool_and",
    "bool_or",
    "collect_list",
    "collect_set",
    "corr",
    "count",
    "countDistinct",
    "count_distinct",
    "count_if",
    "covar_pop",
    "covar_samp",
    "cume_dist",
    "dense_rank",
    "every",
    "first",
    "first_value",
    "grouping",
    "grouping_id",
    "kurtosis",
    "lag",
    "last",
    "last_value",
    "lead",
    "listagg",
    "listagg_distinct",
    "max",
    "max_by",
    "mean",
    "median",
    "min",
    "min_by",
    "mode",
    "nth_value",
    "ntile",
    "percent_rank",
    "percentile",
    "percentile_approx",
    "product",
    "rank",
    "row_number",
    "skewness",
    "some",
    "std",
    "stddev",
    "stddev_pop",
    "stddev_samp",
    "string_agg",
    "string_agg_distinct",
    "sum",
    "sumDistinct",
    "sum_distinct",
    "var_pop",
    "var_samp",
    "variance",
]


def count(col: ColumnOrName) -> Column:
    """The number of values that are not NULL, or of rows for '*'."""
    if isinstance(col, Column) and col._json == column_of("*")._json:
        return call("count", 1)
    return call("count", column_of(col))


def count_distinct(col: ColumnOrName, *cols: ColumnOrName) -> Column:
    """The number of distinct combinations that have no NULL."""
    return call("count", *map(column_of, (col, *cols)), distinct=True)


countDistinct = count_distinct


def approx_count_distinct(col: ColumnOrName, rsd: float | None = None) -> Column:
    """The number of distinct values. It is exact, whatever rsd allows."""
    return call("approx_count_distinct", column_of(col))


def count_if(col: ColumnOrName) -> Column:
    """The number of rows in which a condition holds."""
    return call("count_if", column_of(col))


def sum(col: ColumnOrName) -> Column:
    """The sum."""
    return call("sum", column_of(col))


def sum_distinct(col: ColumnOrName) -> Column:
    """The sum of the distinct values."""
    return call("sum", column_of(col), distinct=True)


sumDistinct = sum_distinct


def avg(col: ColumnOrName) -> Column:
    """The mean."""
    return call("avg", column_of(col))


mean = avg


def product(col: ColumnOrName) -> Column:
    """The product, as a double."""
    return call("product", column_of(col))


def min(col: ColumnOrName) -> Column:
    """The least value."""
    return call("min", column_of(col))


def max(col: ColumnOrName) -> Column:
    """The greatest value."""
    return call("max", column_of(col))


def min_by(col: ColumnOrName, ord: ColumnOrName) -> Column:
    """The value in the row where ord is least."""
    return call("min_by", column_of(col), column_of(ord))


def max_by(col: ColumnOrName, ord: ColumnOrName) -> Column:
    """The value in the row where ord is greatest."""
    return call("max_by", column_of(col), column_of(ord))


def first(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The first value."""
    return call("first", column_of(col), ignorenulls)


def last(col: ColumnOrName, ignorenulls: bool = False) -> Column:
    """The last value."""
    return call("last", column_of(col), ignorenulls)


def first_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    """The first value."""
    return call("first_value", column_of(col), False if ignoreNulls is None else ignoreNulls)


def last_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    """The last value."""
    return call("last_value", column_of(col), False if ignoreNulls is None else ignoreNulls)


def any_value(col: ColumnOrName, ignoreNulls: bool | Column | None = None) -> Column:
    """One of the values."""
    return call("any_value", column_of(col), False if ignoreNulls is None else ignoreNulls)


def collect_list(col: ColumnOrName) -> Column:
    """An array of the values that are not NULL."""
    return call("collect_list", column_of(col))


def array_agg(col: ColumnOrName) -> Column:
    """An array of the values that are not NULL."""
    return call("array_agg", column_of(col))


def collect_set(col: ColumnOrName) -> Column:
    """An array of the distinct values that are not NULL."""
    return call("collect_set", column_of(col))


def listagg(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The values joined as text."""
    return call("listagg", column_of(col), delimiter)


def string_agg(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The values joined as text."""
    return call("string_agg", column_of(col), delimiter)


def listagg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The distinct values joined as text."""
    return call("listagg", column_of(col), delimiter, distinct=True)


def string_agg_distinct(col: ColumnOrName, delimiter: Column | str | bytes | None = None) -> Column:
    """The distinct values joined as text."""
    return call("string_agg", column_of(col), delimiter, distinct=True)


def bool_and(col: ColumnOrName) -> Column:
    """Whether all values are true."""
    return call("bool_and", column_of(col))


def every(col: ColumnOrName) -> Column:
    """Whether all values are true."""
    return call("every", column_of(col))


def bool_or(col: ColumnOrName) -> Column:
    """Whether any value is true."""
    return call("bool_or", column_of(col))


def some(col: ColumnOrName) -> Column:
    """Whether any value is true."""
    return call("some", column_of(col))


def bit_and(col: ColumnOrName) -> Column:
    """The bits that are set in all values."""
    return call("bit_and", column_of(col))


def bit_or(col: ColumnOrName) -> Column:
    """The bits that are set in any value."""
    return call("bit_or", column_of(col))


def bit_xor(col: ColumnOrName) -> Column:
    """The bits that are set in an odd number of values."""
    return call("bit_xor", column_of(col))


def stddev(col: ColumnOrName) -> Column:
    """The standard deviation of a sample."""
    return call("stddev", column_of(col))


def std(col: ColumnOrName) -> Column:
    """The standard deviation of a sample."""
    return call("std", column_of(col))


def stddev_samp(col: ColumnOrName) -> Column:
    """The standard deviation of a sample."""
    return call("stddev_samp", column_of(col))


def stddev_pop(col: ColumnOrName) -> Column:
    """The standard deviation of a population."""
    return call("stddev_pop", column_of(col))


def variance(col: ColumnOrName) -> Column:
    """The variance of a sample."""
    return call("variance", column_of(col))


def var_samp(col: ColumnOrName) -> Column:
    """The variance of a sample."""
    return call("var_samp", column_of(col))


def var_pop(col: ColumnOrName) -> Column:
    """The variance of a population."""
    return call("var_pop", column_of(col))


def skewness(col: ColumnOrName) -> Column:
    """The skewness of a population."""
    return call("skewness", column_of(col))


def kurtosis(col: ColumnOrName) -> Column:
    """The excess kurtosis of a population."""
    return call("kurtosis", column_of(col))


def corr(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """Pearson's correlation coefficient."""
    return call("corr", column_of(col1), column_of(col2))


def covar_samp(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The covariance of a sample."""
    return call("covar_samp", column_of(col1), column_of(col2))


def covar_pop(col1: ColumnOrName, col2: ColumnOrName) -> Column:
    """The covariance of a population."""
    return call("covar_pop", column_of(col1), column_of(col2))


def median(col: ColumnOrName) -> Column:
    """The median."""
    return call("median", column_of(col))


def mode(col: ColumnOrName, deterministic: bool = False) -> Column:
    """The most frequent value: the least of several if deterministic, and else any."""
    return call("mode", column_of(col), deterministic)


def percentile(
    col: ColumnOrName, percentage: Column | float | Sequence[float], frequency: Column | int = 1
) -> Column:
    """The percentile at a fraction from 0 to 1, or at each of several, interpolated."""
    return call("percentile", column_of(col), percentage, frequency)


def percentile_approx(
    col: ColumnOrName, percentage: Column | float | Sequence[float], accuracy: Column | int = 10000
) -> Column:
    """The least value that a fraction of the values do not exceed. It is exact."""
    return call("percentile_approx", column_of(col), percentage, accuracy)


def approx_percentile(
    col: ColumnOrName, percentage: Column | float | Sequence[float], accuracy: Column | int = 10000
) -> Column:
    """The least value that a fraction of the values do not exceed. It is exact."""
    return call("approx_percentile", column_of(col), percentage, accuracy)


def grouping(col: ColumnOrName) -> Column:
    """1 in the rows of a rollup or a cube that total over a column, and else 0."""
    return call("grouping", column_of(col))


def grouping_id(*cols: ColumnOrName) -> Column:
    """The grouping of each column, as the bits of a number."""
    return call("grouping_id", *map(column_of, cols))


def row_number() -> Column:
    """The row's position in its partition, from 1."""
    return call("row_number")


def rank() -> Column:
    """The row's rank, with gaps after ties."""
    return call("rank")


def dense_rank() -> Column:
    """The row's rank, without gaps."""
    return call("dense_rank")


def percent_rank() -> Column:
    """The row's rank, scaled from 0 to 1."""
    return call("percent_rank")


def cume_dist() -> Column:
    """The fraction of rows that come before the row or tie with it."""
    return call("cume_dist")


def ntile(n: int) -> Column:
    """Which of n equal parts the row is in, from 1."""
    return call("ntile", n)


def lag(col: ColumnOrName, offset: int = 1, default: Any = None) -> Column:
    """The value in an earlier row, or the default if there is none."""
    return call("lag", column_of(col), offset, default)


def lead(col: ColumnOrName, offset: int = 1, default: Any = None) -> Column:
    """The value in a later row, or the default if there is none."""
    return call("lead", column_of(col), offset, default)


def nth_value(col: ColumnOrName, offset: int, ignoreNulls: bool | None = False) -> Column:
    """The value in a row of the frame, counted from 1."""
    return call("nth_value", column_of(col), offset, bool(ignoreNulls))
