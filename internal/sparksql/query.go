package sparksql

import (
	"context"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/sqlguard"
)

// Resolve is sqlguard.Resolve for a query in the spark dialect.
func Resolve(ctx context.Context, conn *duck.Conn, sql string, params sqlguard.Params) (*sqlguard.Query, error) {
	return sqlguard.Resolve(ctx, conn, sql, params)
}
