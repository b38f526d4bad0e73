from datetime import date, datetime
from decimal import Decimal

TABLES = {
    "t": (
        "j string",
        [
            ('{"a": 1, "b": "é\\n", "c": {"d": [1, 2.5, null]}, "e": [{"f": 1}, {"f": "x"}], "a b": true}',),
            ('{"a": "2", "b": {"k": 1}, "c": null, "e": [{"f": 3}], "A": 5}',),
            ('{"a": 1.5, "b": 7, "e": [], "day": "2024-02-29", "at": "2024-02-29T10:00:00+02:00"}',),
            ('{"a": 3000000000, "b": null, "c": {"d": []}}',),
            ("[1, -2, null]",),
            ("""{'a': 1e10, 'b': 'say "it\\'s"', "day": "29.02.2024"}""",),
            ('[{"a": 1}]',),
            ("{}",),
            ("null",),
            ("oops",),
            ("",),
            (None,),
        ],
    ),
    "v": (
        "i int, x double, d decimal(5,2), s string, day date, at timestamp, a array<int>, m map<int,string>",
        [
            (
                -1,
                1e10,
                Decimal("1.50"),
                'é"\n',
                date(2024, 2, 29),
                datetime(2024, 1, 2, 3),
                [1, None],
                {1: None},
            ),
            (None, float("nan"), None, None, None, None, [], {}),
            (None, None, None, None, None, None, None, None),
        ],
    ),
}

PROGRAMS = """
[t.j] + [F.get_json_object("j", p) for p in ["$.a", "$.b", "$.c", "$.c.d[1]", "$['a b']", "$[1]", "a"]]
t.where(~t.j.contains("1e10")).select(F.get_json_object("j", "$"))
[t.j] + [F.get_json_object("j", p) for p in ["$.e[*].f", "$.c.d[2]", "$.e[0]"]]
[t.j, F.json_tuple("j", "a", "b", "c", "a b")]
[t.j, F.json_array_length("j"), F.json_object_keys("j")]
[t.j, F.from_json("j", "a int, b string"), F.from_json("j", "a double"), F.from_json("j", "a decimal(12,1)")]
[t.j, F.from_json("j", "c struct<d: array<double>>, e array<struct<f: string>>, `a b` boolean")]
[t.j, F.from_json("j", "day date, at timestamp"), F.from_json("j", "map<string,string>")]
[t.j, F.from_json("j", "array<int>"), F.from_json("j", "array<struct<a: bigint>>")]
F.from_json("j", T.StructType([T.StructField("a b", T.BooleanType())]))
v.select(F.to_json(F.struct("*")).alias("j"), F.to_json("a"), F.to_json("m"))
v.select(F.to_json(F.array(F.struct("i", F.lit(b"ab").alias("b"), F.lit(True).alias("t")))).alias("j"))
F.to_json("j")
v.select(F.to_json(F.struct("i", "day"), {"ignoreNullFields": False, "dateFormat": "d MMM, yyyy"}))
[t.j, F.from_json("j", "day date", {"dateFormat": "dd.MM.yyyy"})]
refused: F.from_json("j", "a int", {"allowComments": "true"})
"""
