package cacheengine

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/delta"
	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/policy"
	"github.com/stillframe-dev/stillframe/internal/quote"
	"github.com/stillframe-dev/stillframe/internal/sqlguard"
	"github.com/stillframe-dev/stillframe/internal/types"
	"github.com/stillframe-dev/stillframe/lineage"
)

// policyExpression returns the SQL of a row filter or a mask, in which $user is
// the reader's name. It is NULL where it would fail, since an error could quote a value.
func policyExpression(ctx context.Context, conn *duck.Conn, text, user string) (string, error) {
	query, err := sqlguard.Resolve(ctx, conn, "SELECT TRY("+text+"\n) AS v", sqlguard.Params{"user": {SQL: quote.String(user), Optional: true}})
	if err != nil {
		return "", err
	}
	sql, whole := strings.CutSuffix(strings.TrimPrefix(query.Text, "SELECT "), " AS v")
	if !whole || query.Levels > 1 || strings.ContainsRune(sql, 0) {
		return "", errors.New("it must be one expression over the table's own columns, with no subquery")
	}
	return sql, nil
}

func (e *Engine) checkPolicyExpression(text string) error {
	conn, err := e.db.Conn(duck.Settings{})
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = policyExpression(e.life, conn, text, "")
	return err
}

// restriction returns what the user does not see of a table. One at a path has none.
func (o *openTables) restriction(table lineage.Table) policy.Restriction {
	if table.Name == nil {
		return policy.Restriction{}
	}
	return o.access.Restriction(table.Name)
}

// scan returns the query of a table's rows as the user may see them. Every read
// of a table's rows goes through here.
func (o *openTables) scan(ctx context.Context, conn *duck.Conn, table lineage.Table, snapshot *delta.Snapshot, columns []types.Column) (string, error) {
	restriction := o.restriction(table)
	if !restriction.Any() {
		return snapshot.Scan(ctx, columns, nil)
	}
	// Whatever keeps the policy from being applied refuses the read.
	misfit := func(cause error) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		o.session.engine.config.Log.Error("the policy does not fit a table", "table", table.String(), "error", cause)
		return fault.PermissionDenied.Errorf("The row filters and masks of %s do not fit this version of it, so it cannot be read. The server's log says why.", fault.Name(table.String()))
	}
	// A rule names columns as they are now. In a version before a rename, a name may have meant another.
	latest, err := o.open(ctx, conn, lineage.Table{Name: table.Name})
	if err != nil {
		return "", err
	}
	if now, then := types.Names(latest.Columns), types.Names(snapshot.Columns); len(then) > len(now) || !slices.Equal(now[:len(then)], then) {
		return "", misfit(errors.New("the version has other columns than the latest"))
	}
	raw, err := snapshot.Scan(ctx, snapshot.Columns, nil)
	if err != nil {
		return "", err
	}
	sql, err := o.restricted(ctx, conn, restriction, raw, snapshot.Columns)
	if err == nil {
		_, err = conn.Describe(ctx, sql)
	}
	if err != nil {
		return "", misfit(err)
	}
	return snapshot.ScanOver(columns, sql), nil
}

// restricted wraps raw, which has all of the table's columns.
//
// Two things keep the user's expressions off what is hidden, in whatever order
// DuckDB evaluates. No filter can move below a LIMIT. And each column is itself
// NULL in a hidden row, so that even one that did would have nothing to reveal.
func (o *openTables) restricted(ctx context.Context, conn *duck.Conn, restriction policy.Restriction, raw string, columns []types.Column) (string, error) {
	conditions := []string{"true"}
	for _, text := range restriction.Keep {
		sql, err := policyExpression(ctx, conn, text, o.access.User)
		if err != nil {
			return "", err
		}
		// Unlike AND, coalesce refuses text when it is bound. A cast of it would fail on a value, and quote it.
		conditions = append(conditions, "coalesce("+sql+", false)")
	}
	keep := strings.Join(conditions, " AND ")

	names, items := make([]string, len(columns)), make([]string, len(columns))
	for i, column := range columns {
		names[i] = quote.Ident(column.Name)
		value := names[i]
		if text, masked := restriction.Masks[strings.ToLower(column.Name)]; masked {
			sql, err := policyExpression(ctx, conn, text, o.access.User)
			if err != nil {
				return "", err
			}
			value = "TRY_CAST(" + sql + " AS " + column.Type.String() + ")"
		}
		if len(restriction.Keep) == 0 {
			items[i] = value + " AS " + quote.Column(i)
		} else {
			items[i] = "CASE WHEN " + keep + " THEN " + value + " END AS " + quote.Column(i)
		}
	}
	for masked := range restriction.Masks {
		if !slices.ContainsFunc(columns, func(c types.Column) bool { return strings.ToLower(c.Name) == masked }) {
			return "", errors.New("there is no column " + masked + " to mask")
		}
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM (" + raw + ") AS t(" + strings.Join(names, ", ") + ") WHERE " + keep + " LIMIT 4611686018427387903", nil
}
