package spark

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/stillframe-dev/stillframe/internal/expr"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/types"
)

// Describe returns the columns of a table, a view or a query in brackets, and reads no row.
func (s *Session) Describe(ctx context.Context, table string) ([]types.Column, error) {
	schema, err := s.Exec(ctx, "SELECT * FROM "+table+" LIMIT 0")
	if err != nil {
		return nil, err
	} else if schema == nil {
		return nil, errors.New("spark: a query gave no schema")
	}
	return columnsOf(schema.Fields())
}

var plainTypes = map[arrow.Type]types.Type{
	arrow.NULL: expr.Void, arrow.BOOL: expr.Boolean, arrow.INT8: expr.Byte, arrow.INT16: expr.Short, arrow.INT32: expr.Integer, arrow.INT64: expr.Long,
	arrow.FLOAT32: expr.Float, arrow.FLOAT64: expr.Double, arrow.STRING: expr.String, arrow.LARGE_STRING: expr.String,
	arrow.BINARY: expr.Binary, arrow.LARGE_BINARY: expr.Binary, arrow.DATE32: expr.Date, arrow.DURATION: expr.DayTime, arrow.INTERVAL_MONTHS: expr.YearMonth,
}

func columnsOf(fields []arrow.Field) (_ []types.Column, err error) {
	columns := make([]types.Column, len(fields))
	for i, field := range fields {
		t, known := plainTypes[field.Type.ID()]
		var inner []types.Column
		switch arrowType := field.Type.(type) {
		case *arrow.Decimal128Type:
			t, known = types.DecimalOf(int(arrowType.Precision), int(arrowType.Scale)), true
		case *arrow.TimestampType:
			if t, known = expr.Timestamp, true; arrowType.TimeZone == "" {
				t = expr.TimestampNTZ
			}
		case *arrow.MapType:
			if inner, err = columnsOf([]arrow.Field{arrowType.KeyField(), arrowType.ItemField()}); err == nil {
				t, known = types.MapOf(inner[0].Type, inner[1].Type), true
			}
		case *arrow.ListType:
			if inner, err = columnsOf(arrowType.Fields()); err == nil {
				t, known = types.ListOf(inner[0].Type), true
			}
		case *arrow.StructType:
			inner, err = columnsOf(arrowType.Fields())
			t, known = types.StructOf(inner...), err == nil && len(inner) > 0
		}
		if !known {
			return nil, fault.UnsupportedSchema.Errorf("Column %s has a type that cannot be read from a cluster. Cast it there, with spark.sql.", fault.Name(field.Name))
		}
		columns[i] = types.Column{Name: field.Name, Type: t}
	}
	return columns, nil
}
