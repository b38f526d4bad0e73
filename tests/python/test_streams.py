import os
import signal
import subprocess
import sys

import pytest

from harness import ROOT, TIMEOUT, serve
from stillframe import Window, connect
from stillframe import functions as F
from stillframe.errors import AnalysisException, StillframeError, StreamingQueryException


@pytest.fixture
def source(spark, request):
    """The name of a table that holds the ids 0 to 2."""
    name = "streams." + "".join(filter(str.isalnum, request.node.name))
    append(spark, name, 0, 3)
    return name


def append(spark, table, start, end):
    spark.range(start, end).write.mode("append").saveAsTable(table)


def ids(frame):
    return sorted(row.id for row in frame.collect())


def drain(stream, location=None):
    """The batches that are available now, by id."""
    seen = {}
    writer = stream.writeStream.foreachBatch(lambda batch, n: seen.update({n: ids(batch)}))
    writer.trigger(availableNow=True).start(checkpointLocation=location).awaitTermination()
    return seen


def test_a_stream_resumes_where_it_stopped(spark, source):
    stream = spark.readStream.table(source).filter("id <> 1")
    assert stream.isStreaming
    assert drain(stream, "/resume") == {0: [0, 2]}
    assert drain(stream, "/resume") == {}
    append(spark, source, 3, 4)
    spark.sql(f"ALTER TABLE {source} ADD COLUMN note string")
    append(spark, source, 4, 5)
    assert drain(stream, "/resume") == {1: [3, 4]}


def test_a_failed_batch_is_replayed_as_it_was(spark, source):
    stream = spark.readStream.table(source)
    query = stream.writeStream.foreachBatch(lambda *_: 1 / 0).start(checkpointLocation="/replay")
    with pytest.raises(StreamingQueryException, match="ZeroDivisionError"):
        query.awaitTermination(TIMEOUT)
    assert not query.isActive
    assert isinstance(query.exception().__cause__, ZeroDivisionError)
    append(spark, source, 3, 4)
    spark.sql(f"ALTER TABLE {source} ADD COLUMN note string")
    assert drain(spark.readStream.table(source), "/replay") == {0: [0, 1, 2], 1: [3]}


def test_a_running_stream_joins_a_snapshot_and_frees_its_batches(spark, source):
    append(spark, "streams.wanted", 2, 5)
    wanted = spark.table("streams.wanted").cache()
    spark.sql("DROP TABLE streams.wanted")
    stream = spark.readStream.table(source).join(wanted, "id")
    batches, seen = [], []

    def keep(batch, _):
        batches.append(batch.cache())
        seen.append(ids(batch))

    writer = stream.writeStream.foreachBatch(keep).option("checkpointLocation", "/running")
    query = writer.trigger(processingTime="10 milliseconds").queryName("join").start()
    query.processAllAvailable()
    append(spark, source, 3, 9)
    query.processAllAvailable()
    assert seen == [[2], [3, 4]]
    assert [(batch.is_cached, batch.isStreaming) for batch in batches] == [(False, False)] * 2
    assert spark.streams.active == [query]
    assert query.awaitTermination(0.01) is False
    with pytest.raises(StillframeError, match="Another stream is running"):
        drain(stream, "running/")
    query.stop()
    assert (spark.streams.active, query.exception()) == ([], None)


def test_a_delta_path(spark):
    spark.range(2).write.format("delta").save("/streamed")
    assert drain(spark.readStream.format("delta").load("/streamed")) == {0: [0, 1]}


@pytest.mark.parametrize(
    "change", ["DELETE FROM {} WHERE id = 1", "INSERT OVERWRITE {} VALUES (9)", "DROP TABLE {}"]
)
def test_a_source_that_lost_rows_stops_the_stream(spark, source, change):
    drain(spark.readStream.table(source), source)
    spark.sql(change.format(source))
    append(spark, source, 3, 4)
    with pytest.raises(StillframeError, match=r"new checkpoint ?[lL]ocation"):
        drain(spark.readStream.table(source), source)


def test_what_needs_state_is_refused_by_name(spark, source):
    stream, static = spark.readStream.table(source), spark.range(3)
    refused = {
        "aggregate": stream.groupBy("id").count(),
        "an aggregate": stream.select(F.sum("id")),
        "distinct": stream.distinct(),
        "sort": stream.sort("id"),
        "limit": stream.limit(1),
        "a window": stream.withColumn("n", F.rank().over(Window.orderBy("id"))),
        "a join of two streams": stream.join(stream, "id"),
        "a left join": static.join(stream, "id", "left"),
        "a union": stream.union(static),
        "SQL": spark.sql("SELECT * FROM {s}", s=stream),
    }
    for name, frame in refused.items():
        with pytest.raises(AnalysisException, match=f"cannot have {name}.*foreachBatch"):
            drain(frame)
    for action in (stream.count, stream.cache, stream.checkpoint, lambda: stream.write.saveAsTable("never")):
        with pytest.raises(AnalysisException, match="writeStream"):
            action()
    allowed = stream.withColumn("s", F.lit("x OVER (y)")).join(static.distinct(), "id", "left")
    assert drain(allowed.union(allowed)) == {0: [0, 0, 1, 1, 2, 2]}


TWO_SINKS = """
import sys
from stillframe import connect

def write(batch, n):
    batch.cache()
    for sink in ("first", "second"):
        batch.write.mode("append").options(txnAppId="copy", txnVersion=n).saveAsTable(sink)
        if sys.argv[2] == "pause":
            print("between the sinks", flush=True)
            sys.stdin.read()

writer = connect(sys.argv[1]).readStream.table("events").writeStream.foreachBatch(write)
writer.trigger(availableNow=True).start(checkpointLocation="/copy").awaitTermination()
"""


@pytest.mark.parametrize("victim", ["client", "server"])
def test_a_kill_in_mid_batch_leaves_every_row_once_in_both_sinks(tmp_path, victim):
    def client(server, mode):
        command = [sys.executable, "-c", TWO_SINKS, server.address, mode]
        environment = os.environ | {"PYTHONPATH": str(ROOT / "clients/python")}
        return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def finish(server):
        with client(server, "run") as process:
            assert process.wait(TIMEOUT) == 0

    def check(server):
        with connect(server.address) as spark:
            assert (ids(spark.table("first")), ids(spark.table("second"))) == ([*range(6)], [*range(3)])
            append(spark, "events", 6, 9)
            finish(server)
            assert ids(spark.table("first")) == ids(spark.table("second")) == [*range(9)]

    with serve(tmp_path, status=-signal.SIGKILL if victim == "server" else 0) as server:
        with connect(server.address) as spark:
            append(spark, "events", 0, 3)
            finish(server)
            append(spark, "events", 3, 6)
        with client(server, "pause") as process:
            assert process.stdout.readline() == b"between the sinks\n"
            if victim == "server":
                os.kill(server.pid, signal.SIGKILL)
            process.kill()
        if victim == "client":
            check(server)
    if victim == "server":
        with serve(tmp_path) as server:
            check(server)
