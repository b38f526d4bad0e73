package source

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const sniffRows = 200

var (
	// separators are in the order that settles a tie: a comma is the likeliest
	// to be part of a value.
	separators = []string{"\t", ";", "|", ","}
	// separatorLine is how a file tells Excel its separator.
	separatorLine = regexp.MustCompile(`^"?sep=(.)"?\r?\n`)
	valueLike     = regexp.MustCompile(`^ *([-+$]?\.?\d[-+\d.,:/ TZeE%]*|(?i:true|false)) *$`)
)

// dialect is how a CSV file is written. DuckDB's own detection is not used: it
// gets past a ragged row by skipping all before it, or by seeing one column.
type dialect struct {
	sep, quote, escape, comment string
	// leastEmpty is the fewest cells with which a row that has no value is still
	// a row. If it is 0, none is.
	leastEmpty int
}

// record is one row of a file's head.
type record struct {
	cells     []string
	line      int  // how many records, comments and blank lines come before it
	afterGap  bool // an empty row comes just before it
	malformed bool // text follows a closing quote
}

func filled(cell string) bool { return strings.TrimSpace(cell) != "" }

// split returns the first records of h that are not empty, from line skip on.
func (d dialect) split(h head, skip int) []record {
	var records []record
	gap := false
	for line, text := 0, h.text; text != "" && len(records) < sniffRows; line++ {
		r := record{line: line, afterGap: gap}
		if line < skip || d.comment != "" && strings.HasPrefix(text, d.comment) {
			text = afterLine(text)
			continue
		}
		for more := true; more; {
			var cell string
			cell, text = d.cell(text, &r)
			r.cells = append(r.cells, cell)
			text, more = strings.CutPrefix(text, d.sep)
		}
		if text == "" && !h.whole {
			break
		}
		text = afterLine(text)
		if gap = !slices.ContainsFunc(r.cells, filled) && (d.leastEmpty == 0 || len(r.cells) < d.leastEmpty); !gap {
			records = append(records, r)
		}
	}
	return records
}

func afterLine(text string) string {
	end := strings.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return ""
	case strings.HasPrefix(text[end:], "\r\n"):
		return text[end+2:]
	}
	return text[end+1:]
}

// cell returns the value that text begins with, and what follows it.
func (d dialect) cell(text string, r *record) (cell, rest string) {
	var value strings.Builder
	quoted := false
	if d.quote != "" {
		if rest, quoted = strings.CutPrefix(strings.TrimPrefix(text, " "), d.quote); quoted {
			text = rest
		}
	}
	for open := quoted; text != ""; text = text[1:] {
		switch c := text[:1]; {
		case open && c == d.escape && len(text) > 1 && (text[1:2] == d.quote || text[1:2] == d.escape):
			text = text[1:]
			value.WriteByte(text[0])
		case open && c == d.quote:
			open = false
		case !open && (c == "\n" || c == "\r" || strings.HasPrefix(text, d.sep)):
			return value.String(), text
		default:
			r.malformed = r.malformed || quoted && !open && c != " "
			value.WriteString(c)
		}
	}
	return value.String(), ""
}

// usualWidth returns the commonest number of cells in the well-formed records,
// and how many have it.
func usualWidth(records []record) (width, count int) {
	counts := map[int]int{}
	for _, r := range records {
		if r.malformed {
			continue
		}
		n := len(r.cells)
		if counts[n]++; counts[n] > count || counts[n] == count && n > width {
			width, count = n, counts[n]
		}
	}
	return width, count
}

// sniff returns the dialect that makes the most rows equally wide, among those
// that the options leave open, and the records from the table's first row on.
func sniff(h head, opts options, tabs bool, leastEmpty int) (dialect, []record) {
	skip, _ := strconv.Atoi(opts["skipRows"])
	seps, plain := separators, ","
	if tabs {
		plain = "\t"
	}
	if named := separatorLine.FindStringSubmatch(h.text); named != nil {
		seps, plain, skip = named[1:], named[1], max(skip, 1)
	}
	if sep, ok := opts["sep"]; ok {
		plain = strings.ReplaceAll(sep, `\t`, "\t")
		seps = []string{plain}
	}
	mark := strings.Trim(opts.or("quote", `"`), "\x00")
	best := dialect{plain, mark, opts.or("escape", mark), opts["comment"], leastEmpty}
	records, most := best.split(h, skip), 0
	for _, sep := range seps {
		for _, escape := range []string{opts.or("escape", mark), opts.or("escape", `\`)} {
			d := dialect{sep, mark, escape, best.comment, leastEmpty}
			tried := d.split(h, skip)
			if width, count := usualWidth(tried); (width > 1 || sep == plain && most == 0 || sep == best.sep && most > 0) && count > most {
				best, records, most = d, tried, count
			}
		}
	}
	if _, ok := opts["skipRows"]; !ok && !opts.off("header") {
		records = records[titleRows(records):]
	}
	return best, records
}

// titleRows returns how many records are a title above the header. It returns
// none unless a clear header follows, so that a short first row of data is
// reported rather than dropped.
func titleRows(records []record) int {
	width, _ := usualWidth(records)
	at := slices.IndexFunc(records, func(r record) bool {
		return len(r.cells) == width && slices.ContainsFunc(r.cells[1:], filled)
	})
	if at <= 0 || slices.ContainsFunc(records[at].cells, valueLike.MatchString) {
		return 0
	}
	lone := !slices.ContainsFunc(records[:at], func(r record) bool { return slices.ContainsFunc(r.cells[1:], filled) })
	if records[at].afterGap && (lone || namesValues(records[at:])) || lone && namesValues(records[at:]) {
		return at
	}
	return 0
}

// namesValues reports whether the first record has a word above a column of
// numbers or dates.
func namesValues(records []record) bool {
	for i, name := range records[0].cells {
		values, words := 0, 0
		for _, r := range records[1:] {
			if i < len(r.cells) && valueLike.MatchString(r.cells[i]) {
				values++
			} else if i < len(r.cells) && filled(r.cells[i]) {
				words++
			}
		}
		if filled(name) && !valueLike.MatchString(name) && values > 0 && words == 0 {
			return true
		}
	}
	return false
}

// endInSeparator reports whether the last column has neither a name nor values.
func endInSeparator(records []record) bool {
	last := len(records[0].cells) - 1
	return !slices.ContainsFunc(records, func(r record) bool { return last < len(r.cells) && r.cells[last] != "" })
}

// hasHeader reports whether the first record names the columns.
func hasHeader(records []record, opts options, schema []string) bool {
	first := records[0].cells
	switch {
	case opts["header"] != "":
		return opts.on("header")
	case len(schema) > 0:
		return slices.EqualFunc(first, schema, strings.EqualFold) || namesValues(records) && !slices.ContainsFunc(first, valueLike.MatchString)
	}
	return namesValues(records) || !slices.ContainsFunc(first, valueLike.MatchString)
}
