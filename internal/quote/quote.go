// Package quote is the one place where text becomes part of a DuckDB query.
// What it returns never holds a NUL byte, which would end the query early.
package quote

import (
	"strconv"
	"strings"
)

var (
	identEscaper  = strings.NewReplacer(`"`, `""`, "\x00", "\uFFFD")
	stringEscaper = strings.NewReplacer(`'`, `''`, "\x00", `' || chr(0) || '`)
	globEscaper   = strings.NewReplacer(`[`, `[[]`, `*`, `[*]`, `?`, `[?]`)
)

// Ident quotes an identifier. SQL has no empty identifier, so "" becomes "_".
func Ident(name string) string {
	if name == "" {
		return `"_"`
	}
	return `"` + identEscaper.Replace(name) + `"`
}

// String returns an expression whose value is text.
func String(text string) string {
	quoted := `'` + stringEscaper.Replace(text) + `'`
	if strings.ContainsRune(text, 0) {
		return "(" + quoted + ")"
	}
	return quoted
}

// File quotes a path for a reader function, which would otherwise take
// brackets, stars and question marks in it as a pattern.
func File(path string) string { return String(globEscaper.Replace(path)) }

// Column is the name that the column at a position has inside the engine and
// in stored files. Users' names can be empty, repeated, or differ only in case.
func Column(position int) string { return "c" + strconv.Itoa(position) }
