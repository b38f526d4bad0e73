"""Functions of strings and regular expressions."""

from stillframe.column import Column, ColumnOrName, call, column_of

from ._arguments import column_or_int, given, optional

__all__ = [
    "ascii",
    "base64",
    "bit_length",
    "btrim",
    "char",
    "char_length",
    "character_length",
    "chr",
    "concat",
    "concat_ws",
    "contains",
    "decode",
    "encode",
    "endswith",
    "format_number",
    "format_string",
    "ilike",
    "initcap",
    "instr",
    "lcase",
    "left",
    "length",
    "levenshtein",
    "like",
    "locate",
    "lower",
    "lpad",
    "ltrim",
    "md5",
    "octet_length",
    "overlay",
    "position",
    "printf",
    "regexp",
    "regexp_count",
    "regexp_extract",
    "regexp_extract_all",
    "regexp_like",
    "regexp_replace",
    "regexp_substr",
    "repeat",
    "replace",
    "reverse",
    "right",
    "rlike",
    "rpad",
    "rtrim",
    "sha",
    "sha1",
    "sha2",
    "split",
    "split_part",
    "startswith",
    "substr",
    "substring",
    "substring_index",
    "translate",
    "trim",
    "ucase",
    "unbase64",
    "upper",
    "url_decode",
    "url_encode",
]


def upper(col: ColumnOrName) -> Column:
    """The text in upper case."""
    return call("upper", column_of(col))


def ucase(str: ColumnOrName) -> Column:
    """The text in upper case."""
    return call("ucase", column_of(str))


def lower(col: ColumnOrName) -> Column:
    """The text in lower case."""
    return call("lower", column_of(col))


def lcase(str: ColumnOrName) -> Column:
    """The text in lower case."""
    return call("lcase", column_of(str))


def initcap(col: ColumnOrName) -> Column:
    """The text with each word capitalized."""
    return call("initcap", column_of(col))


def length(col: ColumnOrName) -> Column:
    """The number of characters, or of bytes in a binary value."""
    return call("length", column_of(col))


def char_length(str: ColumnOrName) -> Column:
    """The number of characters, or of bytes in a binary value."""
    return call("char_length", column_of(str))


def character_length(str: ColumnOrName) -> Column:
    """The number of characters, or of bytes in a binary value."""
    return call("character_length", column_of(str))


def octet_length(col: ColumnOrName) -> Column:
    """The number of bytes."""
    return call("octet_length", column_of(col))


def bit_length(col: ColumnOrName) -> Column:
    """The number of bits."""
    return call("bit_length", column_of(col))


def trim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The text without spaces, or the given characters, at either end."""
    return call("trim", *optional(trim), column_of(col))


def ltrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The text without spaces, or the given characters, at its start."""
    return call("ltrim", *optional(trim), column_of(col))


def rtrim(col: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The text without spaces, or the given characters, at its end."""
    return call("rtrim", *optional(trim), column_of(col))


def btrim(str: ColumnOrName, trim: ColumnOrName | None = None) -> Column:
    """The text without spaces, or the given characters, at either end."""
    return call("btrim", column_of(str), *optional(trim))


def lpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    """The text padded on the left, or cut, to a length."""
    return call("lpad", column_of(col), len, pad)


def rpad(col: ColumnOrName, len: Column | int, pad: Column | str) -> Column:
    """The text padded on the right, or cut, to a length."""
    return call("rpad", column_of(col), len, pad)


def substring(str: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int) -> Column:
    """The part that starts at a position, counted from 1 or back from -1."""
    return call("substring", column_of(str), column_or_int(pos), column_or_int(len))


def substr(str: ColumnOrName, pos: ColumnOrName, len: ColumnOrName | None = None) -> Column:
    """The part that starts at a position, counted from 1 or back from -1."""
    return call("substr", column_of(str), column_of(pos), *optional(len))


def substring_index(str: ColumnOrName, delim: str, count: int) -> Column:
    """What comes before the nth delimiter, or after it if counted from the end."""
    return call("substring_index", column_of(str), delim, count)


def left(str: ColumnOrName, len: ColumnOrName) -> Column:
    """The first characters."""
    return call("left", column_of(str), column_of(len))


def right(str: ColumnOrName, len: ColumnOrName) -> Column:
    """The last characters."""
    return call("right", column_of(str), column_of(len))


def concat(*cols: ColumnOrName) -> Column:
    """The strings, binary values or arrays joined together; NULL if any is."""
    return call("concat", *map(column_of, cols))


def concat_ws(sep: str, *cols: ColumnOrName) -> Column:
    """The strings joined by a separator, skipping NULLs."""
    return call("concat_ws", sep, *map(column_of, cols))


def reverse(col: ColumnOrName) -> Column:
    """The string or array backwards."""
    return call("reverse", column_of(col))


def repeat(col: ColumnOrName, n: ColumnOrName | int) -> Column:
    """The text n times over."""
    return call("repeat", column_of(col), column_or_int(n))


def replace(src: ColumnOrName, search: ColumnOrName, replace: ColumnOrName | None = None) -> Column:
    """The text with each occurrence replaced, or removed."""
    return call("replace", column_of(src), column_of(search), *optional(replace))


def translate(srcCol: ColumnOrName, matching: str, replace: str) -> Column:
    """The text with characters exchanged one for one."""
    return call("translate", column_of(srcCol), matching, replace)


def overlay(
    src: ColumnOrName, replace: ColumnOrName, pos: ColumnOrName | int, len: ColumnOrName | int = -1
) -> Column:
    """The text with the part at a position replaced."""
    return call("overlay", column_of(src), column_of(replace), column_or_int(pos), column_or_int(len))


def instr(str: ColumnOrName, substr: Column | str) -> Column:
    """The position of the first occurrence, from 1, or 0."""
    return call("instr", column_of(str), substr)


def locate(substr: str, str: ColumnOrName, pos: int = 1) -> Column:
    """The position of the first occurrence at or after pos, or 0."""
    return call("locate", substr, column_of(str), pos)


def position(substr: ColumnOrName, str: ColumnOrName, start: ColumnOrName | None = None) -> Column:
    """The position of the first occurrence at or after start, or 0."""
    return call("position", column_of(substr), column_of(str), *optional(start))


def contains(left: ColumnOrName, right: ColumnOrName) -> Column:
    """Whether the left text contains the right."""
    return call("contains", column_of(left), column_of(right))


def startswith(str: ColumnOrName, prefix: ColumnOrName) -> Column:
    """Whether the text starts with the prefix."""
    return call("startswith", column_of(str), column_of(prefix))


def endswith(str: ColumnOrName, suffix: ColumnOrName) -> Column:
    """Whether the text ends with the suffix."""
    return call("endswith", column_of(str), column_of(suffix))


def like(str: ColumnOrName, pattern: ColumnOrName, escapeChar: ColumnOrName | None = None) -> Column:
    """Whether the text fits a pattern of % and _."""
    return call("like", column_of(str), column_of(pattern), *optional(escapeChar))


def ilike(str: ColumnOrName, pattern: ColumnOrName, escapeChar: ColumnOrName | None = None) -> Column:
    """Whether the text fits a pattern of % and _, in any letter case."""
    return call("ilike", column_of(str), column_of(pattern), *optional(escapeChar))


def split(str: ColumnOrName, pattern: Column | str, limit: ColumnOrName | int = -1) -> Column:
    """The parts between the matches of a regular expression."""
    return call("split", column_of(str), pattern, column_or_int(limit))


def split_part(src: ColumnOrName, delimiter: ColumnOrName, partNum: ColumnOrName) -> Column:
    """One of the parts between delimiters, counted from 1 or back from -1."""
    return call("split_part", column_of(src), column_of(delimiter), column_of(partNum))


def ascii(col: ColumnOrName) -> Column:
    """The code point of the first character."""
    return call("ascii", column_of(col))


def chr(n: ColumnOrName) -> Column:
    """The character whose code is n modulo 256."""
    return call("chr", column_of(n))


def char(col: ColumnOrName) -> Column:
    """The character whose code is the number modulo 256."""
    return call("char", column_of(col))


def format_string(format: str, *cols: ColumnOrName) -> Column:
    """The values written into a format, as by Java's printf."""
    return call("format_string", format, *map(column_of, cols))


def printf(format: ColumnOrName, *cols: ColumnOrName) -> Column:
    """The values written into a format, as by Java's printf."""
    return call("printf", column_of(format), *map(column_of, cols))


def format_number(col: ColumnOrName, d: int) -> Column:
    """The number with commas between thousands, and d decimal places."""
    return call("format_number", column_of(col), d)


def levenshtein(left: ColumnOrName, right: ColumnOrName, threshold: int | None = None) -> Column:
    """The edit distance, or -1 if it is above the threshold."""
    return call("levenshtein", column_of(left), column_of(right), *given(threshold))


def base64(col: ColumnOrName) -> Column:
    """The bytes in base64."""
    return call("base64", column_of(col))


def unbase64(col: ColumnOrName) -> Column:
    """The bytes that base64 text stands for."""
    return call("unbase64", column_of(col))


def encode(col: ColumnOrName, charset: str) -> Column:
    """The bytes of the text."""
    return call("encode", column_of(col), charset)


def decode(col: ColumnOrName, charset: str) -> Column:
    """The text of the bytes."""
    return call("decode", column_of(col), charset)


def md5(col: ColumnOrName) -> Column:
    """The MD5 digest in hexadecimal."""
    return call("md5", column_of(col))


def sha(col: ColumnOrName) -> Column:
    """The SHA-1 digest in hexadecimal."""
    return call("sha", column_of(col))


def sha1(col: ColumnOrName) -> Column:
    """The SHA-1 digest in hexadecimal."""
    return call("sha1", column_of(col))


def sha2(col: ColumnOrName, numBits: int) -> Column:
    """The SHA-2 digest in hexadecimal."""
    return call("sha2", column_of(col), numBits)


def url_encode(str: ColumnOrName) -> Column:
    """The text escaped as in a web form."""
    return call("url_encode", column_of(str))


def url_decode(str: ColumnOrName) -> Column:
    """The text with the escapes of a web form undone."""
    return call("url_decode", column_of(str))


def rlike(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Whether a regular expression matches anywhere in the text."""
    return call("rlike", column_of(str), column_of(regexp))


def regexp(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Whether a regular expression matches anywhere in the text."""
    return call("regexp", column_of(str), column_of(regexp))


def regexp_like(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """Whether a regular expression matches anywhere in the text."""
    return call("regexp_like", column_of(str), column_of(regexp))


def regexp_count(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """The number of matches."""
    return call("regexp_count", column_of(str), column_of(regexp))


def regexp_substr(str: ColumnOrName, regexp: ColumnOrName) -> Column:
    """The first match, or NULL."""
    return call("regexp_substr", column_of(str), column_of(regexp))


def regexp_extract(str: ColumnOrName, pattern: str, idx: int) -> Column:
    """A group of the first match, or an empty string."""
    return call("regexp_extract", column_of(str), pattern, idx)


def regexp_extract_all(str: ColumnOrName, regexp: ColumnOrName, idx: Column | int | None = None) -> Column:
    """A group of every match, by default the first group."""
    return call("regexp_extract_all", column_of(str), column_of(regexp), *given(idx))


def regexp_replace(string: ColumnOrName, pattern: Column | str, replacement: Column | str) -> Column:
    """The text with every match replaced; $1 stands for a group."""
    return call("regexp_replace", column_of(string), pattern, replacement)
