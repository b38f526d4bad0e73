package functions

import "github.com/stillframe-dev/stillframe/internal/expr"

func init() {
	register("Operators", Family{"+": arithmetic("+"), "-": arithmetic("-"), "*": arithmetic("*"), "/": arithmetic("/"), "%": arithmetic("%"),
		"negative": {Min: 1, Max: 1, Bind: func(c *expr.Call) expr.Value { return expr.Make(c.Args[0].Type, "-$1", c.Args[0]) }},
	})
}

func arithmetic(symbol string) expr.Function {
	return expr.Function{Min: 2, Max: 2, Bind: func(c *expr.Call) expr.Value {
		args := c.Common(c.Args...)
		t := args[0].Type
		if symbol == "/" {
			t = expr.Double
		}
		return expr.Make(t, "$1 "+symbol+" $2", args...).Named(infixName(c, symbol)).Nullable(!c.AllNotNull())
	}}
}
