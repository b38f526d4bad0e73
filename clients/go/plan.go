package stillframe

import (
	"fmt"
	"strings"
	"time"
)

// Plan describes rows. It has no effects, and can be run any number of times.
// A plan is the JSON object that docs/plans.md describes.
type Plan map[string]any

// Inputs gives plans the table names that a query knows them by.
type Inputs map[string]Plan

// Read reads a file, a folder or a glob, in the format that the files' ending tells.
func Read(path string) Plan { return Plan{"op": "read", "path": path} }

// ReadAs reads files in a format: "parquet", "csv" or "json". Options may be nil.
func ReadAs(format, path string, options map[string]any) Plan {
	return Plan{"op": "read", "format": format, "path": path, "options": options}
}

// ReadOn reads a format that the operator allows on a Spark cluster, such as "kudu".
func ReadOn(cluster, format string, options map[string]any) Plan {
	return Plan{"op": "read", "cluster": cluster, "format": format, "options": options}
}

// SQLOn runs a query in Spark's SQL on a cluster, as it is.
func SQLOn(cluster, query string) Plan { return Plan{"op": "sql", "cluster": cluster, "query": query} }

// SQL runs a DuckDB query over the inputs, with params in place of its ? marks.
func SQL(query string, inputs Inputs, params ...any) Plan {
	return Plan{"op": "sql", "query": query, "inputs": inputs, "params": listOf(params)}
}

func listOf[T any](values []T) []any {
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = param(value)
	}
	return list
}

// param names the type of a value that JSON would turn into another: bytes into
// base64, a whole float into an integer, and a time into text.
func param(value any) any {
	typed := func(spelling, text string) any { return map[string]string{"type": spelling, "value": text} }
	switch value := value.(type) {
	case []byte:
		if value == nil {
			return nil
		}
		var escaped strings.Builder
		for _, b := range value {
			fmt.Fprintf(&escaped, `\x%02x`, b)
		}
		return typed("BLOB", escaped.String())
	case float64:
		return typed("DOUBLE", fmt.Sprint(value))
	case time.Time:
		return typed("TIMESTAMPTZ", instant(value))
	case []any:
		return listOf(value)
	case [][]byte:
		return listOf(value)
	case []float64:
		return listOf(value)
	case []time.Time:
		return listOf(value)
	}
	return value
}
