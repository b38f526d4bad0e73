package shell

import (
	"bufio"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// Format is how results are printed: "table", "csv" or "json".
type Format string

// printer prints one statement's result. Its writer remembers a failure until it is flushed.
type printer interface {
	begin(fields []arrow.Field)
	row(columns []arrow.Array, i int)
	end()
	// done stands for all of the above if the statement gives no rows.
	done(changed int64)
}

func (f Format) printer(out *bufio.Writer) printer {
	switch f {
	case "csv":
		return csvPrinter{lines{out}}
	case "json":
		return &jsonPrinter{lines: lines{out}}
	}
	return &tablePrinter{lines: lines{out}}
}

// lines is a printer's output. By default nothing but rows goes there.
type lines struct{ out *bufio.Writer }

func (l lines) print(line string) {
	_, _ = l.out.WriteString(line)
	_ = l.out.WriteByte('\n')
}

func (lines) end()       {}
func (lines) done(int64) {}

// csvPrinter quotes the empty string, as encoding/csv cannot, to tell it from NULL.
type csvPrinter struct{ lines }

func csvField(text string) string {
	if text != "" && !strings.ContainsAny(text, ",\"\r\n") {
		return text
	}
	return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
}

func (p csvPrinter) begin(fields []arrow.Field) {
	p.print(joined(len(fields), func(i int) string { return csvField(fields[i].Name) }))
}

func (p csvPrinter) row(columns []arrow.Array, row int) {
	p.print(joined(len(columns), func(i int) string {
		if isNull(columns[i], row) {
			return ""
		}
		return csvField(text(columns[i], row))
	}))
}

// jsonPrinter prints one object on each line.
type jsonPrinter struct {
	lines
	keys []string
}

// begin numbers repeated names, of which a JSON reader would keep only one.
func (p *jsonPrinter) begin(fields []arrow.Field) {
	taken, seen := map[string]bool{}, map[string]int{}
	for _, field := range fields {
		taken[field.Name] = true
	}
	for _, field := range fields {
		key := field.Name
		for n := seen[key]; n > 0 && taken[key]; n++ {
			key = field.Name + "_" + strconv.Itoa(n)
		}
		seen[field.Name]++
		taken[key] = true
		p.keys = append(p.keys, jsonString(key)+":")
	}
}

func (p *jsonPrinter) row(columns []arrow.Array, row int) {
	p.print("{" + joined(len(columns), func(i int) string { return p.keys[i] + jsonValue(columns[i], row) }) + "}")
}

// joined puts commas between count items.
func joined(count int, item func(int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}
