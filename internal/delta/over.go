package delta

import (
	"github.com/stillframe-dev/stillframe/internal/quote"
	"github.com/stillframe-dev/stillframe/internal/types"
)

// ScanOver is Scan with a query in place of the files. The query has the
// version's own columns, named by position.
func (s *Snapshot) ScanOver(columns []types.Column, query string) string {
	return s.selectList(columns, nil, func(field Field, _ types.Type) string {
		return quote.Column(fieldIndex(s.Fields, field.Name))
	}) + " FROM (" + query + ")"
}
