package source

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/files"
	"github.com/stillframe-dev/stillframe/internal/quote"
	"github.com/stillframe-dev/stillframe/internal/types"
)

const maxLineBytes = 2_000_000 // DuckDB's default

// inspectCSV finds each file's dialect and header, and then reads all the rows.
// DuckDB gives every column as text, and a parser makes values of it.
func (t *table) inspectCSV(ctx context.Context, conn *duck.Conn, list []files.File, spec Spec) error {
	// A schema names the columns by position. Those of partitions are not in the files.
	var schema []string
	for i, at := range match(types.Names(spec.Schema), t.partitionNames()) {
		if at < 0 {
			schema = append(schema, spec.Schema[i].Name)
		}
	}
	for _, file := range list {
		kind, _ := endings(file.Name)
		if err := t.addCSV(ctx, file, schema, kind == "tsv" || strings.EqualFold(spec.Format, "tsv")); err != nil {
			return err
		}
	}
	for _, p := range t.parts {
		if err := t.checkRows(ctx, conn, p); err != nil {
			return t.explain(err)
		}
	}
	all, parsers := candidates{}, t.formats.all()
	if t.spark {
		parsers = t.formats.sparkTypes()
	}
	for at := range t.columns {
		t.columns[at].text, all[at] = true, parsers
	}
	return t.explain(t.infer(ctx, conn, all))
}

func (t *table) addCSV(ctx context.Context, file files.File, schema []string, tabs bool) error {
	h, err := readHead(ctx, file, t.opts)
	if err != nil {
		return err
	}
	d, records := t.sniff(h, tabs)
	if len(records) == 0 {
		if h.whole {
			return nil
		}
		return fault.LimitExceeded.Errorf("%s has no complete row in its first %d bytes. Check the format and the option quote.", fault.Name(file.Name), headBytes)
	}
	if t.opts["escape"] == "" && escapesAsSpark(file, d, records) {
		d.escape = `\`
	}
	if err := checkWidth(file, len(records[0].cells)); err != nil {
		return err
	}
	header := hasHeader(records, t.opts, schema)
	names := columnNames(records[0].cells, header)
	if header && len(schema) != len(names) && endInSeparator(records) {
		names = names[:len(names)-1] // DuckDB lets an empty last field pass
	}
	switch {
	case len(schema) == len(names), len(schema) > 0 && t.opts["mode"] != "" && t.opts["mode"] != "failfast":
		names = schema
	case len(schema) > 0:
		return fault.InvalidPlan.Errorf("The schema has %d columns, but %s has %d. Check the schema and the option sep, or set mode to PERMISSIVE.",
			len(schema), fault.Name(file.Name), len(names))
	case len(t.parts) > 0 && !t.opts.on("header") && slices.Max(match(names, t.names())) < 0:
		return fault.InvalidPlan.Errorf("%s and %s have no column name in common, so their first rows may be data. Set the option header.",
			fault.Name(t.parts[0].files[0].Name), fault.Name(file.Name))
	}
	if d.sep == ";" && t.opts["decimal_separator"] == "" && t.opts["thousands"] == "" {
		t.formats.doubtPoint = true
	}

	comment, skip, err := d.comments(ctx, file, t.opts.compression(file), h.encoding, records[0].line)
	if err != nil {
		return err
	}

	columns, declared := make([]types.Column, len(names)), make([]string, len(names))
	for i, name := range names {
		columns[i], declared[i] = types.Column{Name: name, Type: types.Of(types.Varchar)}, field(i)+": 'VARCHAR'"
	}
	nulls := "''"
	if null := t.opts["nullValue"]; t.keepsEmptyText() {
		nulls = quote.String(null)
	} else if null != "" {
		nulls += ", " + quote.String(null)
	}
	// DuckDB cannot pad rows in parallel when a value may hold a line break.
	padded := t.opts.permissive() || t.opts.on("null_padding")
	arguments := fmt.Sprintf(", auto_detect = false, hive_partitioning = false, columns = {%s}, delim = %s, quote = %s, escape = %s, "+
		"comment = %s, skip = %d, header = %t, nullstr = [%s], encoding = '%s', compression = '%s', "+
		"strict_mode = %t, null_padding = %t, parallel = %t, ignore_errors = %t, allow_quoted_nulls = %t)",
		strings.Join(declared, ", "), quote.String(d.sep), quote.String(d.quote), quote.String(d.escape),
		quote.String(comment), skip, header, nulls, h.encoding, t.opts.compression(file),
		!t.opts.permissive(), padded, !padded, t.opts.dropsRows(), !t.keepsEmptyText())
	return t.add(file, layout{"read_csv(", arguments, columns})
}

// columnNames follows Spark: a missing name is _c and the column's position,
// and a repeated one is followed by the position.
func columnNames(cells []string, header bool) []string {
	names, uses := make([]string, len(cells)), map[string]int{}
	for i, cell := range cells {
		if names[i] = strings.TrimSpace(cell); !header || names[i] == "" {
			names[i] = "_c" + strconv.Itoa(i)
		}
		uses[names[i]]++
	}
	for i, name := range names {
		if uses[name] > 1 {
			for uses[names[i]] > 0 {
				names[i] += strconv.Itoa(i)
			}
			uses[names[i]]++
		}
	}
	return names
}

// checkRows reads the whole part, so that a broken row is reported here, in our
// words, whichever columns and rows a query goes on to use. Only a part that has
// empty rows gets a filter against them, since that needs every column.
func (t *table) checkRows(ctx context.Context, conn *duck.Conn, p *part) error {
	hasValue := "coalesce(" + fields(len(p.columns)) + ") IS NOT NULL"
	result, err := conn.Strings(ctx, p.selectSQL([]string{"bool_and(" + hasValue + ")"}))
	// Spark keeps a row of separators, and skips only blank lines.
	keep := t.opts.on("keepEmptyRows") || t.spark && len(p.columns) > 1 && !t.opts.off("keepEmptyRows")
	if err == nil && result[0][0] == "false" && !keep {
		p.filter = hasValue
	}
	return err
}
