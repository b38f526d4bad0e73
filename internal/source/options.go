package source

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/files"
)

// format is a kind of file, or a set of kinds.
type format int

const (
	parquetFormat format = 1 << iota
	csvFormat
	jsonFormat

	textFormat = csvFormat | jsonFormat
	anyFormat  = parquetFormat | textFormat
)

// formats are the names of formats, which are also the files' endings.
var formats = map[string]format{
	"parquet": parquetFormat, "parq": parquetFormat, "pq": parquetFormat,
	"csv": csvFormat, "tsv": csvFormat, "tab": csvFormat,
	"json": jsonFormat, "jsonl": jsonFormat, "ndjson": jsonFormat,
}

var compressions = map[string]string{".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd"}

// endings returns what a file's name says of its format and its compression.
func endings(name string) (kind, compression string) {
	name = strings.ToLower(name)
	if compression = compressions[path.Ext(name)]; compression != "" {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return strings.TrimPrefix(path.Ext(name), "."), compression
}

func formatOf(name string, list []files.File) (format, error) {
	if name != "" {
		if f, ok := formats[strings.ToLower(name)]; ok {
			return f, nil
		}
		return 0, fault.InvalidPlan.Errorf("The format %s is not known. Use parquet, csv, tsv, json or jsonl.", fault.Name(name))
	}
	found := anyFormat
	for _, file := range list {
		kind, _ := endings(file.Name)
		if formats[kind] == 0 {
			return 0, fault.InvalidPlan.Errorf("The name %s does not tell its format. Give the format (parquet, csv or json), "+
				"or leave the file out with the option pathGlobFilter.", fault.Name(file.Name))
		}
		if found &= formats[kind]; found == 0 {
			return 0, fault.InvalidPlan.Errorf("%s and %s differ in format. Choose files with a pattern or the option pathGlobFilter.",
				fault.Name(list[0].Name), fault.Name(file.Name))
		}
	}
	return found, nil
}

// option is a reader option. Its values must match accepts, if that is set.
type option struct {
	name    string
	aliases string
	formats format
	accepts *values
}

type values struct {
	pattern *regexp.Regexp
	wording string
	keyword bool // case does not matter
}

func oneOf(words ...string) *values {
	return &values{regexp.MustCompile("^(" + strings.Join(words, "|") + ")$"), strings.Join(words, " or "), true}
}

var (
	flag      = oneOf("true", "false")
	character = &values{pattern: regexp.MustCompile(`^[[:ascii:]]?$`), wording: "one ASCII character"}

	known = []option{
		{"basePath", "", anyFormat, nil},
		{"pathGlobFilter", "", anyFormat, nil},
		{"recursiveFileLookup", "", anyFormat, flag},
		{"hive_partitioning", "", anyFormat, flag},
		{"mergeSchema", "unionbyname", anyFormat, flag},
		{"binary_as_string", "", parquetFormat, flag},
		{"compression", "", textFormat, oneOf("auto", "none", "gzip", "zstd")},
		{"mode", "", textFormat, oneOf("failfast", "permissive", "dropmalformed")},
		{"ignore_errors", "", textFormat, flag},
		{"multiLine", "", textFormat, flag},
		{"inferSchema", "autodetect", textFormat, flag},
		{"sample_size", "", textFormat, &values{pattern: regexp.MustCompile(`^-?\d+$`), wording: "a whole number"}},
		{"dateFormat", "", textFormat, nil},
		{"timestampFormat", "timestampntzformat", textFormat, nil},
		{"encoding", "charset", textFormat, nil},
		{"header", "", csvFormat, flag},
		{"sep", "delimiter delim", csvFormat, &values{pattern: regexp.MustCompile(`^[^\r\n\x00]{1,4}$`), wording: "one to four characters"}},
		{"quote", "", csvFormat, character},
		{"escape", "", csvFormat, character},
		{"comment", "", csvFormat, character},
		{"nullValue", "nullstr", csvFormat, nil},
		{"skipRows", "skip", csvFormat, &values{pattern: regexp.MustCompile(`^\d{1,6}$`), wording: "a number of lines"}},
		{"keepEmptyRows", "", csvFormat, flag},
		{"ignoreLeadingWhiteSpace", "", csvFormat, flag},
		{"ignoreTrailingWhiteSpace", "", csvFormat, flag},
		{"all_varchar", "", csvFormat, flag},
		{"null_padding", "", csvFormat, flag},
		{"decimal_separator", "decimal", csvFormat, &values{pattern: regexp.MustCompile(`^[.,]$`), wording: "a point or a comma"}},
		{"thousands", "", csvFormat, &values{pattern: regexp.MustCompile(`^[.,' \x{a0}\x{202f}]$`), wording: "a point, comma, apostrophe or space"}},
		{"format", "", jsonFormat, oneOf("auto", "array", "newline_delimited", "unstructured")},
	}
)

// options holds checked values under the options' main names.
type options map[string]string

func parseOptions(given map[string]string) (options, error) {
	fold := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	opts := options{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		value := given[name]
		at := slices.IndexFunc(known, func(o option) bool {
			return fold(o.name) == fold(name) || slices.Contains(strings.Fields(o.aliases), fold(name))
		})
		if at < 0 { // checkFor refuses it, once the format is known
			opts[name] = value
			continue
		}
		o := known[at]
		if o.accepts != nil && o.accepts.keyword {
			value = strings.ToLower(value)
		}
		if bit, err := strconv.ParseBool(value); err == nil && o.accepts == flag {
			value = strconv.FormatBool(bit)
		}
		if o.accepts != nil && !o.accepts.pattern.MatchString(value) {
			return nil, fault.InvalidPlan.Errorf("The option %s must be %s, not %s.", fault.Name(name), o.accepts.wording, fault.Name(value))
		}
		if earlier, ok := opts[o.name]; ok && earlier != value {
			return nil, fault.InvalidPlan.Errorf("The option %s is given twice, with different values.", fault.Name(o.name))
		}
		opts[o.name] = value
	}
	if filter := opts["pathGlobFilter"]; !doublestar.ValidatePattern(filter) {
		return nil, fault.InvalidPlan.Errorf("The option pathGlobFilter must be a pattern such as *.csv, not %s.", fault.Name(filter))
	}
	return opts, nil
}

// checkFor refuses the options that a format does not have.
func (o options) checkFor(f format) error {
	var names []string
	for _, option := range known {
		if option.formats&f != 0 {
			names = append(names, option.name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o)) {
		if !slices.Contains(names, name) {
			return fault.InvalidPlan.Errorf("The option %s is not known for this format. The known ones are: %s.", fault.Name(name), strings.Join(names, ", "))
		}
	}
	return nil
}

func (o options) on(name string) bool  { return o[name] == "true" }
func (o options) off(name string) bool { return o[name] == "false" }

func (o options) or(name, otherwise string) string {
	if value, ok := o[name]; ok {
		return value
	}
	return otherwise
}

func (o options) permissive() bool { return o["mode"] == "permissive" }
func (o options) dropsRows() bool  { return o["mode"] == "dropmalformed" || o.on("ignore_errors") }

// compression returns DuckDB's name for how a file is compressed.
func (o options) compression(file files.File) string {
	if given := o.or("compression", "auto"); given != "auto" {
		return given
	}
	if _, compression := endings(file.Name); compression != "" {
		return compression
	}
	return "none"
}
