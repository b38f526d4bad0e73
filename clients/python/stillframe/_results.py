"""Arrow results as Python values, a column at a time."""

import datetime
import functools
import itertools
import re
import time
from collections.abc import Callable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from stillframe.errors import PySparkValueError
from stillframe.row import Row, row_class

MICROSECONDS_A_DAY = 86_400_000_000


def rows_of(batch: pa.RecordBatch) -> list[Row]:
    return _rows(batch.schema.names, batch.columns, len(batch))


def _rows(names: list[str], columns: list[pa.Array], count: int) -> list[Row]:
    values = zip(*map(values_of, columns), strict=True) if columns else itertools.repeat((), count)
    return list(map(functools.partial(tuple.__new__, row_class(tuple(names))), values))


def values_of(array: pa.Array) -> list[Any]:
    """The values as PySpark gives them: structs are Rows, maps are dicts, and instants are local times."""
    kind = array.type
    if pa.types.is_struct(kind):
        return _with_nulls(array, _rows([field.name for field in kind], array.flatten(), len(array)))
    if pa.types.is_map(kind):
        keys, items = _slices(array, array.keys), _slices(array, array.items)
        maps = [dict(zip(map(_hashable, k), v, strict=True)) for k, v in zip(keys, items, strict=True)]
        return _with_nulls(array, maps)
    if pa.types.is_fixed_size_list(kind):
        return values_of(array.cast(pa.list_(kind.value_type)))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return _with_nulls(array, _slices(array, array.values))
    if pa.types.is_timestamp(kind):
        return _times(array.cast(pa.timestamp("us", kind.tz), safe=False))
    if pa.types.is_date(kind):  # days repeat, and making one is slow
        coded = array.dictionary_encode(null_encoding="encode")
        return list(map(coded.dictionary.to_pylist().__getitem__, coded.indices.to_pylist()))
    if pa.types.is_interval(kind):
        array = _durations(array)
    return list(array.to_pylist())


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


def _slices(array: pa.Array, children: pa.Array) -> list[list[Any]]:
    offsets = array.offsets.to_pylist()
    first = offsets[0]
    values = values_of(children[first : offsets[-1]])
    return [values[start - first : end - first] for start, end in itertools.pairwise(offsets)]


def _with_nulls(array: pa.Array, values: list[Any]) -> list[Any]:
    if array.null_count:
        for position in pc.indices_nonzero(array.is_null()).to_pylist():
            values[position] = None
    return values


def _times(array: pa.Array) -> list[Any]:
    if array.type.tz is None or time.tzname == ("UTC", "UTC"):
        return list(array.cast(pa.timestamp("us")).to_pylist())
    local = datetime.datetime.fromtimestamp
    return [
        None if micros is None else local(micros // 1_000_000).replace(microsecond=micros % 1_000_000)
        for micros in array.cast(pa.int64()).to_pylist()
    ]


def _durations(array: pa.Array) -> pa.Array:
    """Intervals as durations, unless some have months, whose length is not fixed."""
    if not pa.types.is_interval(array.type):
        return array

    def part(kind: pa.DataType, position: int) -> pa.Array:
        count = 128 // kind.bit_width
        numbers = pa.Array.from_buffers(kind, len(array) * count, [None, data], offset=array.offset * count)
        parts = pa.FixedSizeListArray.from_arrays(numbers, count, mask=array.is_null())
        return pc.list_element(parts, position).cast(pa.int64())

    if array.null_count == len(array):
        return pa.nulls(len(array), pa.duration("us"))
    data = array.buffers()[1]
    months, days, nanoseconds = part(pa.int32(), 0), part(pa.int32(), 1), part(pa.int64(), 1)
    if pc.any(pc.not_equal(months, 0)).as_py():
        return array
    micros = pc.add_checked(pc.multiply_checked(days, MICROSECONDS_A_DAY), pc.divide(nanoseconds, 1000))
    return micros.cast(pa.duration("us"))


def rewrite(array: pa.Array, leaf: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Applies a function to the innermost arrays of a nested one."""
    kind = array.type
    if not pa.types.is_nested(kind):
        return leaf(array)
    if array.offset:  # from_arrays takes no mask with the offsets of a slice
        array = pa.concat_arrays([array])
    nulls = array.is_null()
    if pa.types.is_struct(kind) and kind.num_fields:
        fields = [rewrite(field, leaf) for field in array.flatten()]
        return pa.StructArray.from_arrays(fields, [field.name for field in kind], mask=nulls)
    if pa.types.is_map(kind):
        keys, items = rewrite(array.keys, leaf), rewrite(array.items, leaf)
        return pa.MapArray.from_arrays(array.offsets, keys, items, mask=nulls)
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return type(array).from_arrays(array.offsets, rewrite(array.values, leaf), mask=nulls)
    return array


def rewrite_table(table: pa.Table, pattern: str, leaf: Callable[[pa.Array], pa.Array]) -> pa.Table:
    """Rewrites the columns whose types match a pattern."""
    for position, field in enumerate(table.schema):
        if re.search(pattern, str(field.type)):
            column = rewrite(table.column(position).combine_chunks(), leaf)
            table = table.set_column(position, field.with_type(column.type), column)
    return table


def with_durations(table: pa.Table) -> pa.Table:
    return rewrite_table(table, "interval", _durations)


def stream_with_durations(reader: pa.RecordBatchReader) -> pa.RecordBatchReader:
    schema = with_durations(reader.schema.empty_table()).schema

    def converted(batch: pa.RecordBatch) -> list[pa.RecordBatch]:
        table = with_durations(pa.table(batch))
        if table.schema != schema:
            message = "An interval of months cannot be streamed as a duration. Cast it, or use toArrow()."
            raise PySparkValueError("UNSUPPORTED_DATA_TYPE_FOR_ARROW", message)
        return list(table.to_batches())

    return pa.RecordBatchReader.from_batches(schema, itertools.chain.from_iterable(map(converted, reader)))


def pandas_of(table: pa.Table) -> Any:
    """As in PySpark, instants are times in the session's zone, and structs and maps are dicts."""
    names = table.column_names
    table = rewrite_table(with_durations(table), "timestamp|duration", _pandas_time)
    table = table.rename_columns([str(position) for position in range(len(names))])
    frame = table.to_pandas(maps_as_pydicts="strict", date_as_object=True)
    frame.columns = names
    return frame


def _pandas_time(array: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(array.type):
        array, finer = pc.local_timestamp(array) if array.type.tz else array, pa.timestamp("ns")
    elif pa.types.is_duration(array.type):
        finer = pa.duration("ns")
    else:
        return array
    try:
        return array.cast(finer)
    except pa.ArrowInvalid:  # nanoseconds reach only 292 years from 1970
        return array
