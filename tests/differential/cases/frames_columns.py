"""Operations on one frame, and how they find their columns."""

from datetime import date
from decimal import Decimal

PEOPLE = "id int, name string, age bigint, pay decimal(8,2), score double, born date"
TABLES = {
    "t": (
        PEOPLE,
        [
            (1, "Ann", 34, Decimal("10.50"), 1.5, date(1990, 1, 31)),
            (2, "Björn", None, Decimal("-3.25"), float("nan"), None),
            (3, None, -7, None, None, date(2000, 2, 29)),
            (4, "李雷", 34, Decimal("0.00"), -2.0, date(1969, 12, 31)),
            (5, "Ann", 0, Decimal("10.50"), 1.5, None),
            (None, None, None, None, None, None),
        ],
    ),
    "none": (PEOPLE, []),
    "nest": (
        "k int, s struct<a:int,b:struct<c:string>>, xs array<int>, m map<string,int>, `x.y` int",
        [
            (1, (1, ("é",)), [1, None, 3], {"a": 1}, 7),
            (2, None, [], {}, 8),
            (3, (None, None), None, None, None),
        ],
    ),
}

PROGRAMS = """
# project
t.select("name", t.id, t["age"], t[3], F.col("SCORE"), t["BORN"])
t.select(["id", "name"]).select("*", "id")
t.select(t["*"], F.lit(1))
t[["name", "id"]]
t.select()
t.select().count()
none.select("id", F.col("age") + 1)
t.selectExpr("id + 1", "name as n", "age * 2 AS twice", "*")
nest.select("s.a", "s.b.c", nest.s.a, nest.s["b"]["c"], nest.m["a"], "`x.y`", nest["`x.y`"])
nest.select("s.*", "k")
t.select("nope")
t.nope
t["nope"]
nest.select("x.y")
t.select("id", "id").select("id")
t.select(t.id.alias("a"), t.age.alias("a")).select("a")
t.select(t.id.alias("a"), t.age.alias("A")).columns
t.select((t.id + 1).alias("a"), (F.col("a") * 2).alias("b"))
t.select("name").select(t.id)
t.select(none.id)
t.select(F.sum("age"), F.count("*"))
t.select("id", F.sum("age"))
# withColumn, rename, drop, toDF, alias
t.withColumn("id", t.id * 2).withColumn("next", F.col("id") + 1)
t.withColumn("NAME", F.lit(None))
t.withColumns({"age": t.id, "id": t.age, "new": F.lit("é")})
t.withColumn("id", t.id + 1).select(t.id)
t.withColumn("a.b", t.id).select("`a.b`")
t.withColumnRenamed("NAME", "who").withColumnRenamed("nope", "x")
t.withColumnsRenamed({"id": "a", "a": "b", "age": "id"})
t.withColumnRenamed("id", "key").select(t.name)
t.drop("AGE", "nope", t.pay, F.col("born"))
t.drop(*t.columns).count()
nest.drop("x.y", "s.a")
t.drop(none.id)
t.select("id", "name").toDF("a b", "é")
t.toDF("a")
t.alias("p").select("p.id", F.col("P.name"), "p.*")
t.alias("p").filter("p.id > 2").withColumn("z", F.lit(1)).select("p.name", "z")
t.alias("p").alias("q").select("p.id")
spark.table("t").select("t.id")
spark.table("nope").collect()
# filter
t.filter(t.age > 0)
t[t.name.isNull()]
t.where("name = 'Ann' and id <> 1 or age is null")
t.filter(F.lit(None).cast("boolean"))
t.filter(t.id)
t.select("name").filter(t.id > 2)
t.select("name").filter(F.col("id") > 2)
t.drop("id").filter("id > 2")
t.withColumnRenamed("id", "k").filter("id > 2")
t.withColumn("id", -t.id).filter(t.id > 2)
t.select("name").alias("p").filter("id > 2")
[t.select("name").createOrReplaceTempView("names"), spark.table("names").filter("id > 2").count()]
t.alias("p").select("name").filter("id > 2")
t.filter(F.sum("id") > 1)
none.filter("id > 1")
# sort, limit, offset
t.sort("age", "id")
t.orderBy(t.age.desc(), t.id.asc_nulls_last())
t.sort(F.desc_nulls_first("name"), F.asc("id"))
t.sort(["score", "id"], ascending=[False, True])
t.sort("pay", "id", ascending=False)
t.sort(-3, 1)
t.select("name").sort(t.id.desc())
t.select("name").sort(F.col("id") * -1)
t.sort(F.desc("id")).select("name").filter("name is not null").withColumn("one", F.lit(1)).collect()
t.sort("id").limit(3)
t.sort("id").offset(2).limit(2)
t.sort("id").limit(4).offset(3)
t.sort("id").limit(4).filter("id > 1").count()
t.limit(0)
t.limit(-1)
t.offset(100)
nest.sort("xs")
nest.sort("m")
# distinct
t.select("name").distinct()
t.select("score", "pay").dropDuplicates()
t.dropDuplicates(["name"]).select("name")
t.sort("id").dropDuplicates(["name", "AGE"]).count()
t.dropDuplicates(["nope"])
refused: t.select("name").distinct().filter("id > 1")
none.distinct()
# sample, range
t.sample(1.0)
t.sample(0.0, 3)
t.sample(1.5)
800 < spark.range(10000).sample(False, 0.1, 7).count() < 1200
spark.range(99).sample(0.5, 7).collect() == spark.range(99).sample(fraction=0.5, seed=7).collect()
sorted(row.id for part in spark.range(50).randomSplit([1.0, 2.0, 3.0], 5) for row in part.collect())
refused: t.sample(True, 0.5)
spark.range(3)
spark.range(10, -5, -4)
spark.range(5, 2)
spark.range(0, 5, 0).collect()
# explode, unpivot
nest.select("k", F.explode("xs"))
nest.withColumn("x", F.explode_outer("xs")).select("k", "x")
nest.select(F.explode("m").alias("a", "b"))
t.unpivot("id", ["age", "pay", "score"], "what", "value")
t.select("name", "id", "age").melt(["name"], None, "k", "v")
t.unpivot([], [t.id.alias("key"), "age"], "k", "v")
t.unpivot("id", ["age", "born"], "k", "v")
none.unpivot("id", "age", "k", "v")
# missing values
t.fillna(0)
t.fillna(2.7)
t.na.fill("é")
t.fillna(True)
t.fillna(9, ["age", "name"])
t.fillna({"name": "?", "score": 0, "AGE": -1.5})
t.fillna({"born": "2020-01-02", "name": 5})
t.fillna(1, "nope")
t.dropna()
t.dropna("all")
t.na.drop(thresh=4)
t.dropna(subset=["score"])
t.dropna("all", subset=("age", "born"))
t.replace("Ann", "Anne")
t.replace([34, 0], [1, 2], ["age"])
t.replace({1.5: 9.0, 10.5: 1.0})
t.replace("Ann", None)
t.na.replace([1, 2], 0)
t.replace(float("nan"), 0.0)
t.replace({"Ann": "Björn", "Björn": "Ann"}, subset="name")
t.replace("Ann", 1)
none.fillna(0).dropna().replace(1, 2)
# pass-throughs
t.repartition(3, "id").coalesce(1).hint("broadcast").select(t.id)
t.transform(lambda df, n: df.select(df.id + n), 2)
t.localCheckpoint().select("id")
"""
