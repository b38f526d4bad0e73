package expr

import (
	"fmt"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/types"
)

// Pretty returns a value as the text that Spark's show prints. It is never NULL.
func Pretty(value Value) Value {
	return showStyle.formatOrNull(Normalize(value)).Named(value.Name).Nullable(false)
}

// textStyle holds what differs between a cast to a string and show.
type textStyle struct{ null, binary string }

var (
	castStyle = textStyle{"'null'", "decode($1, 'replace')"}
	showStyle = textStyle{"'NULL'", `'[' || rtrim(regexp_replace(hex($1), '..', '\0 ', 'g')) || ']'`}
)

func (s textStyle) formatOrNull(value Value) Value {
	return Make(String, "coalesce($1, "+s.null+")", s.format(value))
}

func (s textStyle) format(value Value) Value {
	template := "$1"
	switch t := value.Type; t.Kind {
	case types.Varchar:
		return value
	case types.Blob:
		template = s.binary
	case types.Float:
		template = javaNumber(24)
	case types.Double:
		template = javaNumber(53)
	case types.Decimal:
		if t.Precision == t.Scale {
			template = `regexp_replace(CAST($1 AS VARCHAR), '0?\.', '0.')`
		}
	case types.TimestampTZ:
		template = "CAST($1 AS TIMESTAMP)"
	case types.Interval:
		return formatInterval(value)
	case types.List, types.Map, types.Struct:
		template = s.nested(t)
	}
	return Make(String, template, value)
}

func (s textStyle) nested(t types.Type) string {
	var parts []string
	for _, part := range partsOf(t) {
		parts = append(parts, s.formatOrNull(part).SQL)
	}
	switch t.Kind {
	case types.List:
		return "'[' || array_to_string(list_transform($1, lambda part: " + parts[0] + "), ', ') || ']'"
	case types.Map:
		return "'{' || array_to_string(list_transform(map_entries($1), lambda part: " + parts[0] + " || ' -> ' || " + parts[1] + "), ', ') || '}'"
	}
	return "invoke(lambda part: CASE WHEN part IS NOT NULL THEN '{' || concat_ws(', ', " + strings.Join(parts, ", ") + ") || '}' END, $1)"
}

// javaNumber returns the template that prints a floating-point number with so
// many significant bits as Java 17 does. That is in the fewest digits, except for
// whole numbers below 2^63, which lose only the digits that are surely noise.
func javaNumber(bits int) string {
	const (
		digits     = `regexp_replace(rpad(trim(g['whole'] || g['part'], '0'), greatest(length(trim(g['whole'] || g['part'], '0')), 2)::INTEGER, '0'), '^.', '\0.')`
		power      = `coalesce(TRY_CAST(g['power'] AS INTEGER), 0) + length(ltrim(g['whole'] || g['part'], '0')) - length(g['part']) - 1`
		scientific = "g['sign'] || " + digits + " || 'E' || (" + power + ")"
	)
	text := fmt.Sprintf("CASE WHEN abs($1) >= 1e7 AND abs($1) < pow(2, 63) AND $1 = trunc($1) THEN CAST(round(CAST($1 AS HUGEINT), "+
		"-CAST(floor(greatest(floor(log2(abs($1))) - %d, 0) * log10(2)) AS INTEGER)) AS VARCHAR) ELSE CAST($1 AS VARCHAR) END", bits+1)
	return "CASE WHEN abs($1) >= 1e-3 AND abs($1) < 1e7 OR $1 = 0 THEN CAST($1 AS VARCHAR) WHEN isnan($1) THEN 'NaN' " +
		"WHEN isinf($1) THEN replace(CAST($1 AS VARCHAR), 'inf', 'Infinity') ELSE " +
		withGroups(text, `^(-?)(\d+)\.?(\d*)e?(.*)`, "sign whole part power", scientific) + " END"
}
