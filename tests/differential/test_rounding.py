"""Decimal arithmetic and rounding agree with Python's decimal module, on seeded random values."""

import decimal
import operator
import random
from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal

import pytest

from harness import serve
from stillframe import connect
from stillframe import functions as F

OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.mod]
# Precision, scale, and the most digits that a value is given.
TYPES = [(5, 2, 5), (18, 0, 12), (20, 10, 19), (38, 18, 29), (38, 6, 17)]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("rounding")) as server, connect(server.address) as session:
        yield session


@pytest.fixture(autouse=True)
def exact():
    with decimal.localcontext(prec=120):
        yield


def draw(rng, scale, digits):
    size = rng.randrange(1, 10 ** rng.randint(max(1, scale - 3), digits))
    return Decimal(rng.choice([size, -size])).scaleb(-scale)


@pytest.mark.parametrize("left", TYPES, ids=str)
def test_decimal_arithmetic_is_exact_to_its_scale(spark, left):
    rng = random.Random(1)
    for right in TYPES:
        rows = [(draw(rng, *left[1:]), draw(rng, *right[1:])) for _ in range(200)]
        frame = spark.createDataFrame(rows, f"a decimal{left[:2]}, b decimal{right[:2]}")
        results = frame.select("*", *[op(frame.a, frame.b) for op in OPERATORS])
        steps = [Decimal(1).scaleb(-field.dataType.scale) for field in results.schema.fields[2:]]
        for a, b, *got in results.collect():
            assert got == [
                op(a, b).quantize(s, ROUND_HALF_UP) for op, s in zip(OPERATORS, steps, strict=True)
            ]


@pytest.mark.parametrize("places", [-2, 0, 1, 2, 6])
def test_doubles_round_by_their_printed_digits(spark, places):
    rng = random.Random(2)
    values = [float(draw(rng, rng.randint(0, 7), 14)) for _ in range(3000)]
    frame = spark.createDataFrame([(x,) for x in values], "x double")
    step = Decimal(1).scaleb(-places)
    for x, *got in frame.select("x", F.round("x", places), F.bround("x", places)).collect():
        assert got == [
            float(Decimal(repr(x)).quantize(step, mode)) for mode in (ROUND_HALF_UP, ROUND_HALF_EVEN)
        ]


def test_large_decimals_divide(spark):
    row = (Decimal("12345678901234567890.123456789012345678"), Decimal("-7.000000000000000003"))
    frame = spark.createDataFrame([row], "a decimal(38,18), b decimal(38,18)")
    assert frame.select(frame.a / frame.b).first()[0] == (row[0] / row[1]).quantize(
        Decimal("1e-6"), ROUND_HALF_UP
    )
