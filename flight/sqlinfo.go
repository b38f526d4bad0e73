package flight

import (
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
)

// serverInfo is what GetSqlInfo answers. A value is a string, a bool, an int64,
// an int32 (an enumeration or a bit mask) or a list of strings.
var serverInfo = map[flightsql.SqlInfo]any{
	flightsql.SqlInfoFlightSqlServerName:          "Stillframe",
	flightsql.SqlInfoFlightSqlServerReadOnly:      false,
	flightsql.SqlInfoFlightSqlServerSql:           true,
	flightsql.SqlInfoFlightSqlServerSubstrait:     false,
	flightsql.SqlInfoFlightSqlServerTransaction:   int32(flightsql.SqlTransactionNone),
	flightsql.SqlInfoFlightSqlServerBulkIngestion: true,
}

// sqlInfo returns the rows for the ids that it knows, or for all if none is given.
func sqlInfo(ids []uint32) (rows []object) {
	for _, id := range slices.Sorted(maps.Keys(serverInfo)) {
		if len(ids) > 0 && !slices.Contains(ids, uint32(id)) {
			continue
		}
		value, member := serverInfo[id], 0 // of the standard schema's union
		switch value.(type) {
		case bool:
			member = 1
		case int64:
			member = 2
		case int32:
			member = 3
		case []string:
			member = 4
		}
		rows = append(rows, object{"info_name": uint32(id), "value": []any{member, value}})
	}
	return rows
}

// typeInfo returns the rows of GetXdbcTypeInfo, for one JDBC type or for all.
func typeInfo(*int32) []object { return nil }
