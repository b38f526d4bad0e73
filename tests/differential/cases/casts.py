"""Casts between all types, and the text that show prints."""

# ruff: noqa: E501

from datetime import date, datetime, timedelta
from decimal import Decimal


def strings(*values):
    return "s string", [(value,) for value in (*values, None)]


TABLES = {
    "v": (
        "i int, f float, x double, d decimal(10,3), b boolean, y binary, a date, t timestamp, v interval day to second",
        [
            (
                300,
                1.1,
                1.005,
                Decimal("12.995"),
                True,
                "é".encode(),
                date(2024, 2, 29),
                datetime(2024, 1, 2, 3, 4, 5, 120000),
                timedelta(1, 3723, 500000),
            ),
            (
                -1,
                -2.5e10,
                -2.9,
                Decimal("-0.5"),
                False,
                b"",
                date(1, 1, 1),
                datetime(1969, 12, 31, 23, 59, 59, 5),
                timedelta(0, -5),
            ),
            (None,) * 9,
        ],
    ),
    "doubles": (
        "x double",
        [
            (float(x),)
            for x in [
                "0",
                "-0.0",
                "1e7",
                "9999999.5",
                "0.001",
                "0.00012",
                "-1.5e-9",
                "123456789012.5",
                "1e300",
                "nan",
                "inf",
                "-inf",
                "0.285",
                "2147483647.9",
            ]
        ],
    ),
    "numbers": strings(
        "1",
        " -12\t",
        "+7",
        "1.9",
        ".5",
        "5.",
        "1e2",
        "1_0",
        "0x1F",
        "",
        "é",
        "NaN",
        "-Infinity",
        "inf",
        "1.5d",
        "99999999999",
        "1.005",
        "T",
        "no",
        "0",
    ),
    "times": strings(
        "2024",
        "2024-3",
        "2024-3-5",
        " 2024-03-05 ",
        "2024-03-05T1:2",
        "2024-03-05 10",
        "2024-03-05 10:11:12.1234567",
        "2024-03-05 junk",
        "2024-03-05T10:11:12Z",
        "2024-03-05 10:11:12+05:30",
        "2024-03-05 10:11:12 -8",
        "2024-03-05 10:11:12 Europe/Paris",
        "2024-03-05 10:11:12 UTC+1",
        "2024-02-30",
        "2024/03/05",
        "20240305",
        "2024-03-05 24:00:00",
        "24-03-05",
        "",
        "epoch",
        "2024-03-05 10:11:12 Nowhere",
        "2024-03-05T",
        "2024-03-05 10:11:12-0330",
    ),
}
PROGRAMS = """
[v.x.cast("int"), v.d.cast("bigint"), v.f.cast("long"), v.x.cast("decimal(5,2)"), v.d.cast("decimal(5,2)"), v.f.cast("decimal(30,10)")]
[v.i.cast("boolean"), v.d.cast("boolean"), v.b.cast("int"), v.b.cast("decimal(3,1)"), v.f.cast("double"), v.d.cast("float"), v.i.try_cast("tinyint")]
[v[name].cast("string") for name in v.columns]
[v.t.cast("long"), v.t.cast("double"), v.t.cast("decimal(20,3)"), v.t.cast("date"), v.t.cast("timestamp_ntz"), v.i.cast("timestamp"), v.x.cast("timestamp"), v.d.cast("timestamp")]
[v.v.cast("long"), v.v.cast("decimal(12,2)"), v.i.cast("interval hour"), v.d.cast("interval second"), v.v.cast("interval day"), v.v.cast("interval hour to minute").cast("string")]
[v.i.cast("interval month").cast("string"), v.i.cast("interval year to month").cast("string"), v.i.cast("interval year").cast("int"), v.v.cast("interval second").cast("string")]
[F.lit("1 02:03:04.5").cast("interval day to second"), F.lit("INTERVAL '-1-2' YEAR TO MONTH").cast("interval year to month").cast("string"), F.lit(timedelta(1, 5)), F.lit("é").cast("binary")]
[F.lit(1).cast("string"), F.lit("12").cast("int"), F.lit(1.5).cast("int"), F.lit(None).cast("date"), F.lit(Decimal("0.5")).cast("decimal(1,1)").cast("string")]
[F.array(v.x, v.f).cast("string"), F.struct(v.i, v.t, F.array(v.b)).cast("string"), F.create_map(F.lit("k"), v.d).cast("string")]
[F.array(v.x).cast("array<int>"), F.struct(v.x, v.i).cast("struct<i:int,x:string>"), F.create_map(F.lit(1), v.x).cast("map<string,int>"), F.array(v.i).try_cast("array<tinyint>")]
printed(v.select("*", F.array("y").alias("ys"), F.struct("i", "x").alias("r"), F.create_map(F.lit(1), "b").alias("m")).show)
v.i.cast("tinyint")
v.d.cast("decimal(3,2)")
v.a.cast("int")
v.i.cast("date")
v.i.cast("binary")
v.b.cast("timestamp")
F.struct(v.i).cast("struct<a:int,b:int>")
F.lit("1.5").cast("int")
F.lit("junk").cast("date")
doubles.select("x", *[doubles.x.try_cast(t) for t in ("string", "int", "long", "float", "decimal(12,2)", "boolean")], doubles.x.cast("float").cast("string"))
doubles.filter(F.isnan("x")).select(doubles.x.cast("decimal(5,2)"))
doubles.select(doubles.x.cast("long"))
numbers.select("s", *[numbers.s.try_cast(t) for t in ("int", "long", "double", "float", "decimal(6,2)", "boolean")])
times.select("s", *[times.s.try_cast(t) for t in ("date", "timestamp", "timestamp_ntz")])
"""
