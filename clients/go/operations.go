package stillframe

// The operations here build plans, and mean what they mean in Spark.

// Table reads a view or a table by its name.
func Table(name string) Plan { return Plan{"op": "table", "name": name} }

// Range has one column, id, from start up to but not including end.
func Range(start, end int64) Plan { return Plan{"op": "range", "start": start, "end": end} }

func (p Plan) then(op string, fields Plan) Plan {
	fields["op"], fields["input"] = op, p
	return fields
}

// Select computes new columns in place of the old.
func (p Plan) Select(columns ...Expr) Plan { return p.then("project", Plan{"columns": columns}) }

// WithColumn adds a column, or replaces the one that has the name.
func (p Plan) WithColumn(name string, column Expr) Plan {
	return p.then("withColumns", Plan{"names": []string{name}, "columns": []Expr{column}})
}

// Rename gives a column another name.
func (p Plan) Rename(name, to string) Plan {
	return p.then("rename", Plan{"names": []string{name}, "to": []string{to}})
}

// Drop leaves columns out.
func (p Plan) Drop(names ...string) Plan { return p.then("drop", Plan{"names": names}) }

// As lets later operations name a column as "alias.column".
func (p Plan) As(alias string) Plan { return p.then("alias", Plan{"name": alias}) }

// Filter keeps the rows for which the condition is true.
func (p Plan) Filter(condition Expr) Plan { return p.then("filter", Plan{"condition": condition}) }

// OrderBy sorts, in ascending order unless a key is Desc.
func (p Plan) OrderBy(keys ...Expr) Plan { return p.then("sort", Plan{"by": keys}) }

// Limit keeps the first rows.
func (p Plan) Limit(count int64) Plan { return p.then("limit", Plan{"count": count}) }

// Distinct keeps one row for each value of the named columns, or of all columns.
func (p Plan) Distinct(names ...string) Plan { return p.then("distinct", Plan{"names": names}) }

// Union adds the rows of another plan, matching columns by position.
func (p Plan) Union(other Plan) Plan { return Plan{"op": "union", "left": p, "right": other} }

// JoinType says which rows a join keeps.
type JoinType string

// The types of join.
const (
	Inner JoinType = "inner"
	Left  JoinType = "left"
	Right JoinType = "right"
	Full  JoinType = "full"
	Semi  JoinType = "semi"
	Anti  JoinType = "anti"
)

// Join matches rows on columns that both sides have, and shows each of those once.
func (p Plan) Join(how JoinType, right Plan, on ...string) Plan {
	return Plan{"op": "join", "how": how, "left": p, "right": right, "on": on}
}

// JoinOn matches rows on a condition.
func (p Plan) JoinOn(how JoinType, right Plan, condition Expr) Plan {
	return Plan{"op": "join", "how": how, "left": p, "right": right, "condition": condition}
}

// Grouped is a plan whose rows are in groups.
type Grouped struct {
	input Plan
	keys  []Expr
}

// GroupBy groups the rows. With no keys, they are all one group.
func (p Plan) GroupBy(keys ...Expr) Grouped { return Grouped{p, keys} }

// Agg gives a row for each group: its keys, and then the aggregates.
func (g Grouped) Agg(aggregates ...Expr) Plan {
	return g.input.then("aggregate", Plan{"groupBy": g.keys, "columns": aggregates})
}
