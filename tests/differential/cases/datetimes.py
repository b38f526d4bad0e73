"""Dates and times."""

from datetime import UTC, date, datetime

TABLES = {
    "t": (
        "d date, ts timestamp, s string, n int",
        [
            (date(2024, 1, 31), datetime(2024, 2, 29, 13, 5, 9, 123456, UTC), "2024-03-05 07:08:09", 1),
            (date(2021, 1, 3), datetime(1969, 12, 31, 23, 59, 59, 500000, UTC), "1999-12-31 23:59:59", -13),
            (date(2023, 2, 28), datetime(2022, 11, 28, 0, 0, 0, 0, UTC), "2020-02-29 00:00:00", 0),
            (None, None, None, None),
        ],
    ),
    "texts": (
        "s string",
        [
            (s,)
            for s in [
                "2024-01-05",
                "2024-1-5",
                "2024-02-30",
                "2024-01-05 ",
                " 2024-01-05",
                "infinity",
                "",
                "05/Jan/75 1:02 PM",
                "20240105",
                "2024-01-05T01:02:03.12Z",
                "2024-01-05T01:02:03+05:30",
                "2024-01-05T24:00:00Z",
                "5 march 2024",
            ]
        ],
    ),
}

PROGRAMS = r"""
[f("d") for f in (F.year, F.quarter, F.month, F.dayofmonth, F.day, F.dayofweek, F.weekday, F.dayofyear, F.weekofyear, F.dayname, F.monthname, F.hour, F.last_day, F.unix_date)]
[f(c) for f in (F.year, F.hour, F.minute, F.second) for c in ("ts", "s")]
[F.extract(F.lit(f), "ts") for f in "YEAR yearofweek qtr mon week d dow dow_iso doy h min second".split()] + [F.date_part(F.lit("month"), "d"), F.datepart(F.lit("s"), "d")]
[F.date_add("d", "n"), F.dateadd("ts", 1), F.date_sub("s", 3), F.datediff("d", "ts"), F.date_diff("s", "d"), F.add_months("d", "n"), F.months_between("d", "ts"), F.months_between("s", "d", False), F.next_day("d", "Sun"), F.next_day("ts", "we")]
F.date_add("d", t.n.cast("long"))
F.next_day("d", "x")
[F.trunc("d", u) for u in ("year", "MM", "week", "quarter", "day")] + [F.date_trunc(u, "ts") for u in ("yy", "mon", "week", "DD", "hour", "minute", "second", "millisecond", "x")] + [F.date_trunc("month", "d")]
[F.date_format("ts", p) for p in ("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "d/M/yy h:m:s a", "EEEE, MMMM D DD", "E MMM Q QQQ QQQQ G", "k K kk S SS SSSSSSS F", "Z x xx VV", "")] + [F.date_format("d", "yyyyMM"), F.date_format("s", "HH%")]
F.date_format("ts", "YYYY")
F.date_format("ts", "u")
[F.to_date("s"), F.to_date("ts"), F.to_date("s", "yyyy-MM-dd HH:mm:ss"), F.to_date("ts", "yyyy"), F.to_timestamp("s"), F.to_timestamp("d"), F.to_timestamp("s", "yyyy-MM-dd HH:mm:ss"), F.to_timestamp_ntz("s"), F.to_timestamp_ntz("s", F.lit("yyyy-MM-dd HH:mm:ss")), F.try_to_timestamp("s"), F.try_to_date("s"), F.to_timestamp("n")]
F.to_date("s", "dd/MM/yyyy")
[F.to_timestamp(F.date_format("ts", p), p) for p in ("yyyy-DDD", "yyyyMMddHHmmss", "yyyy-MM-dd HH:mm a", "yyyy kk:mm Z", "yyyy-MM-dd hh z", "d.M.y")]
F.to_timestamp(F.date_format("ts", "yyyyMMddHHmmssSSS"), "yyyyMMddHHmmssSSS")
[F.to_timestamp(F.concat("s", F.lit(" Asia/Tokyo")), "yyyy-MM-dd HH:mm:ss VV"), F.to_date(F.lit(20240105), "yyyyMMdd"), F.to_timestamp_ltz("s"), F.make_dt_interval()]
[F.extract(F.lit(f), F.make_dt_interval("n", "n", "n", "n")) for f in ("day", "hour", "minute", "second")]
t.agg(F.date_trunc("month", F.max("ts")), F.initcap(F.date_format(F.min("ts"), "MMMM")), F.to_date(F.max("s"), "yyyy-MM-dd HH:mm:ss"))
[F.date_trunc("month", F.lag("ts").over(Window.orderBy("d"))), F.timestamp_add("day", F.lit(1), F.max("ts").over(Window.orderBy("d")))]
texts.select("s", *[F.try_to_timestamp("s", F.lit(p)) for p in ("yyyy-M-d", "dd/MMM/yy h:mm a", "yyyy-MM-dd'T'HH:mm:ss[.SSS]XXX", "d MMMM yyyy")])
texts.where("s not like '%2024-%'").select("s", F.try_to_date("s", "yyyyMMdd"))
texts.where("s in ('2024-01-05', '2024-02-30', 'infinity', '')").select("s", F.try_to_date("s", "yyyy-MM-dd"))
texts.where("s = '2024-1-5'").select(F.to_date("s", "yyyy-MM-dd"))
[F.unix_timestamp("ts"), F.unix_timestamp("s"), F.unix_timestamp("d"), F.to_unix_timestamp("s"), F.from_unixtime("n"), F.from_unixtime("n", "yyyy"), F.date_from_unix_date("n"), F.unix_seconds("ts"), F.unix_millis("ts"), F.unix_micros("ts"), F.timestamp_seconds("n"), F.timestamp_seconds(t.n / 8), F.timestamp_millis("n"), F.timestamp_micros("n")]
[F.make_date(F.year("d"), F.lit(2), F.lit(3)), F.make_timestamp(F.year("d"), F.lit(2), F.lit(3), F.lit(4), F.lit(5), F.lit(6.5)), F.make_timestamp(F.year("d"), F.lit(2), F.lit(3), F.lit(4), F.lit(5), F.lit(60), F.lit("Asia/Tokyo")), F.make_dt_interval("n", "n", "n", "n"), F.make_dt_interval("n")]
F.make_date(F.year("d"), F.lit(2), F.lit(30))
[F.from_utc_timestamp("ts", "Asia/Kolkata"), F.to_utc_timestamp("ts", "PST"), F.from_utc_timestamp("s", "+01:30"), F.to_utc_timestamp("ts", "GMT-3")]
F.from_utc_timestamp("ts", "Nowhere/Land")
[F.timestamp_add(u, "n", "ts") for u in ("YEAR", "month", "week", "day", "hour", "millisecond")] + [F.timestamp_diff(u, "d", "ts") for u in ("YEAR", "quarter", "month", "week", "day", "hour", "second")]
t.select(F.current_date(), F.curdate(), F.current_timestamp(), F.now(), F.localtimestamp(), F.unix_timestamp(), F.current_timezone()).dtypes
t.where("n is not null").groupBy(F.window("ts", "1 hour 30 minutes")).count()
"""  # noqa: E501
