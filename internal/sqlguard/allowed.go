package sqlguard

import "strings"

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

var (
	queryNodes = set(`SELECT_NODE SET_OPERATION_NODE RECURSIVE_CTE_NODE`)

	// plainNodes need no care beyond a walk of their children.
	plainNodes = set(`JOIN SUBQUERY EXPRESSION_LIST EMPTY PIVOT
		ORDER_MODIFIER LIMIT_MODIFIER LIMIT_PERCENT_MODIFIER DISTINCT_MODIFIER
		ORDER_DEFAULT ASCENDING DESCENDING`)

	expressionClasses = set(`BETWEEN CASE CAST COLLATE COLUMN_REF COMPARISON CONJUNCTION CONSTANT FUNCTION
		LAMBDA OPERATOR PARAMETER POSITIONAL_REFERENCE STAR SUBQUERY TYPE WINDOW`)

	// pureTableFunctions compute their rows from their arguments alone.
	pureTableFunctions = set(`range generate_series unnest repeat repeat_row json_each json_tree pg_timezone_names`)

	// fileReaders become reads, and so follow the same path rules.
	fileReaders = map[string]string{
		"read_parquet": "parquet", "parquet_scan": "parquet",
		"read_csv": "csv", "read_csv_auto": "csv",
		"read_json": "json", "read_json_auto": "json", "read_ndjson": "json", "read_ndjson_auto": "json",
	}

	// refusedFunctions see or change something outside the query, or trust raw
	// internal state. Every other function is listed in testdata/functions.txt,
	// and a test fails when DuckDB gains one that nobody has looked at.
	refusedFunctions = set(`current_query current_query_id current_connection_id current_transaction_id txid_current
		current_setting getvariable in_search_path get_block_size format_type pg_get_viewdef pg_get_constraintdef
		json_serialize_plan json_serialize_sql json_deserialize_sql duckdb_format_sql parse_duckdb_log_message
		write_log sleep_ms pg_sleep setseed nextval currval setval
		stats vector_type index_key finalize combine combine_aggr to_aggregate_state`)
)

func refused(function string) bool {
	return refusedFunctions[function] || strings.HasPrefix(function, "__internal")
}
