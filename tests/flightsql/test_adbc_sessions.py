"""The session behind a connection of Python's ADBC driver."""

import pytest
from adbc_calls import refused, rows
from adbc_driver_flightsql import dbapi

import stillframe

OPTION = "adbc.flight.sql.session.option."
HEADER = "adbc.flight.sql.rpc.call_header.x-stillframe-session"
AUTHORIZATION = "adbc.flight.sql.authorization_header"


def set_option(connection, name, value):
    connection.adbc_connection.set_options(**{OPTION + name: value})


@pytest.mark.parametrize(
    "options",
    [{}, {"username": "ann", "password": "any"}, {"adbc.flight.sql.rpc.with_cookie_middleware": "true"}],
    ids=["default", "login", "cookies"],
)
def test_each_connection_has_its_own_views(connect, options):
    connections = [connect(db_kwargs=options), connect(db_kwargs=options)]
    for n, connection in enumerate(connections):
        rows(connection, f"CREATE TEMP VIEW v AS SELECT {n}")
    assert [rows(connection, "FROM v") for connection in connections] == [[(0,)], [(1,)]]


def test_a_cloned_connection_has_its_own_session(connect):
    first = connect()
    rows(first, "CREATE TEMP VIEW v AS SELECT 1")
    with pytest.warns(Warning, match="Cannot disable autocommit"):
        second = first.adbc_clone()
    with second, refused("TABLE_OR_VIEW_NOT_FOUND"):
        rows(second, "FROM v")
    assert rows(first, "FROM v") == [(1,)]


def test_options(connect):
    connection, other = connect(), connect()
    set_option(connection, "timeZone", "Asia/Shanghai")
    assert connection.adbc_connection.get_option(OPTION + "timeZone") == "Asia/Shanghai"
    hour = "SELECT hour(TIMESTAMPTZ '2024-01-01 00:00:00+00')"
    assert (rows(connection, hour), rows(other, hour)) == ([(8,)], [(0,)])

    set_option(connection, "strict", "true")
    with refused("CACHE_STATEMENT_NOT_SUPPORTED"):
        rows(connection, "CACHE TABLE t AS SELECT 1 AS n")
    connection.adbc_connection.set_options(**{"adbc.flight.sql.session.optionerase.strict": ""})
    rows(connection, "CACHE TABLE t AS SELECT 1 AS n")


@pytest.mark.parametrize(
    ("name", "value"),
    [("colour", "red"), ("timeZone", "Mars"), ("timeZone", 8), ("strict", "maybe"), ("strict", 1.5)],
)
def test_a_bad_option_is_refused(connect, name, value):
    with refused("INVALID_PLAN"):
        set_option(connect(), name, value)


@pytest.mark.parametrize(("option", "prefix"), [(HEADER, ""), (AUTHORIZATION, "Bearer ")])
def test_joining_a_python_session_and_leaving_it_open(shared_server, option, prefix):
    with stillframe.connect(shared_server.address) as spark:
        spark.range(3).cache().createTempView("numbers")
        options = {option: prefix + spark.token}
        with dbapi.connect(shared_server.address, db_kwargs=options, autocommit=True) as connection:
            rows(connection, "CACHE TABLE total AS SELECT sum(id) AS n FROM numbers")
        assert spark.table("total").collect() == [(3,)]
