package source

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/quote"
	"github.com/stillframe-dev/stillframe/internal/types"
)

const (
	sampleRows = 2048
	// samplingBatch bounds the columns of one query that tries every type.
	samplingBatch = 64
)

// candidates maps a column of the table to the parsers that may still fit it.
type candidates map[int][]*parser

// infer gives each text column the first of its candidates that fits every
// value. A sample rules most out, so the files are usually read only once.
func (t *table) infer(ctx context.Context, conn *duck.Conn, all candidates) error {
	if t.given || t.opts.off("inferSchema") || t.opts.on("all_varchar") {
		return nil
	}
	var open []int
	for at := range all {
		open = append(open, at)
	}
	for batch := range slices.Chunk(open, samplingBatch) {
		sample := candidates{}
		for _, at := range batch {
			sample[at] = all[at]
		}
		verdicts, err := t.try(ctx, conn, sample, true)
		if err != nil {
			return err
		}
		for _, at := range batch {
			all[at] = slices.DeleteFunc(slices.Clone(all[at]), func(p *parser) bool { return verdicts[at][p].misfit })
		}
	}
	// The first round tries only the best of each column, and the second the rest.
	for _, bestOnly := range []bool{true, false} {
		round := candidates{}
		for at, parsers := range all {
			if bestOnly && len(parsers) > 0 && parsers[0].order == "" {
				parsers = parsers[:1]
			}
			round[at] = parsers
		}
		verdicts, err := t.try(ctx, conn, round, false)
		if err != nil {
			return err
		}
		for at, parsers := range round {
			if t.columns[at].choose(parsers, verdicts[at]) {
				delete(all, at)
			} else {
				all[at] = all[at][len(parsers):]
			}
		}
	}
	return nil
}

// verdict is how a parser did on a column.
type verdict struct {
	misfit bool // some value does not fit
	sure   bool // some value is there, and is beyond doubt
}

// choose settles the column, unless none of the parsers fits.
func (c *column) choose(parsers []*parser, verdicts map[*parser]verdict) bool {
	fitting := slices.DeleteFunc(slices.Clone(parsers), func(p *parser) bool { return verdicts[p].misfit })
	if len(fitting) == 0 {
		return false
	}
	best := fitting[0]
	bothOrders := best.order == "day" && slices.ContainsFunc(fitting, func(p *parser) bool { return p.order == "month" })
	if verdicts[best].sure && !bothOrders {
		c.parser, c.Type = best, best.typ
	}
	return true
}

// try runs the candidates over the files, or over their first rows.
func (t *table) try(ctx context.Context, conn *duck.Conn, tried candidates, sample bool) (map[int]map[*parser]verdict, error) {
	var columns []int
	var aggregates []string
	for at, parsers := range tried {
		if len(parsers) > 0 {
			columns = append(columns, at)
		}
		raw := quote.Column(at)
		for _, p := range parsers {
			sure := raw + " IS NOT NULL"
			if p.doubt != "" {
				sure = "NOT " + matches(raw, p.doubt)
			}
			aggregates = append(aggregates, "bool_and("+p.accepts(raw)+")", "bool_or("+sure+")")
		}
	}
	if len(columns) == 0 {
		return nil, nil
	}
	rows := t.rawSQL(columns)
	if sample {
		rows += " LIMIT " + strconv.Itoa(sampleRows)
	}
	result, err := conn.Strings(ctx, "SELECT "+strings.Join(aggregates, ", ")+" FROM ("+rows+")")
	if err != nil {
		return nil, err
	}
	verdicts, answers := map[int]map[*parser]verdict{}, result[0]
	for _, at := range columns {
		verdicts[at] = map[*parser]verdict{}
		for _, p := range tried[at] {
			verdicts[at][p] = verdict{misfit: answers[0] == "false", sure: answers[1] == "true"}
			answers = answers[2:]
		}
	}
	return verdicts, nil
}

// rawSQL returns a query of the text of some columns.
func (t *table) rawSQL(columns []int) string {
	selects := make([]string, len(t.parts))
	for n, p := range t.parts {
		values := make([]string, len(columns))
		for i, at := range columns {
			raw := cast("NULL", types.Of(types.Varchar))
			if position, ok := p.at[at]; ok {
				raw = field(position)
			}
			values[i] = raw + " AS " + quote.Column(at)
		}
		selects[n] = p.selectSQL(values)
	}
	return unionAll(selects)
}
