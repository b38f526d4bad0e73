"""Uses of DataFrames that have gone wrong on other Flight servers."""

import gc

import pytest

from harness import sql
from stillframe import connect
from stillframe import functions as F
from stillframe.errors import StillframeError


@pytest.fixture
def spark(shared_server):
    with connect(shared_server.address) as session:
        yield session


def test_a_syntax_error_in_long_sql_reaches_pyarrow(session):
    columns = ", ".join(f"{i} AS column_{i}" for i in range(600))
    with pytest.raises(ValueError, match=r"\[[A-Z_]+\].*syntax error.*oops"):
        session.read(sql(f"SELECT {columns}, 1 AS a oops, {columns}"))


def test_an_upload_joins_with_itself(spark):
    schema = "id int, first array<int>, second struct<x: string>"
    upload = spark.createDataFrame([(1, [1], ("a",)), (2, [], ("b",))], schema)
    joined = upload.alias("l").join(upload.alias("r"), F.col("l.id") != F.col("r.id"))
    assert sorted(joined.select("l.id", "r.second").collect()) == [(1, ("b",)), (2, ("a",))]
    assert upload.select("second.x").collect() == [("a",), ("b",)]


def test_a_cached_sample_counts_what_it_collects(spark):
    sample = spark.range(10_000).sample(0.5)
    assert 4000 < len(sample.collect()) < 6000
    cached = sample.cache().collect()
    assert sample.count() == len(cached)
    assert sample.collect() == cached


@pytest.mark.parametrize("checkpoint", ["checkpoint", "localCheckpoint"])
def test_a_child_outlives_the_variable_of_its_checkpoint(spark, checkpoint):
    parent = getattr(spark.range(4), checkpoint)()
    child = parent.filter("id > 1")
    del parent
    gc.collect()
    spark._client._line.release()
    assert child.collect() == [(2,), (3,)]


@pytest.mark.parametrize("checkpoint", ["checkpoint", "localCheckpoint"])
def test_rounds_of_join_and_checkpoint_do_not_grow(spark, checkpoint):
    state, step = spark.range(5).withColumn("n", F.lit(0)), spark.range(5).withColumn("by", F.lit(1))
    ids, sizes = [], set()
    for _ in range(50):
        joined = state.join(step, "id").select("id", (F.col("n") + F.col("by")).alias("n"))
        sizes.add(len(spark._client.act("lineage", frame=joined._id)["frames"]))
        ids.append(joined._id)
        state = getattr(joined, checkpoint)()
    assert max(sizes) == len(spark._client.act("lineage", frame=ids[-1])["frames"]) + 1  # the first round's
    assert sorted(state.collect()) == [(i, 50) for i in range(5)]
    spark._client._line.release()
    for earlier in ids[:-1]:
        with pytest.raises(StillframeError, match="FRAME_NOT_FOUND"):
            spark._client.act("lineage", frame=earlier)
