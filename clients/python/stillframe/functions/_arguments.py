"""How functions take arguments that may be absent, or may be a number."""

from stillframe.column import Column, ColumnOrName, column_of


def given(value: Column | int | str | None) -> list[Column | int | str]:
    """No argument for None. Text is a constant."""
    return [] if value is None else [value]


def optional(column: ColumnOrName | None) -> list[Column]:
    """No argument for None. Text names a column."""
    return [] if column is None else [column_of(column)]


def column_or_int(value: ColumnOrName | int) -> Column | int:
    """A whole number is a constant. Text names a column."""
    return value if isinstance(value, int) else column_of(value)
