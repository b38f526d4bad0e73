"""A program's own data as an Arrow table, with the types that PySpark gives it."""

import datetime
import decimal
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from stillframe import types as T
from stillframe._results import rewrite_table
from stillframe.column import instant
from stillframe.errors import PySparkTypeError, PySparkValueError, StillframeError, wrong_type

Schema = T.DataType | list[str] | None

_ARROW: dict[type[T.DataType], pa.DataType] = {
    T.NullType: pa.null(),
    T.BooleanType: pa.bool_(),
    T.ByteType: pa.int8(),
    T.ShortType: pa.int16(),
    T.IntegerType: pa.int32(),
    T.LongType: pa.int64(),
    T.FloatType: pa.float32(),
    T.DoubleType: pa.float64(),
    T.StringType: pa.string(),
    T.BinaryType: pa.binary(),
    T.DateType: pa.date32(),
    T.TimeType: pa.time64("us"),
    T.TimestampType: pa.timestamp("us", "UTC"),
    T.TimestampNTZType: pa.timestamp("us"),
    T.DayTimeIntervalType: pa.duration("us"),
}

# A class comes before those that it is a subclass of.
_INFERRED: dict[type, T.DataType] = {
    type(None): T.NullType(),
    bool: T.BooleanType(),
    int: T.LongType(),
    float: T.DoubleType(),
    str: T.StringType(),
    bytes: T.BinaryType(),
    bytearray: T.BinaryType(),
    decimal.Decimal: T.DecimalType(38, 18),
    datetime.datetime: T.TimestampType(),
    datetime.date: T.DateType(),
    datetime.time: T.TimeType(),
    datetime.timedelta: T.DayTimeIntervalType(),
}
_DECIMALS = decimal.Context(prec=80, rounding=decimal.ROUND_HALF_UP)


def table_of(data: Any, schema: Schema, time_zone: Callable[[], str]) -> pa.Table:
    """Takes rows, pandas, NumPy, or anything that has the Arrow C stream interface."""
    if isinstance(schema, T.DataType) and not isinstance(schema, T.StructType):
        schema = T.StructType().add("value", schema)
        data = data if hasattr(data, "shape") else [(value,) for value in data]
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        columns = [_pandas_column(data.iloc[:, i], schema, i) for i in range(data.shape[1])]
        return _fit(pa.table(columns, names=[str(name) for name in data.columns]), schema, time_zone)
    if hasattr(data, "__arrow_c_stream__"):
        return _fit(pa.table(data), schema, time_zone)
    if type(data).__module__ == "numpy":
        columns = list(data.T) if data.ndim == 2 else [data]
        names = ["value"] if len(columns) == 1 else _numbered([], len(columns))
        return _fit(pa.table(columns, names=names), schema, time_zone)
    if isinstance(data, str | dict) or not isinstance(data, Iterable):
        raise wrong_type("data", "a list of rows, a pandas DataFrame or an Arrow table", data)
    return _from_rows(list(data), schema)


def _from_rows(rows: list[Any], schema: Schema) -> pa.Table:
    if rows and not isinstance(rows[0], tuple | list | dict) and not hasattr(rows[0], "__dict__"):
        rows = [(value,) for value in rows]
    if isinstance(schema, T.StructType):
        fields, columns = schema.fields, _columns(rows, schema.names)
    else:
        if not rows:
            raise PySparkValueError("CANNOT_INFER_EMPTY_SCHEMA", "With no rows, give a schema with types.")
        own = _names(rows)
        columns = _columns(rows, own)
        names = _renamed(own, schema if isinstance(schema, list) else [])
        fields = [T.StructField(name, _infer(values)) for name, values in zip(names, columns, strict=True)]
        if unknown := [field.name for field in fields if _has_null_type(field.dataType)]:
            message = f"The values of `{unknown[0]}` do not tell its type. Give a schema with types."
            raise PySparkValueError("CANNOT_DETERMINE_TYPE", message)
    if not fields:
        return pa.table([pa.nulls(len(rows))], names=["none"]).select([])
    arrays = [_column(values, field) for values, field in zip(columns, fields, strict=True)]
    return pa.table(arrays, schema=pa.schema(map(_arrow_field, fields)))


def _numbered(names: list[str], count: int) -> list[str]:
    return names + [f"_{position + 1}" for position in range(len(names), count)]


def _renamed(own: list[str], given: list[str]) -> list[str]:
    if len(given) > len(own):
        raise PySparkValueError(
            "AXIS_LENGTH_MISMATCH", f"{len(given)} names are given for {len(own)} columns."
        )
    return _numbered(given, len(own)) if given else own


def _names(rows: Sequence[Any]) -> list[str]:
    first = rows[0]
    if isinstance(first, tuple | list):
        own = getattr(first, "__fields__", None) or getattr(first, "_fields", None)
        return list(own) if own else _numbered([], len(first))
    keys = (sorted(row if isinstance(row, dict) else vars(row)) for row in rows if row is not None)
    return list(dict.fromkeys(key for some in keys for key in some))


def _columns(rows: Sequence[Any], names: list[str]) -> list[Sequence[Any]]:
    def values(row: Any) -> Sequence[Any]:
        if isinstance(row, tuple | list):
            if len(row) != len(names):
                message = f"A row has {len(row)} values, and there are {len(names)} fields."
                raise PySparkValueError("AXIS_LENGTH_MISMATCH", message)
            return row
        if row is not None and not isinstance(row, dict) and not hasattr(row, "__dict__"):
            raise wrong_type("A row", "a tuple, a list, a dict or a Row", row)
        fields = {} if row is None else row if isinstance(row, dict) else vars(row)
        return [fields.get(name) for name in names]

    return list(zip(*map(values, rows), strict=True)) if rows else [[] for _ in names]


def _infer(values: Sequence[Any]) -> T.DataType:
    present = [value for value in values if value is not None]
    classes = set(map(type, present))
    if not classes:
        return T.NullType()
    if all(issubclass(cls, list) for cls in classes):
        return T.ArrayType(_infer([item for value in present for item in value]))
    if all(issubclass(cls, dict) for cls in classes):
        keys = [key for value in present for key in value]
        return T.MapType(_infer(keys), _infer([item for value in present for item in value.values()]))
    if all(issubclass(cls, tuple) for cls in classes):
        names = _names(present)
        fields = zip(names, _columns(present, names), strict=True)
        return T.StructType([T.StructField(name, _infer(column)) for name, column in fields])
    kinds = {
        next((kind for base, kind in _INFERRED.items() if issubclass(cls, base)), None) for cls in classes
    }
    spelt = " and ".join(sorted(cls.__name__ for cls in classes))
    if None in kinds:
        raise PySparkTypeError("CANNOT_INFER_SCHEMA_FOR_TYPE", f"No type holds {spelt}. Give a schema.")
    if len(kinds) > 1 and T.StringType() not in kinds:
        raise PySparkTypeError(
            "CANNOT_MERGE_TYPE", f"A column mixes {spelt}. Convert them, or give a schema."
        )
    return (kinds.pop() if len(kinds) == 1 else None) or T.StringType()


def _has_null_type(kind: T.DataType) -> bool:
    inner = kind.fields if isinstance(kind, T.StructType) else vars(kind).values()
    return isinstance(kind, T.NullType) or any(isinstance(t, T.DataType) and _has_null_type(t) for t in inner)


def _arrow_field(field: T.StructField) -> pa.Field:
    return pa.field(field.name, _arrow_type(field.dataType), field.nullable)


def _arrow_type(kind: T.DataType) -> pa.DataType:
    match kind:
        case T.DecimalType():
            return pa.decimal128(kind.precision, kind.scale)
        case T.ArrayType():
            return pa.list_(pa.field("element", _arrow_type(kind.elementType), kind.containsNull))
        case T.MapType():
            value = pa.field("value", _arrow_type(kind.valueType), kind.valueContainsNull)
            return pa.map_(_arrow_type(kind.keyType), value)
        case T.StructType():
            return pa.struct(map(_arrow_field, kind))
    if type(kind) not in _ARROW:
        raise PySparkTypeError("UNSUPPORTED_DATA_TYPE", f"Local data cannot be {kind.simpleString()}.")
    return _ARROW[type(kind)]


def _column(values: Sequence[Any], field: T.StructField) -> pa.Array:
    try:
        return _required(field.name, field.nullable, _array(values, field.dataType))
    except StillframeError:
        raise
    except (pa.ArrowException, ArithmeticError, TypeError, ValueError, AttributeError) as error:
        raise _misfit(field, error) from None


def _misfit(field: T.StructField, cause: Exception) -> PySparkTypeError:
    message = f"A value of `{field.name}` is not {field.dataType.simpleString()}: {str(cause)[:300]}"
    return PySparkTypeError("FIELD_DATA_TYPE_UNACCEPTABLE", message)


def _required(name: str, nullable: bool, array: pa.Array, absent: int = 0) -> pa.Array:
    if not nullable and array.null_count > absent:
        raise PySparkValueError("FIELD_NOT_NULLABLE", f"`{name}` is not nullable, and a value is None.")
    return array


def _array(values: Sequence[Any], kind: T.DataType) -> pa.Array:
    arrow = _arrow_type(kind)
    if not isinstance(kind, T.StructType | T.ArrayType | T.MapType):
        convert = _converter(kind, set(map(type, values)) - {type(None)})
        return pa.array([None if v is None else convert(v) for v in values] if convert else values, arrow)
    nulls = pa.array([value is None for value in values], pa.bool_())
    if isinstance(kind, T.StructType):
        pairs = zip(kind, _columns(values, kind.names), strict=True)
        absent = nulls.true_count
        arrays = [_required(f.name, f.nullable, _array(column, f.dataType), absent) for f, column in pairs]
        return pa.StructArray.from_arrays(arrays, fields=list(arrow), mask=nulls)
    present = [value for value in values if value is not None]
    if any(isinstance(value, str) for value in present):
        raise TypeError("it is text")
    offsets = pc.cumulative_sum(pa.array([0, *(0 if v is None else len(v) for v in values)], pa.int32()))
    members = [member for value in present for member in value]
    if isinstance(kind, T.ArrayType):
        elements = _required("element", kind.containsNull, _array(members, kind.elementType))
        return pa.ListArray.from_arrays(offsets, elements, arrow, mask=nulls)
    keys = _required("key", False, _array(members, kind.keyType))
    items = _array([item for value in present for item in value.values()], kind.valueType)
    items = _required("value", kind.valueContainsNull, items)
    return pa.MapArray.from_arrays(offsets, keys, items, arrow, mask=nulls)


def _converter(kind: T.DataType, classes: set[type]) -> Callable[[Any], Any] | None:
    """What each value needs before Arrow takes it. Arrow would cut a fraction off, or count days."""
    match kind:
        case T.StringType() if classes - {str}:
            return lambda value: str(value).lower() if isinstance(value, bool) else str(value)
        case T.TimestampType():
            return instant
        case T.DecimalType():
            return functools.partial(_rounded, unit=decimal.Decimal(1).scaleb(-kind.scale))
        case T.IntegralType() if any(issubclass(cls, float | decimal.Decimal) for cls in classes):
            return _whole
        case T.DateType() if not all(issubclass(cls, datetime.date) for cls in classes):
            raise TypeError("use datetime.date")
    return None


def _rounded(value: decimal.Decimal, unit: decimal.Decimal) -> decimal.Decimal | None:
    return None if value != value else _DECIMALS.quantize(value, unit)


def _whole(value: Any) -> int:
    if value != int(value):
        raise ValueError(f"{value} has a fraction")
    return int(value)


def _pandas_column(series: Any, schema: Schema, position: int) -> pa.Array:
    field = schema[position] if isinstance(schema, T.StructType) and position < len(schema) else None
    if field and series.dtype == object and not isinstance(field.dataType, T.TimestampType):
        return _column(series.where(series.notna(), None).tolist(), field)
    try:
        return pa.array(series, from_pandas=True)
    except pa.ArrowException as error:
        raise PySparkTypeError("CANNOT_MERGE_TYPE", f"`{series.name}` has no one type: {error}") from None


def _fit(table: pa.Table, schema: Schema, time_zone: Callable[[], str]) -> pa.Table:
    """Gives a table its schema. As in PySpark, a time with no zone is in the session's."""

    def localized(array: pa.Array) -> pa.Array:
        if not pa.types.is_timestamp(array.type):
            return array
        array = pc.floor_temporal(array, unit="microsecond") if array.type.unit == "ns" else array
        array = array.cast(pa.timestamp("us", array.type.tz))
        return array if array.type.tz else pc.assume_timezone(array, time_zone(), ambiguous="latest")

    if not isinstance(schema, T.StructType):
        names = _renamed(table.column_names, schema if isinstance(schema, list) else [])
        return rewrite_table(table, "timestamp", localized).rename_columns(names)
    if len(schema) != table.num_columns:
        message = f"The schema has {len(schema)} fields, and the data {table.num_columns} columns."
        raise PySparkValueError("AXIS_LENGTH_MISMATCH", message)
    columns = []
    for position, field in enumerate(schema):
        column, arrow = table.select([position]), _arrow_type(field.dataType)
        try:
            column = rewrite_table(column, "timestamp", localized) if "tz=" in str(arrow) else column
            columns.append(_required(field.name, field.nullable, column[0].cast(arrow)))
        except pa.ArrowException as error:
            raise _misfit(field, error) from None
    return pa.table(columns, schema=pa.schema(map(_arrow_field, schema)))
