package sqlgen

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/quote"
	"github.com/stillframe-dev/stillframe/internal/sqltext"
	"github.com/stillframe-dev/stillframe/internal/types"
	"github.com/stillframe-dev/stillframe/lineage"
)

// Relation is the rows of a frame, ready to be sent or stored.
type Relation struct {
	with    string
	table   string
	columns []types.Column
}

// Compile builds the query of a reading. leaves holds a SELECT for each node
// that is a snapshot or a source, with columns named by position.
//
// Each frame is one CTE however often it is used, so the text grows with the
// number of frames and not with the number of paths through them.
func Compile(reading lineage.Reading, leaves map[*lineage.Node]string) (Relation, error) {
	names := make(map[*lineage.Node]string, len(reading))
	uses := map[string]int{}
	type definition struct {
		node *lineage.Node
		body string
	}
	var definitions []definition
	for i, node := range reading {
		body, isLeaf := leaves[node]
		if !isLeaf {
			switch step := node.Frame.Step.(type) {
			case *lineage.Same:
				names[node] = names[node.Inputs[0]]
				continue
			case *lineage.Query:
				body = sqltext.FillInputs(step.Text, func(index int) string {
					input := node.Inputs[index]
					uses[names[input]]++
					return named(input.Frame.Columns, quote.Column, " FROM "+names[input])
				})
			default:
				return Relation{}, fmt.Errorf("sqlgen: no query for a %T", step)
			}
		}
		names[node] = "f" + strconv.Itoa(i)
		definitions = append(definitions, definition{node, body})
	}

	ctes := make([]string, len(definitions))
	for i, d := range definitions {
		// Scanning a file twice, each time with its own filters and columns,
		// beats holding all of it. Other frames that are used twice are computed once.
		hint := ""
		if _, isLeaf := leaves[d.node]; isLeaf || uses[names[d.node]] <= 1 {
			hint = "NOT MATERIALIZED "
		}
		ctes[i] = names[d.node] + "(" + list(d.node.Frame.Columns, quote.Column(0), position) + ") AS " + hint + "(" + d.body + ")"
	}
	root := reading.Root()
	return Relation{with: "WITH " + strings.Join(ctes, ",\n") + "\n", table: names[root], columns: root.Frame.Columns}, nil
}

// Subquery is the relation of a query that has these columns, under any names.
func Subquery(query string, columns []types.Column) Relation {
	return Relation{table: "(" + query + ") AS t(" + list(columns, quote.Column(0), position) + ")", columns: columns}
}

// Empty is a relation with these columns and no rows.
func Empty(columns []types.Column) Relation {
	return Subquery("SELECT "+list(columns, filler, func(_ int, c types.Column) string { return cast("NULL", c.Type) })+" LIMIT 0", columns)
}

// Shape fills a query's gaps with tables that have only the inputs' schemas, so
// that DuckDB can work out the query's columns at a cost that no lineage adds to.
func Shape(text string, inputs []*lineage.Frame) string {
	return sqltext.FillInputs(text, func(index int) string {
		columns := inputs[index].Columns
		return named(columns, func(i int) string { return cast("NULL", columns[i].Type) }, "")
	})
}

// named is a subquery that gives values the names of the columns.
func named(columns []types.Column, value func(int) string, from string) string {
	return "(SELECT " + list(columns, `true AS "_"`, func(i int, c types.Column) string {
		return value(i) + " AS " + quote.Ident(c.Name)
	}) + from + ")"
}

// SQL has no table without columns, so a frame that has none carries this one.
const filler = "true AS c0"

// list joins an item for each column, or returns ifNone.
func list(columns []types.Column, ifNone string, item func(int, types.Column) string) string {
	if len(columns) == 0 {
		return ifNone
	}
	items := make([]string, len(columns))
	for i, column := range columns {
		items[i] = item(i, column)
	}
	return strings.Join(items, ", ")
}

func position(i int, _ types.Column) string { return quote.Column(i) }

func cast(value string, to types.Type) string { return "CAST(" + value + " AS " + to.String() + ")" }
