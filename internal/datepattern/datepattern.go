// Package datepattern translates the Java date patterns that Spark uses, such
// as yyyy-MM-dd, into formats for DuckDB's strptime and strftime.
package datepattern

import (
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/fault"
)

// maxFormats bounds the ways to read one pattern, which double with each optional section.
const maxFormats = 64

// fields holds the specifiers that mean the same when reading and writing.
var fields = map[string]string{
	"y": "%Y", "yy": "%y", "yyy": "%Y", "yyyy": "%Y", "u": "%Y", "uu": "%y", "uuuu": "%Y",
	"M": "%-m", "MM": "%m", "MMM": "%b", "MMMM": "%B", "L": "%-m", "LL": "%m", "LLL": "%b", "LLLL": "%B",
	"d": "%-d", "dd": "%d", "D": "%-j", "DDD": "%j",
	"E": "%a", "EE": "%a", "EEE": "%a", "EEEE": "%A",
	"H": "%-H", "HH": "%H", "h": "%-I", "hh": "%I", "a": "%p",
	"m": "%-M", "mm": "%M", "s": "%-S", "ss": "%S",
	"SSS": "%g", "SSSSSS": "%f", "SSSSSSSSS": "%n",
	"VV": "%Z",
}

// Strftime returns the format that writes as the pattern does. It refuses
// fields that strftime would spell differently, such as offsets.
func Strftime(pattern string) (string, error) {
	formats, err := translate(pattern, func(field string) string { return fields[field] })
	if err != nil {
		return "", err
	}
	return formats[0], nil
}

// Strptime returns the formats that together read what the pattern does: one
// for each choice of its [optional] sections, the fullest first. As in
// strptime, two-digit years are 1969 to 2068.
func Strptime(pattern string) ([]string, error) {
	return translate(pattern, func(field string) string {
		switch {
		case field[0] == 'S' && len(field) <= 6:
			return "%f"
		case field[0] == 'S' && len(field) <= 9:
			return "%n"
		case strings.Contains("XxZ", field[:1]):
			return "%z"
		case field[0] == 'z':
			return "%Z"
		}
		return fields[field]
	})
}

func translate(pattern string, specifier func(field string) string) ([]string, error) {
	refuse := func(reason string) ([]string, error) {
		return nil, fault.InvalidPlan.Errorf("The date pattern %s %s. Patterns look like yyyy-MM-dd'T'HH:mm:ss.SSS.", fault.Name(pattern), reason)
	}
	if len(pattern) > 1024 {
		return refuse("is too long")
	}
	formats := []string{""}
	var sections [][]string // the formats as they were at each open bracket
	emit := func(text string) {
		for i := range formats {
			formats[i] += text
		}
	}
	quoted := false
	for rest := pattern; rest != ""; {
		c, size := rest[0], 1
		switch {
		case strings.HasPrefix(rest, "''"):
			emit("'")
			size = 2
		case c == '\'':
			quoted = !quoted
		case c == '%':
			emit("%%")
		case quoted:
			emit(rest[:1])
		case c == '[':
			sections = append(sections, slices.Clone(formats))
		case c == ']':
			last := len(sections) - 1
			if last < 0 {
				return refuse("closes a section that is not open")
			}
			if formats, sections = append(formats, sections[last]...), sections[:last]; len(formats) > maxFormats {
				return refuse("has too many optional sections")
			}
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
			size = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			text := specifier(rest[:size])
			if text == "" {
				return refuse("has the field " + fault.Name(rest[:size]) + ", which is not supported")
			}
			emit(text)
		default:
			emit(rest[:1])
		}
		rest = rest[size:]
	}
	if quoted || len(sections) > 0 {
		return refuse("leaves a quote or a section open")
	}
	return formats, nil
}
