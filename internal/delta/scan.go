package delta

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/quote"
	"github.com/stillframe-dev/stillframe/internal/types"
)

// Scan returns a SELECT of the snapshot's rows with exactly these columns, which
// may be those of an older version. They are matched by name and named by position.
// One that is gone, or cannot hold its values any more, fails a query that uses it.
func (s *Snapshot) Scan(columns []types.Column) (string, error) {
	contents, err := s.Contents()
	if err != nil {
		return "", err
	}
	if len(contents.Files) == 0 {
		return s.selectList(columns, func(int) string { return "NULL" }) + " WHERE false", nil
	}
	return s.scanFiles(columns, contents.Files)
}

func (s *Snapshot) scanFiles(columns []types.Column, adds []*Add) (string, error) {
	paths := make([]string, len(adds))
	for i, add := range adds {
		path, err := s.table.localPath(decodePath(add.Path))
		if err != nil {
			return "", err
		}
		if add.DeletionVector != nil {
			return "", fault.InvalidPlan.Errorf("Deletion vectors cannot be read.")
		}
		paths[i] = quote.File(path)
	}
	var schema []string
	for at, field := range s.Fields {
		schema = append(schema, fmt.Sprintf("%s: {name: 'f%d', type: %s, default_value: NULL}", quote.String(field.PhysicalName(s.Mapped())), at, quote.String(s.Columns[at].Type.String())))
	}
	return s.selectList(columns, func(at int) string {
		if !slices.Contains(s.PartitionBy, s.Fields[at].Name) {
			return fmt.Sprint("f", at)
		}
		values := make([]string, len(adds))
		for i, add := range adds {
			values[i] = "NULL"
			if v := add.PartitionValues[s.Fields[at].PhysicalName(s.Mapped())]; v != nil && *v != "" {
				values[i] = quote.String(*v)
			}
		}
		return "[" + strings.Join(values, ", ") + "][CAST(file_index AS BIGINT) + 1]"
	}) + " FROM read_parquet([" + strings.Join(paths, ", ") + "], hive_partitioning = false, schema = MAP {" + strings.Join(schema, ", ") + "})", nil
}

func (s *Snapshot) selectList(columns []types.Column, value func(at int) string) string {
	values := make([]string, len(columns))
	for i, c := range columns {
		v := duck.SchemaChanged("The column " + fault.Name(c.Name) + " is no longer in " + s.table.name() + ".")
		if at := fieldIndex(s.Fields, c.Name); at >= 0 {
			v = value(at)
		}
		values[i] = "CAST(" + v + " AS " + c.Type.String() + ") AS " + quote.Column(i)
	}
	return "SELECT " + strings.Join(values, ", ")
}
