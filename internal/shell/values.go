package shell

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

func isNull(column arrow.Array, i int) bool {
	return column.DataType().ID() == arrow.NULL || column.IsNull(i)
}

func isNumeric(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID())
}

// text spells a value that is not NULL, with no loss of digits.
func text(column arrow.Array, i int) string {
	switch column := column.(type) {
	case *array.Decimal128:
		return column.Value(i).ToString(column.DataType().(*arrow.Decimal128Type).Scale)
	case *array.Float32:
		return floatText(float64(column.Value(i)), 32)
	case *array.Float64:
		return floatText(column.Value(i), 64)
	case *array.Date32:
		if days := column.Value(i); days == math.MaxInt32 || days == -math.MaxInt32 {
			return infinity(days < 0)
		}
	case *array.Timestamp:
		return timestampText(column.Value(i), column.DataType().(*arrow.TimestampType))
	case *array.MonthDayNanoInterval:
		v := column.Value(i)
		return fmt.Sprintf("%d months %d days %d microseconds", v.Months, v.Days, v.Nanoseconds/int64(time.Microsecond))
	case array.ListLike, *array.Struct, array.Union:
		return jsonValue(column, i)
	}
	return column.ValueStr(i)
}

// floatText uses an exponent only for the very large and the very small.
func floatText(value float64, bits int) string {
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.FormatFloat(value, 'g', -1, bits)
	}
	return strconv.FormatFloat(value, 'f', -1, bits)
}

func infinity(negative bool) string {
	if negative {
		return "-infinity"
	}
	return "infinity"
}

func timestampText(value arrow.Timestamp, t *arrow.TimestampType) string {
	const layout = "2006-01-02 15:04:05.999999999"
	if value == math.MaxInt64 || value == -math.MaxInt64 {
		return infinity(value < 0)
	}
	instant := value.ToTime(t.Unit)
	if t.TimeZone == "" {
		return instant.Format(layout)
	}
	// In a zone that this machine does not know, the same instant is shown in UTC.
	if zone, err := t.GetZone(); err == nil {
		instant = instant.In(zone)
	}
	return instant.Format(layout + "-07:00")
}

// jsonValue spells any value as JSON. What JSON has no type for is its text.
func jsonValue(column arrow.Array, i int) string {
	if isNull(column, i) {
		return "null"
	}
	switch column := column.(type) {
	case array.ListLike: // a map is a list of keys and values
		start, end := column.ValueOffsets(i)
		return "[" + joined(int(end-start), func(n int) string { return jsonValue(column.ListValues(), int(start)+n) }) + "]"
	case *array.Struct:
		fields := column.DataType().(*arrow.StructType)
		return "{" + joined(column.NumField(), func(n int) string {
			return jsonString(fields.Field(n).Name) + ":" + jsonValue(column.Field(n), i)
		}) + "}"
	case *array.SparseUnion:
		return jsonValue(column.Field(column.ChildID(i)), i)
	case *array.DenseUnion:
		return jsonValue(column.Field(column.ChildID(i)), int(column.ValueOffset(i)))
	}
	value := text(column, i)
	if t := column.DataType(); t.ID() == arrow.BOOL || isNumeric(t) && value != "NaN" && !strings.HasSuffix(value, "Inf") {
		return value
	}
	return jsonString(value)
}

func jsonString(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // every string can be encoded
	return strings.TrimSuffix(quoted.String(), "\n")
}
