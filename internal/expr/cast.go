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
