from datetime import date
from decimal import Decimal

TABLES = {
    "t": (
        "id int, g string, v int, d decimal(6,2), day date",
        [
            (1, "é", None, Decimal("1.25"), date(2024, 2, 28)),
            (2, "é", -7, Decimal("-0.01"), date(2024, 2, 29)),
            (3, "é", 4, None, date(2024, 3, 2)),
            (5, "é", 4, Decimal("2.00"), None),
            (6, "b", 5, Decimal("-3.33"), date(2024, 3, 2)),
            (9, "b", None, Decimal("0.10"), date(2024, 3, 3)),
            (10, None, 2147483647, None, None),
        ],
    ),
}


def over(window, *calls):
    """The program that selects each call over one window."""
    return f"[t.id] + [c.over(Window.{window}) for c in [{', '.join(calls)}]]"


BY_ID = 'partitionBy("g").orderBy("id")'
TOTALS = 'F.sum("v")', 'F.avg("d")', 'F.count("*")', 'F.min("v")'
ENDS = 'F.first("v")', 'F.first("v", True)', 'F.last("v")', 'F.last_value("v", True)', 'F.collect_list("v")'

PROGRAMS = "\n".join(
    [
        over(BY_ID, "F.row_number()", "F.ntile(3)", 'F.nth_value("v", 2)', 'F.nth_value("v", 2, True)'),
        over('orderBy("v")', "F.rank()", "F.dense_rank()", "F.percent_rank()", "F.cume_dist()"),
        over(BY_ID, 'F.lag("v")', 'F.lead("v", 2, 0)', 'F.lag("d", -1, 1)', 'F.lead("g", 0)'),
        over('partitionBy("g")', *TOTALS, 'F.approx_count_distinct("v")', 'F.median("v")'),
        over('orderBy(F.desc("v"))', *TOTALS),
        over(f"{BY_ID}.rowsBetween(-1, 1)", *TOTALS, *ENDS),
        over(f"{BY_ID}.rowsBetween(1, Window.unboundedFollowing)", *TOTALS, *ENDS),
        over(f"{BY_ID}.rangeBetween(-2, -1)", *TOTALS, *ENDS),
        over('orderBy("v").rangeBetween(-1, 1)', 'F.sum("id")'),
        over('orderBy(t.v.cast("long")).rangeBetween(-1, 1)', 'F.sum("id")'),
        over('orderBy(F.desc("d")).rangeBetween(0, 2)', 'F.sum("id")'),
        over('orderBy("day").rangeBetween(-2, 0)', 'F.sum("id")'),
        over(BY_ID, 'F.stddev("v")', 'F.kurtosis("d")', 'F.max_by("id", "d")', "F.count_if(t.v > 0)"),
        over(BY_ID, 'F.listagg("id", ",")', 'F.percentile_approx("d", 0.5)', 'F.covar_pop("id", "d")'),
        over(BY_ID, 'F.count_distinct("v")'),
        over('partitionBy("g")', "F.rank()"),
        over(f"{BY_ID}.rowsBetween(-1, 1)", "F.row_number()"),
        over('orderBy("g").rangeBetween(-1, 1)', 'F.sum("v")'),
        't.groupBy("g").agg(F.sum(F.sum("id")).over(Window.orderBy("g")))',
        't.limit(0).select(F.rank().over(Window.orderBy("v")))',
    ]
)
