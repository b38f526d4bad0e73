package cacheengine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/source"
	"github.com/stillframe-dev/stillframe/internal/sqlgen"
	"github.com/stillframe-dev/stillframe/internal/sqlguard"
	"github.com/stillframe-dev/stillframe/lineage"
)

// binder turns a plan into frames: it resolves every name, and works out every
// schema from the schemas of the inputs alone. It adds nothing to the session.
type binder struct {
	ctx     context.Context
	session *Session
	conn    *duck.Conn
}

func (s *Session) bind(ctx context.Context, plan *lineage.Plan) (*lineage.Frame, error) {
	conn, err := s.conn(false)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return binder{ctx: ctx, session: s, conn: conn}.bind(plan)
}

func (b binder) bind(plan *lineage.Plan) (*lineage.Frame, error) {
	switch plan.Op {
	case "frame":
		return b.frame(plan)
	case "read":
		return b.read(plan)
	case "sql":
		return b.sql(plan)
	case "table":
		var args struct{ Name string }
		if err := plan.Decode(&args); err != nil {
			return nil, err
		}
		return nil, tableNotFound(args.Name)
	}
	return nil, fault.InvalidPlan.Errorf("%s is not an op. Use read, sql or frame.", fault.Name(plan.Op))
}

func (b binder) frame(plan *lineage.Plan) (*lineage.Frame, error) {
	var args struct{ ID string }
	if err := plan.Decode(&args); err != nil {
		return nil, err
	}
	frame, err := b.session.frame(args.ID)
	if err != nil {
		return nil, err
	}
	return frame, b.session.use(b.ctx, frame, func() error { return nil })
}

func (b binder) read(plan *lineage.Plan) (*lineage.Frame, error) {
	var args struct {
		Format, Path string
		Paths        []string
		Options      map[string]json.RawMessage
	}
	if err := plan.Decode(&args); err != nil {
		return nil, err
	}
	if args.Path != "" {
		args.Paths = append(args.Paths, args.Path)
	}
	return b.scan(source.Spec{Format: args.Format, Paths: args.Paths, Options: optionTexts(args.Options)})
}

// optionTexts takes options as Spark does, as text, so that true and "true" are the same.
func optionTexts(options map[string]json.RawMessage) map[string]string {
	texts := map[string]string{}
	for name, value := range options {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		if string(value) != "null" {
			texts[name] = text
		}
	}
	return texts
}

func (b binder) scan(spec source.Spec) (*lineage.Frame, error) {
	if len(spec.Paths) == 0 {
		return nil, fault.InvalidPlan.Errorf("A read needs a path.")
	}
	columns, err := b.session.engine.sources.Describe(b.ctx, b.conn, spec)
	if err != nil {
		return nil, err
	}
	return lineage.NewFrame("read", new(lineage.Scan(spec)), columns), nil
}

func (b binder) sql(plan *lineage.Plan) (*lineage.Frame, error) {
	var args struct {
		Query  string
		Params sqlguard.Params
	}
	if err := plan.Decode(&args, plan.Names...); err != nil {
		return nil, err
	}
	query, err := sqlguard.Resolve(b.ctx, b.conn, args.Query, args.Params)
	if err != nil {
		return nil, err
	}
	// An input that the query does not name must be sound, but is no ancestor.
	given := make([]*lineage.Frame, len(plan.Inputs))
	for i, input := range plan.Inputs {
		if given[i], err = b.bind(input); err != nil {
			return nil, err
		}
	}
	inputs := make([]*lineage.Frame, len(query.Tables))
	for i, table := range query.Tables {
		if inputs[i], err = b.table(table, plan.Names, given); err != nil {
			return nil, err
		}
	}
	columns, err := b.conn.Describe(b.ctx, sqlgen.Shape(query.Text, inputs))
	if err != nil {
		return nil, err
	}
	step := &lineage.Query{Original: fault.Clip(args.Query, 2000), Levels: query.Levels}
	step.Text, columns = sqlgen.Settle(query.Text, columns, query.Collates)
	return lineage.NewFrame("sql", step, columns, inputs...), nil
}

// table resolves what a query names: one of the plan's inputs, or else a file.
func (b binder) table(table sqlguard.Table, names []string, given []*lineage.Frame) (*lineage.Frame, error) {
	if table.Name == nil {
		return b.scan(source.Spec{Format: table.Format, Paths: table.Paths, Options: table.Options})
	}
	name := strings.Join(table.Name, ".")
	at := slices.Index(names, name)
	if at < 0 {
		at = slices.IndexFunc(names, func(input string) bool { return strings.EqualFold(input, name) })
	}
	switch {
	case at >= 0:
		return given[at], nil
	case len(table.Name) == 1 && strings.ContainsAny(name, "./"):
		return b.scan(source.Spec{Paths: table.Name})
	}
	return nil, tableNotFound(name)
}

func tableNotFound(name string) error {
	return fault.TableNotFound.Errorf("There is no table or view %s. Name a frame in the plan's inputs, or write a file's path in single quotes.", fault.Name(name))
}
