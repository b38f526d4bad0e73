"""Spark's data types."""

import json
import re
from collections.abc import Iterator
from typing import Any, ClassVar

from stillframe.errors import PySparkIndexError, PySparkKeyError, PySparkValueError, unsupported, wrong_type
from stillframe.row import Row as Row


class DataType:
    """The type of a column. Types with equal parameters are equal."""

    _sql: ClassVar[str] = ""  # the name in SQL, where it is not the name in JSON

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__.removesuffix("Type").lower()

    def simpleString(self) -> str:
        return self._sql or self.typeName()

    def jsonValue(self) -> Any:
        return self.typeName() if self._sql else self.simpleString()

    def json(self) -> str:
        return json.dumps(self.jsonValue(), separators=(",", ":"), sort_keys=True)

    @classmethod
    def fromDDL(cls, ddl: str) -> "DataType":
        """Reads a type such as "array<int>", or a schema such as "a int, b date", in the active session."""
        from stillframe.session import SparkSession

        return from_json(SparkSession.active()._client.act("schema", ddl=ddl)["schema"])

    def _ddl(self) -> str:
        """Like simpleString, with names quoted so that the server reads them back."""
        return self.simpleString()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, vars(self).values()))})"

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash(self.simpleString())


class AtomicType(DataType):
    """A type whose values hold no others."""


class NumericType(AtomicType):
    """A number."""


class IntegralType(NumericType):
    """A whole number."""


class FractionalType(NumericType):
    """A number that can have a fraction."""


class NullType(DataType):
    """The type of NULL."""

    @classmethod
    def typeName(cls) -> str:
        return "void"


class BooleanType(AtomicType):
    """True or false."""


class StringType(AtomicType):
    """Text."""


class BinaryType(AtomicType):
    """Bytes."""


class ByteType(IntegralType):
    """An integer of 8 bits."""

    _sql = "tinyint"


class ShortType(IntegralType):
    """An integer of 16 bits."""

    _sql = "smallint"


class IntegerType(IntegralType):
    """An integer of 32 bits."""

    _sql = "int"


class LongType(IntegralType):
    """An integer of 64 bits."""

    _sql = "bigint"


class FloatType(FractionalType):
    """A floating-point number of 32 bits."""


class DoubleType(FractionalType):
    """A floating-point number of 64 bits."""


class DecimalType(FractionalType):
    """An exact number of up to 38 digits, `scale` of them after the point."""

    def __init__(self, precision: int = 10, scale: int = 0) -> None:
        self.precision, self.scale = precision, scale

    def simpleString(self) -> str:
        return f"decimal({self.precision},{self.scale})"

    def __repr__(self) -> str:
        return f"DecimalType({self.precision},{self.scale})"


class DateType(AtomicType):
    """A day."""


class TimeType(AtomicType):
    """A time of day."""

    def __init__(self, precision: int = 6) -> None:
        self.precision = precision

    def simpleString(self) -> str:
        return f"time({self.precision})"


class TimestampType(AtomicType):
    """An instant."""


class TimestampNTZType(AtomicType):
    """A day and a time, in no time zone."""

    @classmethod
    def typeName(cls) -> str:
        return "timestamp_ntz"


class AnsiIntervalType(AtomicType):
    """A length of time, in a range of units."""

    _units: ClassVar[tuple[str, ...]]

    def __init__(self, startField: int | None = None, endField: int | None = None) -> None:
        last = len(self._units) - 1 if startField is None else startField
        self.startField, self.endField = startField or 0, last if endField is None else endField

    def simpleString(self) -> str:
        units = (self._units[field] for field in sorted({self.startField, self.endField}))
        return "interval " + " to ".join(units)


class DayTimeIntervalType(AnsiIntervalType):
    """A number of microseconds."""

    DAY, HOUR, MINUTE, SECOND = range(4)
    _units = ("day", "hour", "minute", "second")


class YearMonthIntervalType(AnsiIntervalType):
    """A number of months."""

    YEAR, MONTH = range(2)
    _units = ("year", "month")


class ArrayType(DataType):
    """A list of values of one type."""

    def __init__(self, elementType: DataType, containsNull: bool = True) -> None:
        self.elementType, self.containsNull = _checked("elementType", elementType), containsNull

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def _ddl(self) -> str:
        return f"array<{self.elementType._ddl()}>"

    def jsonValue(self) -> Any:
        return {"type": "array", **vars(self), "elementType": self.elementType.jsonValue()}


class MapType(DataType):
    """Keys of one type, each with a value of another."""

    def __init__(self, keyType: DataType, valueType: DataType, valueContainsNull: bool = True) -> None:
        self.keyType, self.valueType = _checked("keyType", keyType), _checked("valueType", valueType)
        self.valueContainsNull = valueContainsNull

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def _ddl(self) -> str:
        return f"map<{self.keyType._ddl()},{self.valueType._ddl()}>"

    def jsonValue(self) -> Any:
        types = {"keyType": self.keyType.jsonValue(), "valueType": self.valueType.jsonValue()}
        return {"type": "map", **vars(self), **types}


class StructField(DataType):
    """A column of a schema, or a field of a struct."""

    def __init__(
        self, name: str, dataType: DataType, nullable: bool = True, metadata: dict[str, Any] | None = None
    ) -> None:
        self.name, self.dataType = name, _checked("dataType", dataType)
        self.nullable, self.metadata = nullable, metadata or {}

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"

    def _ddl(self) -> str:
        return f"{quoted(self.name)} {self.dataType._ddl()}{'' if self.nullable else ' NOT NULL'}"

    def jsonValue(self) -> Any:
        kind = self.dataType.jsonValue()
        return {"name": self.name, "type": kind, "nullable": self.nullable, "metadata": self.metadata}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> "StructField":
        return cls(json["name"], from_json(json["type"]), json.get("nullable", True), json.get("metadata"))

    def __repr__(self) -> str:
        return f"StructField('{self.name}', {self.dataType}, {self.nullable})"


class StructType(DataType):
    """A schema, or the type of a struct."""

    def __init__(self, fields: list[StructField] | None = None) -> None:
        self.fields = list(fields or [])

    def add(
        self,
        field: str | StructField,
        data_type: str | DataType | None = None,
        nullable: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> "StructType":
        """Appends a field, and returns this same schema."""
        if isinstance(field, str):
            if data_type is None:
                raise PySparkValueError("ARGUMENT_REQUIRED", f"The field `{field}` needs a data_type.")
            kind = from_json(data_type) if isinstance(data_type, str) else data_type
            field = StructField(field, kind, nullable, metadata)
        self.fields.append(field)
        return self

    def fieldNames(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def names(self) -> list[str]:
        return self.fieldNames()

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: str | int | slice) -> Any:
        if isinstance(key, slice):
            return StructType(self.fields[key])
        if isinstance(key, str):
            if key not in self.names:
                raise PySparkKeyError("KEY_NOT_EXISTS", f"The schema has no field `{key}`.")
            key = self.names.index(key)
        if not -len(self) <= key < len(self):
            raise PySparkIndexError("INDEX_OUT_OF_RANGE", f"The schema has {len(self)} fields.")
        return self.fields[key]

    def simpleString(self) -> str:
        return f"struct<{','.join(field.simpleString() for field in self)}>"

    def _ddl(self) -> str:
        return f"struct<{self.toDDL()}>"

    def toDDL(self) -> str:
        """The schema as text that createDataFrame and the readers take."""
        return ",".join(field._ddl() for field in self)

    def jsonValue(self) -> Any:
        return {"type": "struct", "fields": [field.jsonValue() for field in self]}

    @classmethod
    def fromJson(cls, json: dict[str, Any]) -> "StructType":
        return cls([StructField.fromJson(field) for field in json["fields"]])

    def treeString(self, maxDepth: int = 0) -> str:
        """What printSchema prints."""
        return "root\n" + "".join(_tree(self, " |", maxDepth if maxDepth > 0 else -1))


def _tree(parent: DataType, margin: str, depth: int) -> Iterator[str]:
    children: list[tuple[str, DataType, str]] = []
    if isinstance(parent, StructType):
        children = [(field.name, field.dataType, f" (nullable = {field.nullable})") for field in parent]
    elif isinstance(parent, ArrayType):
        children = [("element", parent.elementType, f" (containsNull = {parent.containsNull})")]
    elif isinstance(parent, MapType):
        note = f" (valueContainsNull = {parent.valueContainsNull})"
        children = [("key", parent.keyType, ""), ("value", parent.valueType, note)]
    for name, child, note in children if depth else []:
        spelt = child.jsonValue() if isinstance(child, AtomicType) else child.typeName()
        yield f"{margin}-- {name}: {spelt}{note.replace('True', 'true').replace('False', 'false')}\n"
        yield from _tree(child, margin + "    |", depth - 1)


def _checked(name: str, value: object) -> DataType:
    if not isinstance(value, DataType):
        raise wrong_type(name, "a DataType, such as StringType()", value)
    return value


def quoted(name: str) -> str:
    """A name that stands for itself, whatever dots it holds."""
    return "`" + name.replace("`", "``") + "`"


_PLAIN: list[DataType] = [NullType(), BooleanType(), StringType(), BinaryType(), FloatType(), DoubleType()]
_PLAIN += [ByteType(), ShortType(), IntegerType(), LongType(), DecimalType()]
_PLAIN += [DateType(), TimeType(), TimestampType(), TimestampNTZType()]
_PLAIN += [DayTimeIntervalType(first, last) for last in range(4) for first in range(last + 1)]
_PLAIN += [YearMonthIntervalType(first, last) for last in range(2) for first in range(last + 1)]
_BY_NAME = {name: kind for kind in _PLAIN for name in (kind.typeName(), kind.simpleString())}


def from_json(value: Any) -> DataType:
    """The type whose jsonValue is given."""
    match value:
        case {"type": "struct"}:
            return StructType.fromJson(value)
        case {"type": "array"}:
            return ArrayType(from_json(value["elementType"]), value["containsNull"])
        case {"type": "map"}:
            key, item = from_json(value["keyType"]), from_json(value["valueType"])
            return MapType(key, item, value["valueContainsNull"])
        case str() if digits := re.fullmatch(r"decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)", value):
            return DecimalType(int(digits[1]), int(digits[2]))
        case str() if value in _BY_NAME:
            return _BY_NAME[value]
    raise unsupported(f"the type {value}", "See stillframe.types for those that it has.")
