"""Mathematics, bits and random numbers."""

from stillframe.column import Column, ColumnOrName, call, column_of

from ._arguments import given

__all__ = [
    "abs",
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "bin",
    "bit_count",
    "bit_get",
    "bitwise_not",
    "bround",
    "cbrt",
    "ceil",
    "ceiling",
    "conv",
    "cos",
    "cosh",
    "cot",
    "csc",
    "degrees",
    "e",
    "exp",
    "expm1",
    "factorial",
    "floor",
    "getbit",
    "hex",
    "hypot",
    "ln",
    "log",
    "log1p",
    "log2",
    "log10",
    "monotonically_increasing_id",
    "negate",
    "negative",
    "pi",
    "pmod",
    "positive",
    "pow",
    "power",
    "radians",
    "rand",
    "randn",
    "rint",
    "round",
    "sec",
    "shiftleft",
    "shiftright",
    "shiftrightunsigned",
    "sign",
    "signum",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "try_add",
    "try_divide",
    "try_mod",
    "try_multiply",
    "try_subtract",
    "unhex",
    "uuid",
    "width_bucket",
]


def _operand(value: ColumnOrName | float) -> Column | float:
    return column_of(value) if isinstance(value, str) else value


def abs(col: ColumnOrName) -> Column:
    """The absolute value."""
    return call("abs", column_of(col))


def sqrt(col: ColumnOrName) -> Column:
    """The square root."""
    return call("sqrt", column_of(col))


def cbrt(col: ColumnOrName) -> Column:
    """The cube root."""
    return call("cbrt", column_of(col))


def exp(col: ColumnOrName) -> Column:
    """e to the power of the value."""
    return call("exp", column_of(col))


def expm1(col: ColumnOrName) -> Column:
    """exp(value) - 1, accurate near 0."""
    return call("expm1", column_of(col))


def ln(col: ColumnOrName) -> Column:
    """The natural logarithm, or NULL unless the value is positive."""
    return call("ln", column_of(col))


def log2(col: ColumnOrName) -> Column:
    """The logarithm to base 2."""
    return call("log2", column_of(col))


def log10(col: ColumnOrName) -> Column:
    """The logarithm to base 10."""
    return call("log10", column_of(col))


def log1p(col: ColumnOrName) -> Column:
    """ln(1 + value), accurate near 0."""
    return call("log1p", column_of(col))


def sign(col: ColumnOrName) -> Column:
    """-1.0, 0.0 or 1.0."""
    return call("sign", column_of(col))


def signum(col: ColumnOrName) -> Column:
    """-1.0, 0.0 or 1.0."""
    return call("signum", column_of(col))


def rint(col: ColumnOrName) -> Column:
    """The nearest whole number as a double, with halves going to the even one."""
    return call("rint", column_of(col))


def sin(col: ColumnOrName) -> Column:
    """The sine."""
    return call("sin", column_of(col))


def cos(col: ColumnOrName) -> Column:
    """The cosine."""
    return call("cos", column_of(col))


def tan(col: ColumnOrName) -> Column:
    """The tangent."""
    return call("tan", column_of(col))


def cot(col: ColumnOrName) -> Column:
    """The cotangent."""
    return call("cot", column_of(col))


def sec(col: ColumnOrName) -> Column:
    """The secant."""
    return call("sec", column_of(col))


def csc(col: ColumnOrName) -> Column:
    """The cosecant."""
    return call("csc", column_of(col))


def asin(col: ColumnOrName) -> Column:
    """The inverse sine."""
    return call("asin", column_of(col))


def acos(col: ColumnOrName) -> Column:
    """The inverse cosine."""
    return call("acos", column_of(col))


def atan(col: ColumnOrName) -> Column:
    """The inverse tangent."""
    return call("atan", column_of(col))


def sinh(col: ColumnOrName) -> Column:
    """The hyperbolic sine."""
    return call("sinh", column_of(col))


def cosh(col: ColumnOrName) -> Column:
    """The hyperbolic cosine."""
    return call("cosh", column_of(col))


def tanh(col: ColumnOrName) -> Column:
    """The hyperbolic tangent."""
    return call("tanh", column_of(col))


def asinh(col: ColumnOrName) -> Column:
    """The inverse hyperbolic sine."""
    return call("asinh", column_of(col))


def acosh(col: ColumnOrName) -> Column:
    """The inverse hyperbolic cosine."""
    return call("acosh", column_of(col))


def atanh(col: ColumnOrName) -> Column:
    """The inverse hyperbolic tangent."""
    return call("atanh", column_of(col))


def degrees(col: ColumnOrName) -> Column:
    """Radians as degrees."""
    return call("degrees", column_of(col))


def radians(col: ColumnOrName) -> Column:
    """Degrees as radians."""
    return call("radians", column_of(col))


def factorial(col: ColumnOrName) -> Column:
    """The factorial of 0 to 20, and else NULL."""
    return call("factorial", column_of(col))


def bin(col: ColumnOrName) -> Column:
    """A number in binary digits."""
    return call("bin", column_of(col))


def hex(col: ColumnOrName) -> Column:
    """A number, a string or bytes in hexadecimal digits."""
    return call("hex", column_of(col))


def unhex(col: ColumnOrName) -> Column:
    """The bytes that hexadecimal digits stand for."""
    return call("unhex", column_of(col))


def bit_count(col: ColumnOrName) -> Column:
    """The number of bits that are set."""
    return call("bit_count", column_of(col))


def negative(col: ColumnOrName) -> Column:
    """The value with the other sign."""
    return call("negative", column_of(col))


def positive(col: ColumnOrName) -> Column:
    """The value itself."""
    return call("positive", column_of(col))


negate = negative


def bitwise_not(col: ColumnOrName) -> Column:
    """The value with every bit flipped."""
    return call("~", column_of(col))


def bit_get(col: ColumnOrName, pos: ColumnOrName) -> Column:
    """The bit at a position, counted from the lowest."""
    return call("bit_get", column_of(col), column_of(pos))


def getbit(col: ColumnOrName, pos: ColumnOrName) -> Column:
    """The bit at a position, counted from the lowest."""
    return call("getbit", column_of(col), column_of(pos))


def try_add(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The sum, or NULL where it cannot be computed."""
    return call("try_add", column_of(left), column_of(right))


def try_subtract(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The difference, or NULL where it cannot be computed."""
    return call("try_subtract", column_of(left), column_of(right))


def try_multiply(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The product, or NULL where it cannot be computed."""
    return call("try_multiply", column_of(left), column_of(right))


def try_divide(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The quotient, or NULL where it cannot be computed."""
    return call("try_divide", column_of(left), column_of(right))


def try_mod(left: ColumnOrName, right: ColumnOrName) -> Column:
    """The remainder, or NULL where it cannot be computed."""
    return call("try_mod", column_of(left), column_of(right))


def pi() -> Column:
    """The number pi."""
    return call("pi")


def e() -> Column:
    """Euler's number."""
    return call("e")


def pow(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """The first value to the power of the second."""
    return call("power", _operand(col1), _operand(col2))


power = pow


def atan2(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """The angle of the point (col2, col1)."""
    return call("atan2", _operand(col1), _operand(col2))


def hypot(col1: ColumnOrName | float, col2: ColumnOrName | float) -> Column:
    """The length of the hypotenuse."""
    return call("hypot", _operand(col1), _operand(col2))


def pmod(dividend: ColumnOrName | float, divisor: ColumnOrName | float) -> Column:
    """The remainder, which is not negative if the divisor is positive."""
    return call("pmod", _operand(dividend), _operand(divisor))


def log(arg1: ColumnOrName | float, arg2: ColumnOrName | None = None) -> Column:
    """The natural logarithm of arg1, or the logarithm of arg2 to base arg1."""
    if arg2 is None:
        return call("ln", _operand(arg1))
    return call("log", _operand(arg1), column_of(arg2))


def round(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Rounds to so many places, with halves going away from zero."""
    return call("round", column_of(col), *given(scale))


def bround(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Rounds to so many places, with halves going to the even digit."""
    return call("bround", column_of(col), *given(scale))


def ceil(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Rounds up."""
    return call("ceil", column_of(col), *given(scale))


def ceiling(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Rounds up."""
    return call("ceiling", column_of(col), *given(scale))


def floor(col: ColumnOrName, scale: Column | int | None = None) -> Column:
    """Rounds down."""
    return call("floor", column_of(col), *given(scale))


def shiftleft(col: ColumnOrName, numBits: int) -> Column:
    """Shifts the bits left."""
    return call("shiftleft", column_of(col), numBits)


def shiftright(col: ColumnOrName, numBits: int) -> Column:
    """Shifts the bits right, keeping the sign."""
    return call("shiftright", column_of(col), numBits)


def shiftrightunsigned(col: ColumnOrName, numBits: int) -> Column:
    """Shifts the bits right, filling with zeros."""
    return call("shiftrightunsigned", column_of(col), numBits)


def conv(col: ColumnOrName, fromBase: int, toBase: int) -> Column:
    """A number's digits in another base."""
    return call("conv", column_of(col), fromBase, toBase)


def width_bucket(
    v: ColumnOrName, min: ColumnOrName, max: ColumnOrName, numBucket: ColumnOrName | int
) -> Column:
    """The number of the value's bucket, among equal ones from min to max."""
    return call("width_bucket", column_of(v), column_of(min), column_of(max), _operand(numBucket))


def rand(seed: int | None = None) -> Column:
    """A uniform draw from [0, 1). A seed repeats the draws, which are not Spark's."""
    return call("rand", *given(seed))


def randn(seed: int | None = None) -> Column:
    """A standard normal draw. A seed repeats the draws, which are not Spark's."""
    return call("randn", *given(seed))


def uuid(seed: Column | int | None = None) -> Column:
    """A random UUID, as a string."""
    return call("uuid", *given(seed))


def monotonically_increasing_id() -> Column:
    """A number that is unique and grows from row to row."""
    return call("monotonically_increasing_id")
