"""Functions of dates and times."""

from stillframe.column import Column, ColumnOrName, call, column_of

from ._arguments import column_or_int, given, optional

__all__ = [
    "add_months",
    "curdate",
    "current_date",
    "current_timestamp",
    "current_timezone",
    "date_add",
    "date_diff",
    "date_format",
    "date_from_unix_date",
    "date_part",
    "date_sub",
    "date_trunc",
    "dateadd",
    "datediff",
    "datepart",
    "day",
    "dayname",
    "dayofmonth",
    "dayofweek",
    "dayofyear",
    "extract",
    "from_unixtime",
    "from_utc_timestamp",
    "hour",
    "last_day",
    "localtimestamp",
    "make_date",
    "make_dt_interval",
    "make_timestamp",
    "minute",
    "month",
    "monthname",
    "months_between",
    "next_day",
    "now",
    "quarter",
    "second",
    "timestamp_add",
    "timestamp_diff",
    "timestamp_micros",
    "timestamp_millis",
    "timestamp_seconds",
    "to_date",
    "to_timestamp",
    "to_timestamp_ltz",
    "to_timestamp_ntz",
    "to_unix_timestamp",
    "to_utc_timestamp",
    "trunc",
    "try_to_date",
    "try_to_timestamp",
    "unix_date",
    "unix_micros",
    "unix_millis",
    "unix_seconds",
    "unix_timestamp",
    "weekday",
    "weekofyear",
    "window",
    "year",
]

_PATTERN = "yyyy-MM-dd HH:mm:ss"


def current_date() -> Column:
    """The date on which the query starts."""
    return call("current_date")


def curdate() -> Column:
    """The date on which the query starts."""
    return call("curdate")


def current_timestamp() -> Column:
    """The time at which the query starts."""
    return call("current_timestamp")


def now() -> Column:
    """The time at which the query starts."""
    return call("now")


def localtimestamp() -> Column:
    """The time at which the query starts, without a time zone."""
    return call("localtimestamp")


def current_timezone() -> Column:
    """The session's time zone."""
    return call("current_timezone")


def year(col: ColumnOrName) -> Column:
    """The year."""
    return call("year", column_of(col))


def quarter(col: ColumnOrName) -> Column:
    """The quarter, from 1."""
    return call("quarter", column_of(col))


def month(col: ColumnOrName) -> Column:
    """The month, from 1."""
    return call("month", column_of(col))


def day(col: ColumnOrName) -> Column:
    """The day of the month."""
    return call("day", column_of(col))


def dayofmonth(col: ColumnOrName) -> Column:
    """The day of the month."""
    return call("dayofmonth", column_of(col))


def dayofweek(col: ColumnOrName) -> Column:
    """The day of the week, from 1 for Sunday."""
    return call("dayofweek", column_of(col))


def weekday(col: ColumnOrName) -> Column:
    """The day of the week, from 0 for Monday."""
    return call("weekday", column_of(col))


def dayofyear(col: ColumnOrName) -> Column:
    """The day of the year, from 1."""
    return call("dayofyear", column_of(col))


def weekofyear(col: ColumnOrName) -> Column:
    """The ISO week."""
    return call("weekofyear", column_of(col))


def hour(col: ColumnOrName) -> Column:
    """The hour."""
    return call("hour", column_of(col))


def minute(col: ColumnOrName) -> Column:
    """The minute."""
    return call("minute", column_of(col))


def second(col: ColumnOrName) -> Column:
    """The whole second."""
    return call("second", column_of(col))


def dayname(col: ColumnOrName) -> Column:
    """The day of the week in three letters."""
    return call("dayname", column_of(col))


def monthname(col: ColumnOrName) -> Column:
    """The month in three letters."""
    return call("monthname", column_of(col))


def extract(field: Column, source: ColumnOrName) -> Column:
    """A field of a date, a timestamp or an interval."""
    return call("extract", field, column_of(source))


def date_part(field: Column, source: ColumnOrName) -> Column:
    """A field of a date, a timestamp or an interval."""
    return call("date_part", field, column_of(source))


def datepart(field: Column, source: ColumnOrName) -> Column:
    """A field of a date, a timestamp or an interval."""
    return call("datepart", field, column_of(source))


def date_add(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date some days later."""
    return call("date_add", column_of(start), column_or_int(days))


def dateadd(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date some days later."""
    return call("dateadd", column_of(start), column_or_int(days))


def date_sub(start: ColumnOrName, days: ColumnOrName | int) -> Column:
    """The date some days earlier."""
    return call("date_sub", column_of(start), column_or_int(days))


def datediff(end: ColumnOrName, start: ColumnOrName) -> Column:
    """The days from start to end."""
    return call("datediff", column_of(end), column_of(start))


def date_diff(end: ColumnOrName, start: ColumnOrName) -> Column:
    """The days from start to end."""
    return call("date_diff", column_of(end), column_of(start))


def add_months(start: ColumnOrName, months: ColumnOrName | int) -> Column:
    """The date some months later."""
    return call("add_months", column_of(start), column_or_int(months))


def months_between(date1: ColumnOrName, date2: ColumnOrName, roundOff: bool = True) -> Column:
    """The months from date2 to date1, with a fraction."""
    return call("months_between", column_of(date1), column_of(date2), roundOff)


def last_day(date: ColumnOrName) -> Column:
    """The last day of the date's month."""
    return call("last_day", column_of(date))


def next_day(date: ColumnOrName, dayOfWeek: str) -> Column:
    """The first later date that falls on a day of the week."""
    return call("next_day", column_of(date), dayOfWeek)


def trunc(date: ColumnOrName, format: str) -> Column:
    """The first day of the date's year, quarter, month or week."""
    return call("trunc", column_of(date), format)


def date_trunc(format: str, timestamp: ColumnOrName) -> Column:
    """The timestamp rounded down to a unit."""
    return call("date_trunc", format, column_of(timestamp))


def date_format(date: ColumnOrName, format: str) -> Column:
    """The time written by a pattern such as yyyy-MM-dd."""
    return call("date_format", column_of(date), format)


def to_date(col: ColumnOrName, format: str | None = None) -> Column:
    """The date that text spells."""
    return call("to_date", column_of(col), *given(format))


def try_to_date(col: ColumnOrName, format: str | None = None) -> Column:
    """The date that text spells, or NULL."""
    return call("try_to_date", column_of(col), *given(format))


def to_timestamp(col: ColumnOrName, format: str | None = None) -> Column:
    """The timestamp that text spells."""
    return call("to_timestamp", column_of(col), *given(format))


def try_to_timestamp(col: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The timestamp that text spells, or NULL."""
    return call("try_to_timestamp", column_of(col), *optional(format))


def to_timestamp_ltz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The timestamp that text spells."""
    return call("to_timestamp_ltz", column_of(timestamp), *optional(format))


def to_timestamp_ntz(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The timestamp without a time zone that text spells."""
    return call("to_timestamp_ntz", column_of(timestamp), *optional(format))


def unix_timestamp(timestamp: ColumnOrName | None = None, format: str = _PATTERN) -> Column:
    """The seconds from 1970 to a time, by default now."""
    if timestamp is None:
        return call("unix_timestamp")
    return call("unix_timestamp", column_of(timestamp), format)


def to_unix_timestamp(timestamp: ColumnOrName, format: ColumnOrName | None = None) -> Column:
    """The seconds from 1970 to a time."""
    return call("to_unix_timestamp", column_of(timestamp), *optional(format))


def from_unixtime(timestamp: ColumnOrName, format: str = _PATTERN) -> Column:
    """Seconds since 1970, written by a pattern."""
    return call("from_unixtime", column_of(timestamp), format)


def unix_date(col: ColumnOrName) -> Column:
    """The days since 1970."""
    return call("unix_date", column_of(col))


def date_from_unix_date(days: ColumnOrName) -> Column:
    """The date some days after the start of 1970."""
    return call("date_from_unix_date", column_of(days))


def unix_seconds(col: ColumnOrName) -> Column:
    """The seconds since 1970."""
    return call("unix_seconds", column_of(col))


def unix_millis(col: ColumnOrName) -> Column:
    """The milliseconds since 1970."""
    return call("unix_millis", column_of(col))


def unix_micros(col: ColumnOrName) -> Column:
    """The microseconds since 1970."""
    return call("unix_micros", column_of(col))


def timestamp_seconds(col: ColumnOrName) -> Column:
    """The timestamp some seconds after the start of 1970."""
    return call("timestamp_seconds", column_of(col))


def timestamp_millis(col: ColumnOrName) -> Column:
    """The timestamp some milliseconds after the start of 1970."""
    return call("timestamp_millis", column_of(col))


def timestamp_micros(col: ColumnOrName) -> Column:
    """The timestamp some microseconds after the start of 1970."""
    return call("timestamp_micros", column_of(col))


def make_date(year: ColumnOrName, month: ColumnOrName, day: ColumnOrName) -> Column:
    """The date of these fields."""
    return call("make_date", column_of(year), column_of(month), column_of(day))


def make_timestamp(
    years: ColumnOrName,
    months: ColumnOrName,
    days: ColumnOrName,
    hours: ColumnOrName,
    mins: ColumnOrName,
    secs: ColumnOrName,
    timezone: ColumnOrName | None = None,
) -> Column:
    """The timestamp of these fields."""
    return call(
        "make_timestamp",
        column_of(years),
        column_of(months),
        column_of(days),
        column_of(hours),
        column_of(mins),
        column_of(secs),
        *optional(timezone),
    )


def make_dt_interval(
    days: ColumnOrName | None = None,
    hours: ColumnOrName | None = None,
    mins: ColumnOrName | None = None,
    secs: ColumnOrName | None = None,
) -> Column:
    """The interval of these fields."""
    fields = (days, hours, mins, secs)
    return call("make_dt_interval", *(0 if field is None else column_of(field) for field in fields))


def from_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """The timestamp moved forward by a zone's offset."""
    return call("from_utc_timestamp", column_of(timestamp), tz)


def to_utc_timestamp(timestamp: ColumnOrName, tz: Column | str) -> Column:
    """The timestamp moved back by a zone's offset."""
    return call("to_utc_timestamp", column_of(timestamp), tz)


def timestamp_add(unit: str, quantity: ColumnOrName, ts: ColumnOrName) -> Column:
    """The timestamp some units later."""
    return call("timestampadd", unit, column_of(quantity), column_of(ts))


def timestamp_diff(unit: str, start: ColumnOrName, end: ColumnOrName) -> Column:
    """The whole units from start to end."""
    return call("timestampdiff", unit, column_of(start), column_of(end))


def window(
    timeColumn: ColumnOrName,
    windowDuration: str,
    slideDuration: str | None = None,
    startTime: str | None = None,
) -> Column:
    """The start and end of the tumbling window that holds a time."""
    slide = slideDuration or windowDuration
    return call("window", column_of(timeColumn), windowDuration, slide, startTime or "0 seconds")
