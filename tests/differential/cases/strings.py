"""String functions."""

from decimal import Decimal

TABLES = {
    "t": (
        "s string, p string, n int, d double, m decimal(10,3), b binary, a array<string>",
        [
            ("hello wORLD, a.b.c", "l", 2, 2.675, Decimal("1234.565"), b"abc", ["x", None, "y"]),
            ("  Straße ΟΔΟΣ İﬁ ", "ß", -3, -1234567.5, Decimal("-0.125"), b"\xc3\xa9", []),
            ("e\u0301😀 50%_\\*~+\u00a0", "", 0, float("nan"), Decimal("0.000"), b"", [None]),
            ("", ".", 300, 1e10, Decimal("2.500"), b"q" * 60, ["é"]),
            ("aaa", "aa", -5, -0.001, None, b"a", ["a", "b"]),
            (None, None, None, None, None, None, None),
        ],
    )
}

PROGRAMS = r"""
[F.upper("s"), F.ucase("n"), F.lower("s"), F.lcase("p"), F.initcap("s"), F.reverse("s"), F.reverse("a"), F.reverse("n")]
[F.length("s"), F.length("b"), F.length("n"), F.char_length("s"), F.character_length("s"), F.octet_length("s"), F.bit_length("b")]
[F.trim("s"), F.ltrim("s"), F.rtrim("s"), F.btrim("s"), F.trim("s", F.lit("ah ")), F.ltrim("s", "p"), F.rtrim("s", "p"), F.btrim("s", "p")]
[F.lpad("s", 5, "xy"), F.rpad("s", t.n, t.p), F.lpad("s", t.n, t.p), F.lpad("n", 4, "0"), F.rpad("p", 3, ""), F.repeat("p", "n")]
[F.substring("s", 2, 3), F.substring("s", 0, 2), F.substring("s", "n", 4), F.substring("s", 2, "n"), F.substr("s", "n"), t.s.substr(-4, 2), t.s.substr(2, 2147483647)]
[F.left("s", "n"), F.right("s", "n"), F.substring_index("s", ".", 2), F.substring_index("s", " ", -1), F.substring_index("s", "", 1), F.substring_index("s", "l", 0), F.substring_index("s", "aa", 2), F.substring_index("s", "aa", -1)]
[F.concat("s", "p"), F.concat("s", "n", "m"), F.concat("b", "b"), F.concat("a", "a"), F.concat(), F.concat("s", F.lit(None)), F.concat_ws("-", "s", "n", "a"), F.concat_ws("-", "a"), F.concat_ws("-"), F.concat_ws("", "s", "p")]
[F.replace("s", "p", F.lit("_")), F.replace("s", "p"), F.translate("s", "lloß", "12é"), F.overlay("s", "p", 2), F.overlay("s", "p", "n", 1)]
[F.instr("s", t.p), F.locate("l", "s"), F.locate("l", "s", 5), F.locate("", "s", 2), F.locate("a", "s", 0), F.position("p", "s"), F.position("p", "s", "n")]
[F.contains("s", "p"), F.startswith("s", "p"), F.endswith("s", "p"), t.s.contains("ß"), t.s.startswith("he"), t.s.endswith("a"), t.n.contains("3")]
[t.s.like("%l_o%"), t.s.like(r"%\%\_\\%"), t.s.ilike("%world%"), F.like("s", "p"), F.like("s", F.lit("%!%%"), F.lit("!")), F.ilike("s", F.lit("%STRA%"))]
t.s.like(r"\d")
[F.split_part("s", "p", F.lit(2)), F.split_part("s", F.lit("."), F.lit(-1)), F.split_part("s", "p", F.lit(1)), F.ascii("s"), F.chr("n"), F.char("n")]
F.split_part("s", "p", "n")
[F.format_string("%s|%5d|%-6s|%05d|%,d|%+d|%%%n", "s", "n", "p", "n", "n", "n"), F.format_string("%.2f|%,.1f|%10.3f|%f|%010.2f", "d", "d", "d", "d", "d"), F.format_string("%2$s %1$s %1$x %3$.3S", "n", "d", "s"), F.printf(F.lit("%b %s"), t.n > 0, "m")]
F.format_string("%d", "s")
[F.format_number("d", 2), F.format_number("d", 0), F.format_number("m", 2), F.format_number("m", 0), F.format_number("n", 1), F.format_number("n", -1), F.format_number("m", 5)]
[F.levenshtein("s", "p"), F.levenshtein("s", F.lit("aba"), 2), F.base64("b"), F.base64("s"), F.unbase64(F.base64("b")), F.unbase64(F.lit("YQ"))]
[F.encode("s", "UTF-8"), F.decode("b", "utf-8"), F.md5("s"), F.md5("b"), F.sha1("s"), F.sha("b"), F.sha2("s", 256), F.sha2("b", 0)]
[F.url_encode("s"), F.url_decode(F.url_encode("s"))]
F.url_decode("s")
[F.substring("b", 2, 2), F.substring("b", -2, 1), F.overlay("b", "b", 2), F.format_string("%20s|%x|%.0f", "s", t.n.cast("long"), "d"), F.format_number(t.n.cast("long") * 10**15, 0)]
t.limit(0).select(F.upper("s"), F.concat_ws(",", "a"), F.upper(F.lit(None)))
refused: F.sha2("s", 512)
refused: F.encode("s", "UTF-16")
"""  # noqa: E501
