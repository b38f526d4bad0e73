package stillframe

import (
	"encoding/hex"
	"fmt"
	"time"
)

// Expr is an expression over a frame's columns.
type Expr map[string]any

// Col is the column that has a name.
func Col(name string) Expr { return Expr{"op": "column", "name": name} }

// Col is this frame's column, even in a join whose other side has one of that name.
func (f *Frame) Col(name string) Expr { return Expr{"op": "column", "name": name, "frame": f.ID} }

// Parse is an expression in Spark's SQL, such as "amount * 1.2 AS gross".
func Parse(text string) Expr { return Expr{"op": "sql", "text": text} }

// Constant is a Go type that has a literal.
type Constant interface {
	bool | int | int32 | int64 | float64 | string | []byte | time.Time
}

// Lit is a constant.
func Lit[T Constant](value T) Expr {
	typed := func(spelling, text string) Expr { return Expr{"op": "literal", "type": spelling, "value": text} }
	switch value := any(value).(type) {
	case int64:
		return typed("bigint", fmt.Sprint(value))
	case float64:
		return typed("double", fmt.Sprint(value))
	case []byte:
		return typed("binary", hex.EncodeToString(value))
	case time.Time:
		return typed("timestamp", instant(value))
	}
	return Expr{"op": "literal", "value": value}
}

func instant(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05.999999+00:00") }

// Call calls one of the functions that docs/functions.md lists.
func Call(function string, args ...Expr) Expr {
	return Expr{"op": "call", "name": function, "args": args}
}

// Count counts the rows of a group.
func Count() Expr { return Call("count", Lit(1)) }

// Sum adds up the values of a group.
func Sum(e Expr) Expr { return Call("sum", e) }

// Avg is the mean of the values of a group.
func Avg(e Expr) Expr { return Call("avg", e) }

// Min is the least value of a group.
func Min(e Expr) Expr { return Call("min", e) }

// Max is the greatest value of a group.
func Max(e Expr) Expr { return Call("max", e) }

// As names the column.
func (e Expr) As(name string) Expr {
	return Expr{"op": "alias", "args": []Expr{e}, "names": []string{name}}
}

// Cast converts to a type in Spark's spelling, such as "decimal(10,2)".
func (e Expr) Cast(to string) Expr { return Expr{"op": "cast", "args": []Expr{e}, "type": to} }

// Desc sorts in descending order.
func (e Expr) Desc() Expr { return Expr{"op": "sort", "args": []Expr{e}, "descending": true} }

// Eq is e = other.
func (e Expr) Eq(other Expr) Expr { return Call("==", e, other) }

// Lt is e < other.
func (e Expr) Lt(other Expr) Expr { return Call("<", e, other) }

// Le is e <= other.
func (e Expr) Le(other Expr) Expr { return Call("<=", e, other) }

// Gt is e > other.
func (e Expr) Gt(other Expr) Expr { return Call(">", e, other) }

// Ge is e >= other.
func (e Expr) Ge(other Expr) Expr { return Call(">=", e, other) }

// And is e AND other.
func (e Expr) And(other Expr) Expr { return Call("and", e, other) }

// Or is e OR other.
func (e Expr) Or(other Expr) Expr { return Call("or", e, other) }

// Not is NOT e.
func (e Expr) Not() Expr { return Call("not", e) }

// IsNull is e IS NULL.
func (e Expr) IsNull() Expr { return Call("isnull", e) }

// Plus is e + other.
func (e Expr) Plus(other Expr) Expr { return Call("+", e, other) }

// Minus is e - other.
func (e Expr) Minus(other Expr) Expr { return Call("-", e, other) }

// Times is e * other.
func (e Expr) Times(other Expr) Expr { return Call("*", e, other) }

// Div is e / other.
func (e Expr) Div(other Expr) Expr { return Call("/", e, other) }
