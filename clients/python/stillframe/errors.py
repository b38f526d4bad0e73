"""Every error is a StillframeError. The subclasses have the names that PySpark programs catch."""

import re


class StillframeError(Exception):
    """An error of a known class, which its message starts with in brackets."""

    def __init__(self, condition: str, message: str) -> None:
        super().__init__(condition, message)

    def __str__(self) -> str:
        return f"[{self.getCondition()}] {self.getMessage()}"

    def getCondition(self) -> str:
        """The class of the error, such as UNRESOLVED_COLUMN."""
        return str(self.args[0])

    getErrorClass = getCondition

    def getMessage(self) -> str:
        """What happened, and what to do."""
        return str(self.args[1])


PySparkException = StillframeError


class AnalysisException(StillframeError):
    """The server refused a plan."""


class ParseException(AnalysisException):
    """SQL is malformed."""


class TempTableAlreadyExistsException(AnalysisException):
    """A view has the name already."""


class QueryExecutionException(StillframeError):
    """A value or a file failed a query."""


class StreamingQueryException(StillframeError):
    """A stream stopped. Its cause is the error of the server or of the foreachBatch function."""


class ArithmeticException(QueryExecutionException):
    """A number overflowed, or was divided by zero."""


class ArrayIndexOutOfBoundsException(QueryExecutionException):
    """An array has no such item."""


class DateTimeException(QueryExecutionException):
    """A date or a time is not valid."""


class IllegalArgumentException(StillframeError):
    """An argument is not valid."""


class NumberFormatException(QueryExecutionException, IllegalArgumentException):
    """Text could not be cast."""


class PySparkValueError(StillframeError, ValueError):
    """An argument has a wrong value."""


class PySparkTypeError(StillframeError, TypeError):
    """An argument has a wrong type."""


class PySparkIndexError(StillframeError, IndexError):
    """A position is out of range."""


class PySparkKeyError(StillframeError, KeyError):
    """There is no such key."""


class PySparkAttributeError(StillframeError, AttributeError):
    """There is no such column or field."""


class PySparkNotImplementedError(StillframeError, NotImplementedError):
    """PySpark has the feature, and Stillframe does not."""


class _UnsupportedAttribute(PySparkNotImplementedError, PySparkAttributeError):
    """Also an AttributeError, so that hasattr answers False."""


_CLASSES: dict[str, type[StillframeError]] = {
    "ALREADY_EXISTS": AnalysisException,
    "CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE": AnalysisException,
    "CACHE_STATEMENT_NOT_SUPPORTED": AnalysisException,
    "CACHE_UNSUPPORTED_SCHEMA": AnalysisException,
    "CANNOT_RESOLVE_DATAFRAME_COLUMN": AnalysisException,
    "INVALID_PLAN": AnalysisException,
    "PATH_NOT_FOUND": AnalysisException,
    "SCHEMA_NOT_FOUND": AnalysisException,
    "TABLE_OR_VIEW_NOT_FOUND": AnalysisException,
    "UNRESOLVED_COLUMN": AnalysisException,
    "QUERY_FAILED": QueryExecutionException,
    "SOURCE_SCHEMA_CHANGED": QueryExecutionException,
}

# Within a class, the message names the narrower condition that Spark has.
_NARROWER: list[tuple[str, type[StillframeError]]] = [
    ("PARSE_SYNTAX_ERROR|syntax error", ParseException),
    ("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", TempTableAlreadyExistsException),
    ("_BY_ZERO|_OVERFLOW|NUMERIC_VALUE_OUT_OF_RANGE", ArithmeticException),
    ("INVALID_ARRAY_INDEX", ArrayIndexOutOfBoundsException),
    ("CANNOT_PARSE_TIMESTAMP|DATETIME_FIELD|(DATE|TIMESTAMP).*CAST_INVALID_INPUT", DateTimeException),
    ("CAST_INVALID_INPUT", NumberFormatException),
]


def from_status(status: str) -> StillframeError | None:
    """The error that a gRPC status message stands for, if it came from Stillframe."""
    status = re.split(r"\. (?:gRPC client debug context|Client context|Detail):", status)[0]
    found = re.search(r"(?:^|with message: )\[([A-Z_]+)\] (.*)", status, re.DOTALL)
    if not found:
        return None
    condition, message = found.groups()
    wide = _CLASSES.get(condition, StillframeError)
    narrow = (cls for pattern, cls in _NARROWER if issubclass(cls, wide) and re.search(pattern, message))
    return (next(narrow, wide) if condition in _CLASSES else wide)(condition, message)


def unsupported(feature: str, instead: str) -> PySparkNotImplementedError:
    """The refusal of a part of PySpark."""
    return _UnsupportedAttribute("NOT_IMPLEMENTED", f"Stillframe does not support {feature}. {instead}")


def wrong_type(name: str, wanted: str, value: object) -> PySparkTypeError:
    """The refusal of an argument."""
    return PySparkTypeError("INVALID_TYPE", f"`{name}` should be {wanted}, not {type(value).__name__}.")
