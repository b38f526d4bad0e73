package source

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/files"
	"github.com/stillframe-dev/stillframe/internal/quote"
	"github.com/stillframe-dev/stillframe/internal/types"
)

// longInteger finds, in compact JSON, an integer that a DOUBLE may not hold.
const longInteger = `(^|[\[:,])-?\d{16,}($|[,\]}])`

// quotedNumbers is the record with its numbers made strings, since DuckDB parses
// every fraction as a DOUBLE. It is the first element of an array. The last is a
// number, so that each match ends where the next begins, and none inside a string.
const quotedNumbers = `regexp_replace('[' || json || ',0]', '((?:"(?:[^"\\]|\\.)*"|-[A-Za-z]|[^"\d-])*)(-?\d[\d.eE+-]*)', '\1"\2"', 'g')`

// jsonFiles is a set of JSON files that DuckDB can read with one call.
type jsonFiles struct {
	list      []files.File
	arguments string
}

func (j jsonFiles) call(function, more string) string {
	return function + "(" + fileList(j.list) + j.arguments + more + ")"
}

// inspectJSON has DuckDB work out the structure from every record, and then
// takes back its guesses about strings and long numbers.
func (t *table) inspectJSON(ctx context.Context, conn *duck.Conn, list []files.File, schema []types.Column) error {
	j, err := t.jsonFiles(ctx, list)
	if err != nil || len(j.list) == 0 {
		return err
	}
	columns, err := conn.Describe(ctx, "SELECT * FROM "+j.call("read_json", ", records = true, sample_size = -1, maximum_sample_files = -1, "+
		"map_inference_threshold = -1, field_appearance_threshold = 0"))
	if err != nil {
		return t.explainJSON(ctx, conn, j, err)
	}
	if err := checkWidth(j.list[0], len(columns)); err != nil {
		return err
	}
	clash := hasRenamed(columns)
	if clash {
		if err := restoreKeys(ctx, conn, j, columns); err != nil {
			return t.explain(err)
		}
	}
	all, times := candidates{}, t.formats.times()
	if t.spark {
		times = nil
		sortByName(columns)
		for i := range columns {
			columns[i].Type = columns[i].Type.Rewrite(plainJSON).Rewrite(sparkJSON)
		}
	}
	for i := range columns {
		if columns[i].Type = columns[i].Type.Rewrite(plainJSON); columns[i].Type.Is(types.Varchar) {
			all[i] = times
		}
	}
	var exact []int // the columns whose fractions are wanted as decimals
	for i, at := range match(types.Names(columns), types.Names(schema)) {
		if found := columns[i].Type; at >= 0 && schema[at].Type.Contains(types.Decimal) && found.Contains(types.Double) && !found.Contains(types.JSON) {
			exact, columns[i].Type = append(exact, i), found.Rewrite(doubleAsText)
		}
	}
	long, err := longIntegers(ctx, conn, j, columns, clash)
	if err != nil {
		return t.explain(err)
	}
	for _, i := range long {
		if columns[i].Type.Is(types.Double) {
			all[i] = t.formats.numbers()
		}
		columns[i].Type = columns[i].Type.Rewrite(doubleAsText)
	}
	l := j.layout(columns, clash, exact...)
	for _, file := range j.list {
		if err := t.add(file, l); err != nil {
			return err
		}
	}
	for at := range all {
		t.columns[at].text = true
	}
	if t.opts.dropsRows() { // DuckDB gives a row of NULLs for a line that it cannot parse
		for _, p := range t.parts {
			p.filter = "NOT (" + strings.ReplaceAll(fields(len(columns)), ",", " IS NULL AND") + " IS NULL)"
		}
	}
	return t.explain(t.infer(ctx, conn, all))
}

func doubleAsText(t types.Type) types.Type {
	if t.Is(types.Double) {
		return types.Of(types.Varchar)
	}
	return t
}

// jsonFiles leaves out the files that hold no records.
func (t *table) jsonFiles(ctx context.Context, list []files.File) (jsonFiles, error) {
	var j jsonFiles
	arrays, compression := 0, t.opts.compression(list[0])
	for _, file := range list {
		h, err := readHead(ctx, file, t.opts)
		if err != nil {
			return j, err
		}
		if h.encoding != "utf-8" {
			return j, fault.InvalidPlan.Errorf("JSON is read only as UTF-8. Save %s in that encoding.", fault.Name(file.Name))
		}
		text := strings.TrimSpace(h.text)
		if h.whole && strings.Trim(text, "[] \t\r\n") == "" && len(text) != 1 {
			continue
		}
		if strings.HasPrefix(text, "[") {
			arrays++
		}
		if t.opts.compression(file) != compression {
			compression = "auto_detect"
		}
		j.list = append(j.list, file)
	}
	lenient, shape := t.opts.permissive() || t.opts.dropsRows(), t.opts.or("format", "auto")
	if shape == "auto" && arrays == len(j.list) {
		shape = "array"
	} else if shape == "auto" && arrays == 0 && lenient && !t.opts.on("multiLine") {
		shape = "newline_delimited"
	}
	j.arguments = fmt.Sprintf(", hive_partitioning = false, format = '%s', compression = '%s', ignore_errors = %t",
		shape, compression, lenient && shape == "newline_delimited")
	return j, nil
}

// explainJSON tells records that are not objects from other failures.
func (t *table) explainJSON(ctx context.Context, conn *duck.Conn, j jsonFiles, cause error) error {
	if _, err := conn.Strings(ctx, "SELECT count(json) FROM "+j.call("read_json_objects", "")); err != nil {
		return t.explain(err)
	}
	if strings.Contains(cause.Error(), "non-record") {
		return fault.QueryFailed.Errorf("%s must hold JSON objects with keys that are not empty: one after another, or in one array.", t.name)
	}
	return t.explain(cause)
}

// plainJSON keeps strings as text, and structs that DuckDB cannot name as JSON.
func plainJSON(t types.Type) types.Type {
	switch {
	case t.Is(types.Date, types.Time, types.Timestamp, types.TimestampNS, types.TimestampTZ, types.TimestampTZNS, types.UUID):
		return types.Of(types.Varchar)
	case t.Is(types.HugeInt):
		return types.DecimalOf(maxDecimalDigits, 0)
	case t.Is(types.Variant, types.Tuple), t.Is(types.Struct) && (len(t.Fields) == 0 || hasRenamed(t.Fields)):
		return types.Of(types.JSON)
	}
	return t
}

// hasRenamed reports whether DuckDB may have renamed a key, because it is empty
// or differs from another only in case.
func hasRenamed(columns []types.Column) bool {
	spelling := map[string]string{}
	for _, c := range columns {
		if parts := renamed.FindStringSubmatch(c.Name); parts != nil {
			if other, ok := spelling[strings.ToLower(parts[1])]; parts[1] == "" || ok && other != parts[1] {
				return true
			}
		}
		if c.Name == "" {
			return true
		}
		spelling[strings.ToLower(c.Name)] = c.Name
	}
	return false
}

func restoreKeys(ctx context.Context, conn *duck.Conn, j jsonFiles, columns []types.Column) error {
	rows, err := conn.Strings(ctx, "SELECT DISTINCT unnest(json_keys(json)) FROM "+j.call("read_json_objects", ""))
	keys := slices.Concat(rows...)
	for i, c := range columns {
		if parts := renamed.FindStringSubmatch(c.Name); parts != nil && !slices.Contains(keys, c.Name) {
			columns[i].Name = parts[1]
		}
	}
	return err
}

// layout reads the keys as these types. Keys that clash cannot be declared to
// DuckDB's reader, and are picked from each record instead, as are those at the
// exact positions, whose numbers keep every digit.
func (j jsonFiles) layout(columns []types.Column, clash bool, exact ...int) layout {
	clash = clash || len(exact) > 0
	items := make([]string, len(columns))
	for i, c := range columns {
		typ := c.Type.Rewrite(settle)
		if !clash {
			items[i] = quote.Ident(c.Name) + ": " + quote.String(typ.String())
			continue
		}
		record, pointer := "json", "/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(c.Name)
		if slices.Contains(exact, i) {
			record, pointer = quotedNumbers, "/0"+pointer
		}
		spelt, _ := json.Marshal(typ.String()) // text always encodes
		arguments := record + ", " + quote.String(pointer)
		items[i] = "json_transform(json_extract(" + arguments + "), " + quote.String(string(spelt)) + ")"
		if typ.Is(types.Varchar) {
			items[i] = "json_extract_string(" + arguments + ")"
		}
	}
	alias := " AS t(" + fields(len(columns)) + ")"
	if clash {
		return layout{"(SELECT " + strings.Join(items, ", ") + ", " + fileIndex + " FROM read_json_objects(", j.arguments + "))" + alias, columns}
	}
	return layout{"read_json(", j.arguments + ", records = true, columns = {" + strings.Join(items, ", ") + "})" + alias, columns}
}

// longIntegers returns the columns in which a DOUBLE would lose digits.
func longIntegers(ctx context.Context, conn *duck.Conn, j jsonFiles, columns []types.Column, clash bool) ([]int, error) {
	var positions []int
	var raw []types.Column
	var searches []string
	for i, c := range columns {
		if c.Type.Contains(types.Double) {
			searches = append(searches, "bool_or(regexp_matches("+field(len(raw))+", "+quote.String(longInteger)+"))")
			positions, raw = append(positions, i), append(raw, types.Column{Name: c.Name, Type: types.Of(types.JSON)})
		}
	}
	if len(raw) == 0 {
		return nil, nil
	}
	p := part{layout: j.layout(raw, clash), files: j.list}
	result, err := conn.Strings(ctx, p.selectSQL(searches))
	if err != nil {
		return nil, err
	}
	var long []int
	for i, found := range result[0] {
		if found == "true" {
			long = append(long, positions[i])
		}
	}
	return long, nil
}
