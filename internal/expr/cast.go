package expr

import "github.com/stillframe-dev/stillframe/internal/types"

// Cast casts a value as Spark does in ANSI mode, and keeps its name.
func Cast(value Value, to types.Type) (Value, error) {
	if value.Type.Equal(to) {
		return value, nil
	}
	cast := Make(to, "$1", value)
	cast.Name, cast.Text, cast.NotNull = value.Name, value.Text, value.NotNull
	return cast, nil
}

// TryCast is Cast, but NULL where a value does not fit.
func TryCast(value Value, to types.Type) (Value, error) {
	cast := MakeTry(to, "$1", value)
	cast.Name, cast.Text = value.Name, value.Text
	return cast, nil
}

// Pretty returns a value as the text that Spark's show prints. It is never NULL.
func Pretty(value Value) Value {
	return Make(String, "coalesce(CAST($1 AS VARCHAR), 'NULL')", value).Named(value.Name).Nullable(false)
}
