package delta

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/quote"
	"github.com/stillframe-dev/stillframe/internal/types"
)

// Delete removes rows, and rewrites only the files that held some. mark gets a
// SELECT of these columns, named by position: the table's, and then one more. It
// returns a query that adds a BOOLEAN, never NULL, which is true for rows to delete.
func (t *Table) Delete(ctx context.Context, conn *duck.Conn, mark func(columns []types.Column, rows string) (string, error)) (Written, error) {
	return t.alter(ctx, conn, func(base *Snapshot, def *definition, d *draft) (*proposal, error) {
		if err := base.checkRemovable(); err != nil {
			return nil, err
		}
		contents, err := base.Contents()
		if err != nil {
			return nil, err
		}
		number, doomed := quote.Column(len(base.Columns)), quote.Column(len(base.Columns)+1)
		marked := func(adds []*Add) (string, error) {
			numbered := base.withFileNumbers(adds, "_file_"+d.id)
			rows, err := numbered.Scan(ctx, numbered.Columns, nil)
			if err != nil {
				return "", err
			}
			query, err := mark(numbered.Columns, rows)
			names := quote.Column(0)
			for i := range numbered.Columns {
				names += ", " + quote.Column(i+1)
			}
			return "(" + query + ") AS marked(" + names + ")", err
		}
		all, err := marked(contents.Files)
		if err != nil {
			return nil, err
		}
		hits, err := conn.Strings(ctx, fmt.Sprintf("SELECT %s, count(*) FROM %s WHERE %s GROUP BY 1 ORDER BY 1", number, all, doomed))
		if err != nil || len(hits) == 0 {
			return nil, err
		}

		p := &proposal{info: commitInfo{Operation: "DELETE"}}
		var touched, partly []*Add
		for _, hit := range hits {
			var at, count int64
			if _, err := fmt.Sscan(hit[0]+" "+hit[1], &at, &count); err != nil {
				return nil, err
			}
			add := contents.Files[at]
			if touched, p.rows = append(touched, add), p.rows+count; count != add.liveRows() {
				partly = append(partly, add)
			}
		}
		if partly != nil {
			// Readers of the feed would take the rewritten rows for deleted and inserted.
			if base.Metadata.enabled("delta.enableChangeDataFeed") {
				return nil, t.cannotHonour("a change data feed (delta.enableChangeDataFeed)")
			}
			layout, err := def.fileLayout(defaultCompression)
			if err != nil {
				return nil, err
			}
			some, err := marked(partly)
			if err != nil {
				return nil, err
			}
			if err := d.store(ctx, conn, layout, "SELECT * FROM "+some+" WHERE NOT "+doomed, base.Columns, conformer{}); err != nil {
				return nil, err
			}
		}
		// Rows that others append meanwhile count as having come after the delete.
		p.actions, p.stillHolds = removals(touched), func(latest *Snapshot) error {
			now, err := latest.Contents()
			if err == nil && !now.holdsAll(touched) {
				err = errOvertaken
			}
			return err
		}
		return p, nil
	})
}

// withFileNumbers returns a snapshot of some files, with one more partition
// column that holds each file's position among them.
func (s *Snapshot) withFileNumbers(adds []*Add, name string) *Snapshot {
	copies := make([]*Add, len(adds))
	for i, add := range adds {
		copied := *add
		copied.PartitionValues = copyOf(add.PartitionValues)
		copied.PartitionValues[name] = new(strconv.Itoa(i))
		copies[i] = &copied
	}
	numbered := s.Only(copies)
	numbered.Fields = append(slices.Clip(s.Fields), Field{Name: name, Type: DataType{Name: "long"}, Nullable: true})
	numbered.Columns = append(slices.Clip(s.Columns), types.Column{Name: name, Type: types.Of(types.BigInt)})
	numbered.PartitionBy = append(slices.Clip(s.PartitionBy), name)
	return numbered
}

// liveRows is how many rows of the table a file holds, or -1 if the log does not say.
func (a *Add) liveRows() int64 {
	var stats struct {
		NumRecords *int64 `json:"numRecords"`
	}
	if json.Unmarshal([]byte(a.Stats), &stats) != nil || stats.NumRecords == nil {
		return -1
	}
	if a.DeletionVector != nil {
		return *stats.NumRecords - a.DeletionVector.Cardinality
	}
	return *stats.NumRecords
}
