package sqlgen

import (
	"github.com/stillframe-dev/stillframe/internal/quote"
	"github.com/stillframe-dev/stillframe/internal/types"
)

// asText returns a rewrite that turns types of the given kinds into text.
func asText(kinds ...types.Kind) func(types.Type) types.Type {
	return func(t types.Type) types.Type {
		if t.Is(kinds...) {
			return types.Of(types.Varchar)
		}
		return t
	}
}

var (
	// stored holds as text each type that DuckDB's Parquet writer would change
	// or refuse. The text of each casts back to exactly the value.
	stored = asText(types.HugeInt, types.UHugeInt, types.BigNum, types.Interval, types.TimeTZ, types.Bit, types.Enum, types.Geometry)

	// sent holds as text each type that Arrow would lose part of, or give to
	// clients as opaque bytes or as a dictionary.
	sent = asText(types.UHugeInt, types.BigNum, types.TimeTZ, types.Bit, types.Enum)
)

// settled replaces with JSON the types that cannot be stored exactly. Frames
// never have them, so a frame is the same cached and uncached.
func settled(t types.Type) types.Type {
	if t.Is(types.Variant) || t.Is(types.Struct, types.Tuple) && len(t.Fields) == 0 {
		return types.Of(types.JSON)
	}
	return t
}

// Settle wraps a query, if need be, so that its columns have only types that a
// frame can have, and returns those columns. A snapshot cannot hold a collation,
// so one ends with the query that applied it.
func Settle(text string, columns []types.Column, collates bool) (string, []types.Column) {
	changed := collates
	result := make([]types.Column, len(columns))
	items := list(columns, filler, func(i int, c types.Column) string {
		result[i] = types.Column{Name: c.Name, Type: c.Type.Rewrite(settled)}
		changed = changed || !result[i].Equal(c)
		if collates && c.Type.Is(types.Varchar) {
			return "decode(encode(" + quote.Column(i) + "))"
		}
		return convert(quote.Column(i), c.Type, result[i].Type)
	})
	if !changed {
		return text, columns
	}
	return "SELECT " + items + " FROM " + Subquery(text, columns).table, result
}

func convert(value string, from, to types.Type) string {
	if from.Equal(to) {
		return value
	}
	return cast(value, to)
}

func (r Relation) selectAs(encoding func(types.Type) types.Type) string {
	return r.with + "SELECT " + list(r.columns, filler, func(i int, c types.Column) string {
		return convert(quote.Column(i), c.Type, c.Type.Rewrite(encoding)) + " AS " + quote.Column(i)
	}) + " FROM " + r.table
}

// Send returns the query whose result goes to a client.
func (r Relation) Send() string { return r.selectAs(sent) }

// Store returns the statement that writes the rows to a snapshot's file. The
// settings are those that wrote fastest without slowing queries.
func (r Relation) Store(path string) string {
	return "COPY (" + r.selectAs(stored) + ") TO " + quote.String(path) +
		" (FORMAT parquet, COMPRESSION lz4_raw, DICTIONARY_SIZE_LIMIT 1024, WRITE_BLOOM_FILTER false, USE_TMP_FILE false)"
}

// Restore returns the query that reads back what Store wrote, with its real types.
func Restore(path string, columns []types.Column) string {
	return "SELECT " + list(columns, quote.Column(0), func(i int, c types.Column) string {
		value, inFile := quote.Column(i), c.Type.Rewrite(stored)
		// Parquet has no such types, and gives their values back as near ones.
		if inFile.Contains(types.Array, types.Tuple, types.Union, types.TimestampS, types.TimestampMS, types.Null) {
			value = cast(value, inFile)
		}
		return convert(value, inFile, c.Type)
	}) + " FROM read_parquet(" + quote.File(path) + ", hive_partitioning = false)"
}
