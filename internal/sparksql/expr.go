package sparksql

import (
	"context"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/expr"
	"github.com/stillframe-dev/stillframe/internal/fault"
)

// ParseExpr returns the tree of an expression in Spark's SQL.
func ParseExpr(_ context.Context, _ *duck.Conn, text string) (*expr.Expr, error) {
	return nil, fault.InvalidPlan.Errorf("The expression %s is not supported.", fault.Name(text))
}
