"""The protocol, as a program that has only pyarrow.flight sees it."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import flight, parquet

from harness import Session, command, frame, read, sql

ORDERS = pa.table({"id": [1, 2, 3], "region": ["east", "west", "east"], "amount": [10, 20, 30]})


@pytest.fixture
def orders(server, session):
    parquet.write_table(ORDERS, server.files / "orders.parquet")
    return session.define(read("/orders.parquet"))


def raises(exception, error_class):
    return pytest.raises(exception, match=rf"\[{error_class}\] ")


def test_actions_are_listed_and_described(client):
    described = {action.type for action in client.list_actions() if action.description}
    assert described >= {
        *("openSession", "keepAlive", "endSession", "define", "release"),
        *("cache", "persist", "unpersist", "storageLevel", "lineage", "explain"),
    }


def test_life_of_a_cached_frame(server, session, orders):
    east = session.define(sql("SELECT sum(amount) AS total FROM o WHERE region = ?", "east", o=frame(orders)))
    assert session.do("storageLevel", frame=orders)["storageLevel"] == "NONE"
    assert session.do("explain", frame=east)["sources"] == ["/orders.parquet"]

    cached = session.do("cache", frame=orders)
    assert (cached["frame"], cached["storageLevel"], cached["rows"]) == (orders, "DISK_ONLY", 3)
    assert cached["bytes"] > 0
    assert session.do("storageLevel", frame=orders)["storageLevel"] == "DISK_ONLY"
    explained = session.do("explain", frame=east)
    assert (explained["snapshots"], explained["sources"]) == ([orders], [])

    parquet.write_table(ORDERS.slice(0, 1), server.files / "orders.parquet")
    assert session.read(frame(orders)) == ORDERS
    assert session.read(frame(east)).to_pylist() == [{"total": 40}]
    assert session.read(read("/orders.parquet")) == ORDERS.slice(0, 1)

    assert session.do("unpersist", frame=orders, blocking=True) == {"frame": orders, "storageLevel": "NONE"}
    for destroyed in (orders, east):
        with raises(KeyError, "CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE"):
            session.read(frame(destroyed))


def test_define_gives_columns(session):
    defined = session.do("define", plan=sql("SELECT 1 AS a, 'x' AS b"))
    assert defined["columns"] == [{"name": "a", "type": "INTEGER"}, {"name": "b", "type": "VARCHAR"}]


def test_persist_defines_a_plan_and_ignores_the_level(session):
    persisted = session.do("persist", plan=sql("SELECT random() AS r"), storageLevel="MEMORY_ONLY")
    assert persisted["storageLevel"] == "DISK_ONLY"
    assert session.read(frame(persisted["frame"])) == session.read(frame(persisted["frame"]))


def test_lineage(session, orders):
    child = session.define(sql("SELECT id FROM o", o=frame(orders)))
    session.do("cache", frame=orders)
    frames = session.do("lineage", frame=child)["frames"]
    assert [(f["frame"], f["op"], f["inputs"], f["state"]) for f in frames] == [
        (child, "sql", [orders], "defined"),
        (orders, "read", [], "cached"),
    ]


def test_release(session, orders):
    session.do("release", frames=[orders])
    with raises(KeyError, "FRAME_NOT_FOUND"):
        session.read(frame(orders))


def test_end_session(session, orders):
    session.do("keepAlive")
    session.do("endSession")
    with raises(flight.FlightUnauthenticatedError, "SESSION_EXPIRED"):
        session.read(frame(orders))


def test_flight_info_and_schema_describe_the_stream(client, session, orders):
    assert client.get_schema(command(frame(orders)), session.options).schema == ORDERS.schema
    info = client.get_flight_info(command(frame(orders)), session.options)
    assert info.schema == ORDERS.schema
    (endpoint,) = info.endpoints
    assert client.do_get(endpoint.ticket, session.options).read_all() == ORDERS


def test_a_large_snapshot_reads_the_same_every_time(session):
    plan = sql("SELECT range AS n, 'row ' || range AS label FROM range(500000) ORDER BY n")
    uncached = session.read(plan)
    assert uncached["n"] == pa.chunked_array([pa.arange(0, 500_000)])
    cached = frame(session.do("cache", plan=plan)["frame"])
    for _ in range(3):
        table = session.read(cached)
        table.validate(full=True)
        assert table == uncached


@pytest.mark.parametrize("rows", [0, 2])
def test_upload(session, rows):
    table = pa.table(
        {
            "big": [2**63 - 1, None],
            "sum(a b)": ["żółć", ""],
            "price": pa.array([Decimal("12.34"), None], pa.decimal128(10, 2)),
            "day": [date(2024, 2, 29), None],
            "at": pa.array([datetime(2024, 2, 29, 12, tzinfo=UTC), None], pa.timestamp("us", "UTC")),
            "nested": [[{"x": 1.5}, None], []],
        }
    ).slice(0, rows)
    result = session.read(frame(session.upload(table)))
    assert result.schema == table.schema
    assert result.to_pylist() == table.to_pylist()


def test_without_a_session_a_client_reads_but_stores_nothing(client):
    anonymous = Session(client)
    assert anonymous.read(sql("SELECT 42 AS n")).to_pylist() == [{"n": 42}]
    with raises(flight.FlightUnauthenticatedError, "SESSION_REQUIRED"):
        anonymous.do("cache", plan=sql("SELECT 42"))
    with raises(flight.FlightUnauthenticatedError, "SESSION_REQUIRED"):
        anonymous.upload(ORDERS)


def test_another_session_does_not_find_the_frame(client, orders):
    with raises(KeyError, "FRAME_NOT_FOUND"):
        Session.open(client).read(frame(orders))


@pytest.mark.parametrize(
    ("plan", "exception", "error_class"),
    [
        (read("/missing.parquet"), KeyError, "PATH_NOT_FOUND"),
        (sql("SELECT * FROM missing"), KeyError, "TABLE_OR_VIEW_NOT_FOUND"),
        (sql("SELECT missing FROM o", o=read("/orders.parquet")), pa.ArrowInvalid, "UNRESOLVED_COLUMN"),
        (
            sql("SELECT CAST(region AS INT) FROM o", o=read("/orders.parquet")),
            pa.ArrowInvalid,
            "QUERY_FAILED",
        ),
        ({"op": "unknown"}, pa.ArrowInvalid, "INVALID_PLAN"),
    ],
)
def test_errors_show_their_class_and_no_server_path(server, session, orders, plan, exception, error_class):
    with raises(exception, error_class) as raised:
        session.read(plan)
    assert str(server.files.parent) not in str(raised.value)
    assert session.read(frame(orders)) == ORDERS


def test_malformed_requests(client, session, orders):
    with raises(pa.ArrowInvalid, "INVALID_PLAN"):
        client.do_get(flight.Ticket(b"not JSON"), session.options).read_all()
    with pytest.raises(pa.ArrowInvalid, match="colour"):
        session.do("cache", frame=orders, colour="blue")
