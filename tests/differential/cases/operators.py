"""Arithmetic, comparisons, logic and conditions."""

# ruff: noqa: E501

from datetime import date, datetime, timedelta
from decimal import Decimal

TABLES = {
    "n": (
        "i int, l bigint, b tinyint, f float, x double, d decimal(10,2), w decimal(38,18), s string, t boolean",
        [
            (7, 3, 2, 1.5, 2.5, Decimal("12.35"), Decimal("123456789012.123456789012345678"), "4", True),
            (
                -7,
                -2,
                -3,
                -0.1,
                float("nan"),
                Decimal("-0.07"),
                Decimal("-3.000000500000000001"),
                " -1 ",
                False,
            ),
            (
                2147483647,
                5,
                127,
                3.0,
                -1e10,
                Decimal("99999999.99"),
                Decimal("0.333333333333333333"),
                "10",
                None,
            ),
            (None,) * 9,
        ],
    ),
    "times": (
        "d date, t timestamp, n timestamp_ntz, v interval day to second, k int",
        [
            (
                date(2024, 1, 31),
                datetime(2024, 3, 10, 8, 0, 1, 500),
                datetime(2020, 2, 29),
                timedelta(1, 5),
                2,
            ),
            (date(1969, 12, 31), datetime(1960, 1, 1), datetime(2030, 1, 1, 1), timedelta(0, -7, 1), -3),
            (None,) * 5,
        ],
    ),
}
PROGRAMS = """
[n.i + n.l, n.i - 1, n.l * n.b, n.i / n.l, n.i % n.l, -n.i, 1 - n.l, n.b % n.b, n.l ** 2, n.l + None]
[n.f + n.f, n.f * n.i, n.f / n.f, n.x % 2, n.x - n.d, n.s + 1, n.s * 1.5, n.s / 2, -n.s, n.d + n.s, n.f + 1]
[n.d + n.d, n.d - 1, n.d * 100, n.d * n.d, n.d / 3, n.d / n.d, n.d % 5, n.d * n.l, n.i / n.d, 1 - n.d, -n.d]
[n.w + n.w, n.w * n.w, n.w / n.w, n.w / 7, n.w * n.d, n.w + n.l, n.w % n.d, n.d / n.w, n.w * 3, n.w - n.d]
n.d * Decimal("1.10")
[n.d + Decimal("0.001"), n.d * 0, n.d + None, n.d * n.b, n.w + n.i.cast("decimal(38,0)")]
[F.call_function("div", n.i, n.l), F.call_function("div", n.d, F.lit(2)), F.negative(n.l), F.positive(n.d)]
n.i + 1
n.b * n.b
n.i / 0
n.x / 0
n.x % 0
n.d / 0
n.t + 1
n.s + n.s
n.w * n.w * n.w * n.w
[F.try_add(n.i, F.lit(1)), F.try_subtract(-n.i, n.b), F.try_multiply(n.b, n.b), F.try_divide(n.x, F.lit(0))]
[F.try_divide(n.d, n.l - 3), F.try_mod(n.i, n.l - 3), F.try_divide(n.i, n.l), F.lit(None) / 0, F.lit(None) + None]
[n.i == 7, n.i != n.l, n.x > 1e300, n.x == float('nan'), n.d >= 12, n.d < 12.35, n.s == 4, n.s < "2", n.b < 1000, n.f == -0.1]
[n.i.eqNullSafe(None), n.t & (n.i > 0), n.t | (n.i > 0), ~n.t, n.t == "true", n.i.between(-7, 7), n.w > n.i]
[n.i.isin(7, 8), n.i.isin(7, None), n.s.isin(4, 10), n.i.isin([]), n.x.isNull(), n.x.isNotNull(), F.isnan(n.x)]
F.struct(n.i, n.s) == F.struct(n.l, n.s)
[F.struct(n.i, n.s) == F.struct(n.i.alias('j'), n.s), F.array(n.i) < F.array(n.l), F.array(n.i, n.b) < F.array(F.lit(7), F.lit(None))]
n.t == 1
n.i == "1.5"
n.i & n.t
[n.i.bitwiseAND(n.l), n.i.bitwiseOR(8), n.b.bitwiseXOR(n.b), F.bitwise_not(n.i), F.bit_count(n.i), F.bit_count(n.t)]
[F.shiftleft(n.i, 30), F.shiftleft(n.l, 65), F.shiftright(n.i, 33), F.shiftrightunsigned(n.i, 1), F.shiftrightunsigned(n.l, 0)]
[F.shiftleft(n.b, -1), F.shiftrightunsigned(n.l, 3), F.bit_get(n.i, F.lit(2)), F.getbit(n.l, F.lit(63))]
times.select(times.d + 1, times.d - times.k, times.k + times.d, times.d - date(2000, 1, 1), times.t - times.d, times.n - times.t)
times.select(times.t + times.v, times.d + times.v, times.n - times.v, times.v + times.v, -times.v, times.t + timedelta(days=40))
times.select(times.v * times.k, times.v / times.k, 1.5 * times.v)
times.select(times.v / times.v)
times.select(F.abs(times.v))
times.select(times.d - timedelta(1), times.d - times.k.cast('interval day'), times.d - times.k.cast('interval month'))
times.select(times.d + times.k.cast("interval month"), times.t - times.k.cast("interval year"), times.d + times.k.cast("interval day"))
times.select(times.d > "2000-01-01", times.t < times.d, times.t >= "2024-03-10 08:00", times.v > timedelta(0), times.d.isin("2024-1-31"))
times.select(times.d + times.d)
times.select(times.t + 1)
[F.when(n.i > 0, n.l).when(n.t, 1.5).otherwise(n.d), F.when(n.t, "é"), F.when(n.l != 3, n.i / (n.l - 3)), F.when(n.t, n.d).otherwise(0)]
[F.coalesce(n.i, n.l, F.lit(0)), F.nvl(n.s, F.lit("é")), F.ifnull(n.d, n.i), F.nvl2(n.t, n.i, n.x), F.nullif(n.i, F.lit(7.0))]
[F.nanvl(n.x, n.f), F.greatest(n.i, n.x, n.l), F.least(n.d, n.i), F.equal_null(n.i, n.l), F.nullifzero(n.l - 3), F.zeroifnull(n.d)]
[F.typeof(n.d), F.typeof(F.struct(n.i, F.array(n.s))), F.assert_true(n.i.isNull() | (n.i != 0)), F.call_function("if", n.t, n.i, n.l)]
F.when(n.i > -10, n.i).when(n.i < -10, F.raise_error("too small"))
F.assert_true(n.i > 0, "negative")
F.greatest(n.i, n.s)
F.when(n.i, 1)
n.filter("false").select(n.i / 0, n.d * n.d)
"""
