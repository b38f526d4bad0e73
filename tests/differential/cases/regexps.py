"""Regular expressions."""

TABLES = {
    "t": (
        "s string",
        [("a1b22,c333,,",), ("Éé x\u000by\r$1\\",), ("aaa",), ("",), (",b",), ("ab\n",), (None,)],
    )
}

PROGRAMS = r"""
[t.s.rlike(r"\d{2,}"), F.rlike("s", F.lit("b$")), F.regexp("s", F.lit(r"x\sy")), F.regexp_like("s", F.lit("y.")), t.s.rlike(r"(?i)A\Q1\E"), t.s.rlike(r"^\p{Lu}\u00e9"), t.s.rlike(r"^[\p{Alpha}\d]+$"), t.s.rlike("(?i)^é"), t.s.rlike("(?s)y.")]
[F.regexp_extract("s", r"(\d+),(?<x>c)?", 1), F.regexp_extract("s", "(z)|a", 1), F.regexp_extract("s", r"[^\s,]+", 0), F.regexp_extract("s", r"(\w+)$", 1), F.regexp_extract("s", r"\w$", 0)]
[F.regexp_extract_all("s", F.lit(r"(\d)\d*")), F.regexp_extract_all("s", F.lit("(a)|b"), 1), F.regexp_extract_all("s", F.lit(r"\d*"), 0), F.regexp_count("s", F.lit("a")), F.regexp_count("s", F.lit("a*")), F.regexp_substr("s", F.lit(r"\d\d")), F.regexp_substr("s", F.lit("a*"))]
[F.regexp_replace("s", r"(\d)(\d)", "$2$10"), F.regexp_replace("s", "(?<x>a)", r"${x}\$\\"), F.regexp_replace("s", "^a", ""), F.regexp_replace("s", r"\s+", " "), F.regexp_replace("s", "", "-"), F.regexp_replace("s", "b$", "-"), F.regexp_replace("s", "a*", ""), F.regexp_replace("s", r"^\s+|\s+$", "")]
[F.regexp_replace("s", "^", ">"), F.regexp_replace("s", "^a*", "-"), F.regexp_replace("s", "b$", F.length("s")), F.regexp_extract_all("s", F.lit(r"\d|b$"), 0)]
refused: F.regexp_replace("s", "a*", "-")
refused: F.regexp_replace("s", "(.*)", "<$1>")
[F.split("s", ","), F.split("s", r"\d+"), F.split("s", ""), F.split("s", ",", 2), F.split("s", "[a-c]", 3), F.split("s", r"\$"), F.split("s", r"\s*,\s*", 1), F.split("s", "", 2)]
F.regexp_extract("s", "a", 1)
F.regexp_replace("s", "a", "$1")
t.s.rlike("(")
refused: F.regexp_replace("s", "$", "-")
refused: t.s.rlike("a(?=b)")
refused: t.s.rlike(r"(a)\1")
refused: t.s.rlike("[a-z&&[^b]]")
refused: F.rlike("s", "s")
"""  # noqa: E501
