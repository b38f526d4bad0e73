"""Mathematical functions and random numbers."""

# ruff: noqa: E501

from decimal import Decimal

TABLES = {
    "n": (
        "i int, l bigint, f float, x double, d decimal(10,3), s string",
        [
            (25, 3, 2.5, 1.005, Decimal("12.345"), "4"),
            (-15, -2, -0.285, -2.5, Decimal("-0.500"), "-1.5"),
            (0, 20, 0.0, 0.0, Decimal("9999999.995"), "0"),
            (7, 1, 1e20, float("nan"), Decimal("0"), "0.285"),
            (1, 21, 0.125, float("inf"), Decimal("2.5"), "1e-7"),
            (None,) * 6,
        ],
    ),
}
PROGRAMS = """
[F.abs(n.i), F.abs(n.d), F.abs(n.s), F.abs(n.f), F.sign(n.x), F.signum(n.i), F.rint(n.x), F.pi(), F.e(), F.factorial(n.l)]
[F.round(n.x), F.round(n.x, 2), F.round(n.f, 2), F.round(n.d, 2), F.round(n.d), F.round(n.d, -1), F.round(n.i, -1), F.round(n.d, 5)]
[F.bround(n.x), F.bround(n.x, 2), F.bround(n.d, 2), F.bround(n.d), F.bround(n.i, -1), F.round(n.s, 2), F.round(n.x * 10, -1)]
[F.ceil(n.x), F.floor(n.x), F.ceil(n.d), F.floor(n.d), F.ceiling(n.i), F.floor(n.s), F.ceil(n.f), F.round(n.l, 2), F.round(n.x, 20)]
[F.ceil(n.d, 1), F.floor(n.d, 2), F.ceil(n.d, -1), F.floor(n.i, -1), F.ceil(n.s.cast("double"), 2), F.floor(n.l, 1), F.ceil(n.d, 5)]
[F.expr("log(x)"), F.expr("pow(l, 2)"), F.expr("i << 2"), F.expr("-i"), F.expr("i between 1 and 7"), F.expr("i != 1"), F.expr("d * 1.10"), F.negate(n.i)]
F.round(F.lit(2147483647), -1)
F.abs(F.lit(-2147483648))
[F.sqrt(n.x), F.cbrt(n.i), F.exp(n.x), F.expm1(n.s), F.ln(n.x), F.log(n.i), F.log(2.0, n.l), F.log2(n.x), F.log10(n.d), F.log1p(n.s)]
[F.pow(n.x, n.i), F.power(n.l, 0.5), F.pow(n.l, n.x), F.hypot(n.i, n.x), F.atan2(n.i, n.l), F.degrees(n.x), F.radians(n.i)]
[F.sin(n.x), F.cos(n.x), F.tan(n.x), F.asin(n.x), F.acos(n.x), F.atan(n.x), F.cot(n.x), F.sec(n.x), F.csc(n.x)]
[F.sinh(n.x), F.cosh(n.x), F.tanh(n.x), F.asinh(n.x), F.acosh(n.x), F.atanh(n.x)]
[F.pmod(n.i, n.l), F.pmod(n.x, 2), F.pmod(n.d, 3), F.pmod(n.i, -4), F.call_function("mod", n.i, n.l)]
F.pmod(n.i, 0)
[F.bin(n.i), F.hex(n.i), F.hex(n.s), F.hex(F.lit("é")), F.hex(F.lit(b"\\x01")), F.unhex(n.s), F.unhex(F.lit("aBc")), F.hex(n.d)]
[F.conv(n.s, 10, 2), F.conv(n.i, 10, 16), F.conv(n.i, 10, -16), F.conv(F.lit("fFz"), 16, 10), F.conv(n.l, 2, 36), F.conv(n.i, 1, 10)]
[F.width_bucket(n.x, F.lit(0), F.lit(5), 5), F.width_bucket(n.i, F.lit(20), F.lit(-20), 3), F.width_bucket(n.i, n.l, n.l, 2)]
spark.range(1000).select(F.rand().alias("r")).agg(F.min("r") >= 0, F.max("r") < 1, F.count_distinct("r"))
spark.range(4000).select(F.rand(1).alias("u"), F.randn(2).alias("g")).agg(F.round(F.avg("u"), 1), F.round(F.stddev("g")))
n.select(F.rand(7), F.randn(7), F.monotonically_increasing_id()).dtypes
n.select(F.rand(7)).collect() == n.select(F.rand(7)).collect()
n.select(F.uuid().alias("u"), F.monotonically_increasing_id().alias("m")).agg(F.count_distinct("u"), F.count_distinct("m"), F.max(F.length("u")))
"""
