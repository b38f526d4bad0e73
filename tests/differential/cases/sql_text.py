"""Expressions given as strings, and queries in the spark dialect."""
# ruff: noqa: E501

from datetime import date
from decimal import Decimal

TABLES = {
    "t": (
        "i int, f double, m decimal(6,2), s string, d date, a array<int>, p struct<x:int>, k map<string,int>",
        [
            (1, 1.7, Decimal("2.50"), " añb_c ", date(2024, 1, 31), [3, None, 1], (7,), {"u": 1}),
            (-7, -2.5, Decimal("-1.75"), "a1b22", date(2023, 12, 31), [5, 6], (None,), {}),
            (None, None, None, None, None, None, None, None),
        ],
    )
}

PROGRAMS = r"""
t.selectExpr("i + 1 AS n", "-i", "i % 3", "i DIV 2", "i / 2", "1L", "1.5D", "1.50", "1e3", "i ^ 3", "`i` two", "s || 'x'")
t.selectExpr("i <=> NULL", "i != 1", "NOT i > 0", "i IN (1, 2)", "i NOT IN (1)", "i BETWEEN 0 AND 2", "i IS NOT NULL")
t.selectExpr("s LIKE 'a%'", "s NOT LIKE 'a%'", r"s RLIKE '\\d'", 's = "a1b22"', r"'it\'s'", "s ILIKE 'A%'")
t.selectExpr("CASE WHEN i > 0 THEN 'p' END", "CASE i WHEN 1 THEN 2 ELSE 3 END", "if(i > 0, 1, 2)", "ifnull(i, 0)")
t.selectExpr("CAST(f AS int)", "try_cast(s AS long)", "CAST(a AS ARRAY<STRING>)", "i::string", "DATE '2024-01-02'")
t.selectExpr("trim(s)", "substring(s, 2, 2)", "substring(s FROM 2 FOR 2) x", "trim(LEADING 'a' FROM s) y", "extract(YEAR FROM d) z")
t.selectExpr("a[0]", "p.x", "k['u']", "p.*", "transform(a, x -> x + i) AS b", "aggregate(a, 0, (x, y) -> x + y) AS c")
t.selectExpr("d + INTERVAL 1 DAY AS x", "d - INTERVAL '1' MONTH AS y", "d + INTERVAL '2 hours' AS z")
t.selectExpr("count(*)", "count(DISTINCT i)", "sum(i)", "sum(i) FILTER (WHERE i > 0) AS n")
t.selectExpr("i", "row_number() OVER (ORDER BY i)", "sum(i) OVER (ORDER BY i DESC ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)")
t.filter("i > 0 OR s = 'a1b22' AND NOT f IS NULL").select("i")
refused: t.selectExpr("i | 1 & 2")
refused: t.filter("i IN (SELECT 1)")
spark.sql("SELECT cast(f AS int), cast(m AS int), cast(1.7 AS int), i ^ 3, cast(i DIV 2 AS long) q, i % 3 FROM t")
spark.sql("SELECT log(10), log(2, 8), ln(f), sqrt(f), round(f), i / 2 FROM t")
spark.sql("SELECT concat(s, 'x'), s || i, concat(a, array(1)), trim(s), left(s, -1), substring(s, 0, 2), \"x\" FROM t")
spark.sql(r"SELECT regexp_replace(s, '(\\d)', '<$1>') r, regexp_extract(s, '(\\d)(b)') e, split(s, '[0-9]') p, s LIKE '%\\_%' l, s NOT RLIKE 'b2' n FROM t")
spark.sql("SELECT a[0], element_at(a, -1), k['u'], size(a), size(k), nvl(i, 0), greatest(i, 0), transform(a, (x, n) -> cast(x + n AS int)) b FROM t")
spark.sql("SELECT cast(dayofweek(d) AS int) w, datediff(d, '2024-01-01'), date_add(d, 1), date_format(d, 'dd/MM/yyyy'), to_date('2024-02-03'), cast(TIMESTAMP '2024-01-01 02:00:00+02:00' AS string) c FROM t")
spark.sql("SELECT i, cast(row_number() OVER (ORDER BY i) AS int) n FROM t ORDER BY i LIMIT 2")
spark.sql("SELECT count(*), max(i), sort_array(collect_list(i)) l, cast(sum(i) AS long) n FROM t")
spark.sql("SELECT i, e FROM t LATERAL VIEW explode(a) v AS e")
spark.sql("SELECT explode(a) FROM t")
spark.sql("SELECT id, col1 FROM range(2), VALUES (5, 6)")
spark.sql("SELECT i FROM t WHERE i > :least", args={"least": 0})
spark.sql("SELECT 1 / (i - 1) FROM t")
spark.sql("SELECT a[2] FROM t")
spark.sql("SELECT cast('1.7' AS int)")
refused: spark.sql("SELECT hash(i) FROM t")
"""
