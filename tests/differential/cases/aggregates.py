from datetime import date, timedelta
from decimal import Decimal

TABLES = {
    "t": (
        "id int, g string, i int, x double, d decimal(10,2), s string, b boolean, day date",
        [
            (1, "a", None, 1.5, Decimal("1.25"), "é", True, date(2024, 2, 29)),
            (2, "a", -7, -2.25, Decimal("-0.01"), "Z", False, None),
            (3, "a", 4, None, Decimal("7.01"), None, None, date(1969, 12, 31)),
            (4, "b", 4, 10.0, Decimal("-2.00"), "日本", True, date(2000, 1, 1)),
            (5, "b", 2147483647, 3.0, Decimal("-0.03"), "Z", True, date(2000, 1, 2)),
            (7, None, None, None, None, None, None, None),
        ],
    ),
    "edge": (
        "n bigint, x double, f float, d decimal(38,18), span interval day to second",
        [
            (2**63 - 1, float("nan"), 1.5, Decimal("1234567890123.000000000000000001"), timedelta(days=1)),
            (1, 1.0, 2.25, Decimal("0.000000000000000001"), timedelta(microseconds=-3)),
            (None, None, None, Decimal("-2"), None),
        ],
    ),
}

PROGRAMS = """
[F.count("*"), F.count("i"), F.count_distinct("i"), F.countDistinct("g", "s"), F.count_if("b")]
[F.sum("i"), F.sum("x"), F.sum("d"), F.sum_distinct("i"), F.sum(F.lit("2")), F.sum(F.lit(None))]
t.groupBy("g").agg(F.avg("i"), F.mean("x"), F.avg("d"), F.product("x"), F.approx_count_distinct("s"))
[F.min("s"), F.max("s"), F.min("d"), F.max("day"), F.min("b"), F.min_by("i", "id"), F.max_by("s", "x")]
[F.first("i"), F.first("i", True), F.last("s"), F.last("s", True), F.any_value("i", True)]
[F.first_value("i"), F.last_value("i", True), F.mode("i"), F.mode("id", True), F.median("d")]
t.groupBy("g").agg(F.collect_list("i"), F.array_agg("s"), F.sort_array(F.collect_set("b")))
t.groupBy("g").agg(F.stddev("x"), F.std("d"), F.stddev_samp("id"), F.stddev_pop("id"), F.variance("x"))
t.groupBy("g").agg(F.var_samp("id"), F.var_pop("d"), F.covar_samp("id", "x"), F.covar_pop("id", "d"))
t.groupBy("g").agg(F.round(F.skewness("d"), 6), F.kurtosis("x"), F.corr("id", "d"), F.corr("i", "x"))
[F.round(F.skewness(t.x + 1e9), 4), F.round(F.kurtosis(t.x + 1e9), 4), F.skewness(F.lit(1))]
F.corr("x", F.lit(1))
[F.percentile("x", 0.3), F.percentile("d", [0.0, 0.25, 1.0]), F.percentile_approx("id", 0.5)]
[F.percentile_approx("d", [0.2, 0.4, 0.41, 0.6]), F.approx_percentile("day", 0.75, 100)]
F.percentile("x", -0.5)
t.groupBy("g").agg(F.bool_and("b"), F.every("b"), F.bool_or("b"), F.some("b"))
t.groupBy("g").agg(F.bit_and("i"), F.bit_or("i"), F.bit_xor("i"), F.listagg("s"), F.string_agg("id", "; "))
t.where("s = 'Z'").agg(F.listagg_distinct("s", ","), F.string_agg_distinct("s"))
t.limit(0).agg(F.count("i"), F.sum("d"), F.avg("d"), F.max("s"), F.collect_set("s"), F.count_if("b"))
t.limit(0).agg(F.corr("i", "x"), F.kurtosis("x"), F.percentile("x", [0.5]), F.first("i"), F.listagg("s"))
t.rollup("g", "b").agg(F.grouping("g"), F.grouping_id("g", "b"), F.sum("id"))
t.cube("g", "b").agg(F.grouping_id(), F.count("*"))
t.groupBy("b").pivot("g", ["a", "b"]).agg(F.avg("d"), F.max("s"), F.stddev("id"))
t.groupBy("b").pivot("g", ["a", "b"]).agg(F.first("id"), F.collect_list("id"), F.count("*"))
t.groupBy("b").pivot("g", ["a", "b"]).agg(F.first("id"), F.collect_list("id"), F.count("i"), F.count_if("b"))
edge.agg(F.sum("x"), F.max("x"), F.min("x"), F.stddev("x"), F.sum("f"), F.avg("n"), F.avg("d"), F.sum("d"))
edge.agg(F.sum("span"), F.avg("span"), F.max("span"))
edge.agg(F.sum("n"))
edge.agg(F.avg(edge.n.cast("decimal(38,0)")), F.avg(F.lit(Decimal("-0." + "6" * 36))), F.median("x"))
edge.agg(F.collect_set("x")[0].isNotNull(), F.percentile_approx("f", 0.5), F.kurtosis("x"), F.corr("x", "f"))
t.selectExpr("avg(distinct i)", "mean(d)", "sum(d) / count(*)", "percentile(x, array(0.1, 0.9))")
refused: t.selectExpr("any(b)")
[F.max(F.lit(None)), F.count(F.lit(None)), F.first(F.lit(None)), F.collect_list(F.lit(None))]
t.groupBy("g").pivot("b").agg(F.count(F.col("*")))
t.groupBy("g").agg(F.grouping("g"))
t.rollup("g", "b").agg(F.grouping_id("b", "g"))
t.rollup((t.id % 2).alias("odd")).agg(F.grouping_id(), F.max(F.struct("i", "s")))
# Enough rows for several threads.
spark.range(400_000).sort(-F.col("id")).groupBy(F.col("id") % 3).agg(F.first("id"), F.collect_list("id")[9])
F.sum("b")
F.sum("s")
F.sum(F.max("i"))
refused: F.percentile("x", 0.5, F.col("id"))
"""
