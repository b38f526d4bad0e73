"""What moves between a cluster and the server, snapshots on the cluster, and calls that end badly."""

import json
import os
import re
import shutil
import signal
from contextlib import contextmanager, suppress

import pyarrow as pa
import pytest
from pyarrow import flight

from cluster import serve_with, until
from harness import Session, frame, read, sql
from proxy import proxy_to
from stillframe import connect


def there(query):
    return {"op": "sql", "cluster": "lake", "query": query}


def text(expression):
    return {"op": "sql", "text": expression}


def select(plan, *columns):
    return {"op": "project", "input": plan, "columns": [text(column) for column in columns]}


SMALL = there("SELECT id FROM range(0, 10, 1, 2)")
HUGE = there("SELECT id FROM range(0, 100000000, 1, 400)")
# It takes no processor, and ends by itself if a test fails to end it.
SLOW = there("SELECT id FROM range(0, 12000, 1, 1) WHERE reflect('java.lang.Thread', 'sleep', 10L) = 'never'")


class Lake:
    """A session on a server that reaches the cluster through a proxy."""

    def __init__(self, folder, proxy):
        self.folder, self.proxy, self.token = folder, proxy, None
        self.shared = folder / "files/shared"  # where clients' paths would reach it

    @contextmanager
    def serving(self, *flags, **ending):
        snapshots = {"cluster": self.shared.as_uri(), "server": str(self.shared)}
        with (
            serve_with(self.folder, self.proxy.address, *flags, snapshots=snapshots, **ending) as self.server,
            flight.connect(self.server.address) as client,
        ):
            self.token = self.token or Session.open(client).token
            self.session = Session(client, self.token)
            yield self

    def cache(self, plan, place="cluster"):
        cached = self.session.do("cache", plan=plan, place=place)
        assert cached.get("cluster") == ("lake" if place == "cluster" else None)
        return frame(cached["frame"])

    def start_caching(self, plan, place):
        """Returns the frame and the call, which is cancelled when it is dropped."""
        body = {"frame": self.session.define(plan), "place": place, "progress": True}
        call = self.session.client.do_action(("cache", json.dumps(body).encode()), self.session.options)
        return body["frame"], call

    def values(self, plan):
        return self.session.read(plan).column(0).to_pylist()

    def stored(self):
        return [*self.shared.iterdir(), *(self.server.data / "snapshots").iterdir()]


@pytest.fixture
def stopped(cluster, tmp_path):
    with proxy_to(cluster.address) as proxy:
        yield Lake(tmp_path, proxy)


@pytest.fixture
def lake(stopped):
    with stopped.serving() as running:
        yield running


@pytest.fixture
def logged(cluster):
    """Waits for a pattern in what Spark's driver logs from now on."""
    log = cluster.folder / "driver.log"
    start = log.stat().st_size
    return lambda pattern: until(
        lambda: re.search(pattern, log.read_bytes()[start:].decode("latin1")), pattern
    )


def raises(pattern):
    return pytest.raises((flight.FlightError, pa.ArrowException), match=pattern)


def test_an_aggregate_moves_only_its_result(lake):
    totals = lake.session.read(select(HUGE, "count(*) AS n", "sum(id) AS total"))
    assert totals.to_pylist() == [{"n": 10**8, "total": 10**8 * (10**8 - 1) // 2}]
    assert 0 < lake.proxy.received < 100_000


def test_a_limit_in_sql_stops_the_stream(lake):
    lake.session.do("createView", name="huge", frame=lake.session.define(HUGE))
    assert lake.values(sql("SELECT * FROM huge LIMIT 10")) == list(range(10))
    assert 0 < lake.proxy.received < 200_000_000  # of 800 million


def test_a_snapshot_on_the_cluster_keeps_its_order_and_its_rows_stay_there(lake):
    # Spark reads the largest file first, and here that is the last.
    rows = there("SELECT id, if(id < 20000, uuid(), '') AS pad FROM range(0, 50000, 1, 2)")
    ordered = {"op": "sort", "input": rows, "by": [{"op": "sort", "args": [text("id")], "descending": True}]}
    halves = there("SELECT id, if(id < 25000, '', uuid()) AS pad FROM range(0, 50000, 1, 2)")
    cached, in_two_files = lake.cache(ordered), lake.cache(halves)
    assert lake.values(select(cached, "max(pad)")) == lake.values(select(cached, "max(pad)"))
    assert lake.proxy.received < 300_000
    assert lake.values(cached) == list(reversed(range(50000)))
    assert lake.values(in_two_files) == list(range(50000))
    assert lake.values(lake.cache({"op": "limit", "input": cached, "count": 2})) == [49999, 49998]


def test_a_snapshot_on_the_cluster_has_exact_names_and_types(lake):
    odd = there(
        """SELECT 1Y AS a, 2S AS a, 1.50 AS `sum(a b)`, NULL AS nothing, X'00ff' AS bytes,
        DATE'0001-01-01' AS day, TIMESTAMP'1500-01-01 01:02:03.000004' AS moment,
        TIMESTAMP_NTZ'2026-03-08 02:30:00' AS wall, INTERVAL '1.5' SECOND AS span,
        array(1, NULL) AS list, map('k', 1F) AS pairs, named_struct('x y', 'é') AS point"""
    )
    for plan in (odd, {"op": "limit", "input": odd, "count": 0}):
        assert lake.session.read(lake.cache(plan)) == lake.session.read(plan)
    with raises("CACHE_UNSUPPORTED_SCHEMA.*nulls"):
        lake.cache(there("SELECT array(NULL) AS nulls"))


def test_snapshots_on_the_cluster_are_private_checked_and_reclaimed(lake):
    cached = lake.cache(SMALL)
    first, second = sorted(lake.shared.glob("*/*.parquet"))
    with raises("PERMISSION_DENIED|PATH_NOT_FOUND"):
        lake.values(read(f"/shared/{first.parent.name}/{first.name}"))
    assert lake.values(cached) == list(range(10))
    for damage in (lambda: first.write_bytes(second.read_bytes()), first.unlink):
        damage()
        for plan in (cached, select(cached, "count(*)"), sql("SELECT count(*) FROM t", t=cached)):
            with raises("CACHE_SNAPSHOT_LOST"):
                lake.values(plan)
    lake.session.do("unpersist", frame=cached["id"])
    until(lambda: not lake.stored(), "the files to go")


def test_a_reader_outlasts_unpersist(lake):
    cached = lake.cache(there("SELECT id FROM range(0, 3000000, 1, 6)"))
    reader = lake.session.client.do_get(flight.Ticket(json.dumps(cached)), lake.session.options)
    lake.session.do("unpersist", frame=cached["id"])
    assert reader.read_all().num_rows == 3_000_000
    until(lambda: not lake.stored(), "the files to go")


def test_after_a_crash_only_published_snapshots_stay(stopped):
    with stopped.serving(status=-signal.SIGKILL) as lake:
        cached = lake.cache(SMALL)
        (published,) = lake.stored()
        os.kill(lake.server.pid, signal.SIGKILL)
    shutil.copytree(published, f"{published}unpublished")
    of_another_server = lake.shared / "stillframe_snapshot_other_one"
    of_another_server.mkdir()
    with stopped.serving() as lake:
        assert lake.values(cached) == list(range(10))
        until(lambda: set(lake.stored()) == {published, of_another_server}, "the sweep")


def test_what_cannot_be_cached_on_the_cluster_is_refused(lake):
    with raises("INVALID_PLAN.*runs wholly on one cluster"):
        lake.cache(sql("SELECT * FROM t", t=SMALL))
    with raises("INVALID_PLAN.*not a place"):
        lake.cache(SMALL, "moon")
    with raises("QUERY_FAILED") as failure:
        lake.cache(there("SELECT 1 DIV (id - 3) FROM range(0, 4, 1, 1)"))
    assert str(lake.shared) not in str(failure.value)
    with connect(lake.server.address) as spark, pytest.raises(Exception, match="runs wholly on one cluster"):
        spark.range(3).cache(place="cluster")
    until(lambda: not lake.stored(), "the files to go")


def test_a_server_with_a_key_stores_nothing_on_the_cluster(stopped, tmp_path):
    (key := tmp_path / "key").write_text(os.urandom(32).hex())
    with stopped.serving("--key", key) as lake:
        with raises("PERMISSION_DENIED.*encrypts"):
            lake.cache(SMALL)
        assert not lake.stored()


@pytest.mark.parametrize("place", ["server", "cluster"])
def test_cancelling_interrupts_the_job(logged, lake, place):
    frame_id, call = lake.start_caching(SLOW, place)
    stage = logged(r"Starting task 0\.0 in stage (\d+)\.0")[1]
    del call
    logged(rf"task 0\.0 in stage {stage}\.0 .*TaskKilled")
    until(lambda: not lake.stored(), "the files to go")
    assert lake.session.do("storageLevel", frame=frame_id)["storageLevel"] == "NONE"


@pytest.mark.parametrize("place", ["server", "cluster"])
def test_a_cluster_that_goes_away_leaves_no_snapshot(logged, lake, place):
    frame_id, call = lake.start_caching(SLOW, place)
    stage = logged(r"Starting task 0\.0 in stage (\d+)\.0")[1]
    lake.proxy.cut()
    with raises("CLUSTER_UNAVAILABLE"):
        list(call)
    lake.proxy.down = False
    logged(rf"task 0\.0 in stage {stage}\.0 .*TaskKilled")
    until(lambda: not lake.stored(), "the files to go")
    assert lake.session.do("storageLevel", frame=frame_id)["storageLevel"] == "NONE"


def test_snapshots_on_the_server_work_while_the_cluster_is_down(lake):
    here, on_cluster = lake.cache(SMALL, "server"), lake.cache(SMALL)
    lake.proxy.cut()
    assert lake.values(select(here, "sum(id)")) == [45]
    for plan in (SMALL, select(on_cluster, "sum(id)")):
        with raises("CLUSTER_UNAVAILABLE"):
            lake.values(plan)

    def total():
        with suppress(flight.FlightUnavailableError):
            return lake.values(select(on_cluster, "sum(id)"))

    lake.proxy.down = False
    assert until(total, "the server to connect again") == [45]
