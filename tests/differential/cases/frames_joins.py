"""Joins and set operations."""

from decimal import Decimal

TABLES = {
    "a": (
        "id int, x string, v int",
        [(1, "p", 10), (2, "é", -20), (2, "r", None), (None, "s", 40), (5, None, 1)],
    ),
    "b": (
        "y string, id bigint, v double",
        [("p", 2, 1.5), ("é", 3, None), ("u", None, 40.0), ("w", 1, 10.0)],
    ),
    "none": ("id int, z string", []),
    "staff": ("id int, boss int, name string", [(1, None, "Ann"), (2, 1, "Bo"), (3, 1, "Cy"), (4, 3, "Di")]),
    "dups": ("n int", [(1,), (1,), (1,), (2,), (None,), (None,)]),
    "money": ("n decimal(5,2)", [(Decimal("1.00"),), (Decimal("-2.50"),), (None,)]),
}

HOWS = ["inner", "left", "right", "full", "semi", "anti"]
PROGRAMS = "".join(
    f"""
a.join(b, "id", "{how}")
a.join(b, a.id == b.id, "{how}")
a.join(none, ["id"], "{how}")
a.join(b, a.v < b.v, "{how}")
"""
    for how in HOWS
)
PROGRAMS += """
[a.join(b, "id", how).count() for how in ["outer", "full_outer", "LEFT_OUTER", "leftsemi", "left_anti"]]
a.join(b, "id", "sideways")
a.join(b)
a.join(none, how="left")
a.crossJoin(b).count()
a.join(b, a.id == b.id, "cross")
a.join(b, ["v", "ID"], "full")
a.join(b, [a.id == b.id, a.v == b.v])
a.join(b, a.id.eqNullSafe(b.id))
a.join(b, (a.id == b.id) | (a.x == b.y), "left")
a.join(b, F.col("x") == F.col("y"))
a.join(b, F.expr("x = y"), "right")
a.join(F.broadcast(b), a.id == b.id).select(b.v)
a.join(b, "x")
a.join(b, a.id)
# columns by frame, by alias, and hidden keys
a.join(b, a.id == b.id).select(a.id, b.id, a.v + b.v)
a.join(b, a.id == b.id).select("id")
a.join(b, a.id == b.id).select(b["*"], a.x)
a.join(b, a.id == b.id).drop(b.id).drop(a.v).select("id", "v")
a.join(b, a.id == b.id).drop("id")
a.join(b, a.id == b.id).withColumnRenamed("v", "w")
a.join(b, a.id == b.id).withColumn("v", F.lit(0))
a.join(b, a.id == b.id).groupBy(a.id).agg(F.sum(b.v))
a.join(b, a.id == b.id).select(a.x).filter(b.v > 2)
a.join(b, "id", "full").select("id", a.id, b.id)
a.join(b, "id", "left").filter(b.id.isNull())
a.join(b, "id", "right").select(a.id, b.id)
a.join(b, "id").select(a["*"])
a.join(b, "id", "left").drop(b.id)
a.join(b, "id", "semi").select(b.y)
a.alias("l").join(b.alias("r"), "id", "full").select("l.id", "r.id", "id")
a.alias("l").join(b.alias("r"), "id", "left").select("r.*")
a.alias("l").join(b.alias("r"), F.col("l.id") == F.col("r.id")).select("l.*", "r.v").sort("r.v", "x")
a.join(b, "id").join(staff, "id", "left").select("id", a.v, b.v, staff.name)
a.join(b, a.id == b.id).join(staff, b.id == staff.boss).select(a.x, staff.id)
# self-joins
staff.join(staff, "id")
staff.alias("e").join(staff.alias("m"), F.col("e.boss") == F.col("m.id"), "left").select("e.name", "m.name")
(e := staff.alias("e")).join(m := staff.alias("m"), e.boss == m.id).select(e.name, m.name)
staff.join(staff, staff.id == staff.boss)
staff.join(staff, "id").select(staff.name)
staff.join(m := staff.select(staff.id.alias("mid"), staff.name.alias("mname")), staff.boss == m.mid)
staff.join(n := staff.groupBy("boss").count(), staff.id == n.boss).select(staff.name, n["count"])
staff.join(staff.groupBy("boss").agg(F.max("id").alias("top")), "boss")
# sets
a.union(a)
a.select("id", "v").union(b.select("id", "v"))
dups.union(money)
dups.union(a.select(F.lit("7")))
dups.select(F.lit(None)).union(money)
dups.select(F.array("n")).union(money.select(F.array("n")))
dups.union(a)
dups.union(a.select(F.array("id")))
none.union(none)
a.unionByName(a.select("v", "X", "id"))
a.unionByName(b)
a.unionByName(b, allowMissingColumns=True)
a.select(F.struct("id", "v").alias("s")).unionByName(b.select(F.struct("v", "id").alias("s")))
a.select(F.struct("id", "x").alias("s")).unionByName(b.select(F.struct("y", "id").alias("s")), True)
dups.intersect(money)
dups.intersectAll(dups.union(dups))
dups.subtract(money)
dups.exceptAll(money)
dups.exceptAll(none.select("id"))
none.select("id").intersect(dups)
dups.intersect(a)
"""
