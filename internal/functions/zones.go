package functions

import (
	"github.com/stillframe-dev/stillframe/internal/expr"
	"github.com/stillframe-dev/stillframe/internal/types"
)

// sessionZone is the name of the session's time zone. DuckDB folds it into a constant.
var sessionZone = expr.Value{SQL: "current_setting('TimeZone')", Type: expr.String, NotNull: true}

func init() {
	register(datesTopic, Family{
		"current_timezone": {Bind: func(*expr.Call) expr.Value { return sessionZone }},
		"from_utc_timestamp": {Min: 2, Max: 2, Bind: func(c *expr.Call) expr.Value {
			return expr.Make(expr.Timestamp, "make_timestamptz(epoch_us(timezone($2, $1)))", c.Arg(0, expr.Timestamp), zoneArg(c, 1)).Nullable(!c.AllNotNull())
		}},
		"to_utc_timestamp": {Min: 2, Max: 2, Bind: func(c *expr.Call) expr.Value {
			local := expr.Make(expr.TimestampNTZ, "make_timestamp(epoch_us($1))", c.Arg(0, expr.Timestamp))
			return instantIn(zoneArg(c, 1), local).Nullable(!c.AllNotNull())
		}},
	})
}

// zoneArg returns argument i as DuckDB names time zones, where an offset needs GMT before it.
func zoneArg(c *expr.Call, i int) expr.Value {
	return expr.Make(expr.String, `regexp_replace($1, '^(?:Z$|(?:UTC?)?([+-]))', 'GMT\1')`, c.Arg(i, expr.String))
}

// wallClock returns what the session's clocks show at a timestamp of either kind.
func wallClock(timestamp expr.Value) expr.Value {
	if timestamp.Type.Is(types.Timestamp) {
		return timestamp
	}
	return expr.Make(expr.TimestampNTZ, "CASE WHEN $2 = 'UTC' THEN make_timestamp(epoch_us($1)) ELSE CAST($1 AS TIMESTAMP) END", timestamp, sessionZone)
}

// instantIn returns when a zone's clocks show a time. If they show it twice, Spark takes
// the first and DuckDB the second, so the offset of the day before is tried as well.
func instantIn(zone, local expr.Value) expr.Value {
	const early = "timezone($1, $2 - INTERVAL 1 DAY) + INTERVAL 24 HOURS"
	return expr.Make(expr.Timestamp, "CASE WHEN $1 = 'UTC' THEN make_timestamptz(epoch_us($2)) "+
		"WHEN timezone($1, "+early+") = $2 THEN "+early+" ELSE timezone($1, $2) END", zone, local)
}

// onWallClock changes a timestamp by a template of its wall clock time, which is $1, and of an
// amount, which is $2. The result keeps the timestamp's offset if that is still valid.
func onWallClock(timestamp expr.Value, template string, amount expr.Value) expr.Value {
	if timestamp.Type.Is(types.Timestamp) {
		return expr.Make(expr.TimestampNTZ, template, timestamp, amount)
	}
	// The steps are composed as templates, so that the timestamp is written only once.
	hole := func(sql string, t types.Type) expr.Value { return expr.Value{SQL: sql, Type: t} }
	before := wallClock(hole("$1", expr.Timestamp))
	after := expr.Make(expr.TimestampNTZ, template, before, hole("$2", amount.Type))
	const moved = "make_timestamptz(epoch_us($1) + epoch_us(shown) - epoch_us(CAST($1 AS TIMESTAMP)))"
	return expr.Make(expr.Timestamp, "invoke(lambda shown: CASE WHEN $3 <> 'UTC' AND CAST("+moved+" AS TIMESTAMP) = shown THEN "+moved+
		" ELSE "+instantIn(sessionZone, hole("shown", expr.TimestampNTZ)).SQL+" END, "+after.SQL+")", timestamp, amount, sessionZone)
}
