package source

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/files"
	"github.com/stillframe-dev/stillframe/internal/types"
)

// This file holds what a read does differently for spark.read.

// useSparkDefaults fills in the options whose defaults are not ours.
func (o options) useSparkDefaults(f format) {
	if f == csvFormat {
		o["header"], o["inferSchema"] = o.or("header", "false"), o.or("inferSchema", "false")
	}
}

// sniff is the plain sniff, but for spark.read a comma is the separator whenever it makes columns.
func (t *table) sniff(h head, tabs bool) (dialect, []record) {
	leastEmpty := 0
	switch {
	case t.opts.off("keepEmptyRows"):
	case t.written != nil:
		leastEmpty = 1
	case t.spark && t.opts.off("header"):
		leastEmpty = 2
	}
	if _, given := t.opts["sep"]; t.spark && !given && !tabs && !separatorLine.MatchString(h.text) {
		opts := maps.Clone(t.opts)
		opts["sep"] = ","
		d, records := sniff(h, opts, false, leastEmpty)
		if width, count := usualWidth(records); width > 1 && count == len(records) {
			return d, records
		}
	}
	return sniff(h, t.opts, tabs, leastEmpty)
}

var sparkPart = regexp.MustCompile(`/part-\d+-[0-9a-f-]{36}[.-]c\d+\.csv[^/]*$`)

// escapesAsSpark reports whether Spark wrote a file whose first records do not
// show how it escapes quotes.
func escapesAsSpark(file files.File, d dialect, records []record) bool {
	return sparkPart.MatchString(file.Name) && !slices.ContainsFunc(records, func(r record) bool {
		return strings.Contains(strings.Join(r.cells, ""), d.quote)
	})
}

// sparkTypes returns the types that Spark infers for a CSV column, best first.
func (f textFormats) sparkTypes() []*parser {
	const whole = `[+-]?\d+`
	double := f.double(whole)
	double.doubt = f.numbers()[2].doubt
	numbers := []*parser{
		f.number(types.Of(types.Integer), whole, ""), f.number(types.Of(types.BigInt), whole, ""),
		f.number(types.DecimalOf(maxDecimalDigits, 0), whole, ""), double,
	}
	const date = `\d{4}-\d\d?-\d\d?`
	day, instant := castParser(types.Date, date), castParser(types.TimestampTZ, date+`([T ]`+clock+`(`+offset+`)?)?`)
	if f.date != nil {
		day = f.date
	}
	if f.timestamp != nil {
		instant = &parser{typ: instant.typ, shape: f.timestamp.shape, parse: cast(f.timestamp.parse, instant.typ)}
	}
	return append(numbers, day, instant, booleanParser())
}

// sparkJSON sorts a struct's fields by name, and keeps values of mixed kinds as text.
func sparkJSON(t types.Type) types.Type {
	switch {
	case t.Is(types.JSON):
		return types.Of(types.Varchar)
	case t.Is(types.UBigInt):
		return types.DecimalOf(20, 0)
	case t.Is(types.Struct):
		sortByName(t.Fields)
	}
	return t
}

func sortByName(columns []types.Column) {
	slices.SortStableFunc(columns, func(a, b types.Column) int { return strings.Compare(a.Name, b.Name) })
}

// withInstants returns the layout in which a Parquet file's INT96 columns, which
// DuckDB reads as local times, are the instants that Spark wrote.
func withInstants(ctx context.Context, conn *duck.Conn, file files.File, l layout) (layout, error) {
	if !slices.ContainsFunc(l.columns, func(c types.Column) bool { return c.Type.Is(types.Timestamp) }) {
		return l, nil
	}
	nodes, err := parquetRoots(ctx, conn, file)
	if err != nil {
		return l, err
	}
	columns, values, changed := slices.Clone(l.columns), make([]string, len(l.columns)), false
	for i := range columns {
		if values[i] = field(i); i < len(nodes) && nodes[i].physical == "INT96" {
			values[i], columns[i].Type, changed = "timezone('UTC', "+field(i)+") AS "+field(i), types.Of(types.TimestampTZ), true
		}
	}
	if !changed {
		return l, nil
	}
	return layout{"(SELECT " + strings.Join(values, ", ") + ", " + fileIndex + " FROM " + l.before, l.after + ")", columns}, nil
}
