package cacheengine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/duck"
	"github.com/stillframe-dev/stillframe/internal/expr"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/ops"
	"github.com/stillframe-dev/stillframe/internal/source"
	"github.com/stillframe-dev/stillframe/internal/sparksql"
	"github.com/stillframe-dev/stillframe/internal/sqlgen"
	"github.com/stillframe-dev/stillframe/internal/sqlguard"
	"github.com/stillframe-dev/stillframe/internal/types"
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
		return b.named(plan)
	}
	inputs, err := b.inputs(plan)
	if err != nil {
		return nil, err
	}
	return ops.Bind(ops.Env{
		Inputs: func(frame *lineage.Frame) []*lineage.Frame {
			b.session.mu.Lock()
			defer b.session.mu.Unlock()
			return frame.Inputs()
		},
		Parse: func(text string) (*expr.Expr, error) { return sparksql.ParseExpr(b.ctx, b.conn, text) },
		Texts: func(frame *lineage.Frame) ([]*string, error) { return b.session.texts(b.ctx, frame) },
	}, plan, inputs)
}

func (b binder) inputs(plan *lineage.Plan) (frames []*lineage.Frame, err error) {
	frames = make([]*lineage.Frame, len(plan.Inputs))
	for i, input := range plan.Inputs {
		if frames[i], err = b.bind(input); err != nil {
			return nil, err
		}
	}
	return frames, nil
}

// isSpark reads a plan's dialect.
func isSpark(dialect string) (bool, error) {
	if dialect != "" && dialect != "duckdb" && dialect != "spark" {
		return false, fault.InvalidPlan.Errorf("%s is not a dialect. Use duckdb or spark.", fault.Name(dialect))
	}
	return dialect == "spark", nil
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
		Format, Path, Schema, Dialect string
		Paths                         []string
		Options                       map[string]json.RawMessage
	}
	if err := plan.Decode(&args); err != nil {
		return nil, err
	}
	if args.Path != "" {
		args.Paths = append(args.Paths, args.Path)
	}
	spark, err := isSpark(args.Dialect)
	if err != nil {
		return nil, err
	}
	spec := source.Spec{Format: args.Format, Paths: args.Paths, Options: optionTexts(args.Options), Spark: spark}
	if args.Schema != "" {
		schema, err := expr.ParseSchema(args.Schema)
		if err != nil {
			return nil, err
		}
		if !schema.Is(types.Struct) {
			return nil, fault.InvalidPlan.Errorf("The schema of a read lists columns, as in `a int, b date`.")
		}
		for _, column := range schema.Fields {
			spec.Schema = append(spec.Schema, types.Column{Name: column.Name, Type: column.Type}) // a file can always lack a value
		}
	}
	return b.scan(spec)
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
	frame := lineage.NewFrame("read", new(lineage.Scan(spec)), columns)
	frame.Detail = fault.Clip(strings.Join(spec.Paths, ", "), 2000)
	return frame, nil
}

func (b binder) sql(plan *lineage.Plan) (*lineage.Frame, error) {
	var args struct {
		Query, Dialect string
		Params         sqlguard.Params
	}
	if err := plan.Decode(&args, plan.Names...); err != nil {
		return nil, err
	}
	resolve := sqlguard.Resolve
	if spark, err := isSpark(args.Dialect); err != nil {
		return nil, err
	} else if spark {
		resolve = sparksql.Resolve
	}
	query, err := resolve(b.ctx, b.conn, args.Query, args.Params)
	if err != nil {
		return nil, err
	}
	// An input that the query does not name must be sound, but is no ancestor.
	given, err := b.inputs(plan)
	if err != nil {
		return nil, err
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
	step := &lineage.Query{Levels: query.Levels}
	step.Text, columns = sqlgen.Settle(query.Text, columns, query.Collates)
	frame := lineage.NewFrame("sql", step, columns, inputs...)
	frame.Detail, frame.Volatile = fault.Clip(args.Query, 2000), query.Volatile
	return frame, nil
}

// table resolves what a query names: one of the plan's inputs, a file, or a view.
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
	return b.lookUp(table.Name)
}

// named binds the table op. Reading a name always gives a new, derived frame.
func (b binder) named(plan *lineage.Plan) (*lineage.Frame, error) {
	var args struct{ Name string }
	if err := plan.Decode(&args); err != nil {
		return nil, err
	}
	name, err := expr.SplitName(args.Name)
	if err != nil {
		return nil, err
	}
	frame, err := b.lookUp(name)
	if err != nil {
		return nil, err
	}
	return lineage.NewAlias(plan.Op, strings.Join(name, "."), frame), nil
}

func (b binder) lookUp(name []string) (frame *lineage.Frame, err error) {
	switch {
	case len(name) == 1:
		frame, err = b.session.view(name[0])
	case len(name) == 2 && strings.EqualFold(name[0], globalSchema):
		frame, err = b.session.globalView(b.ctx, name[1])
	}
	if err != nil {
		return nil, err
	}
	if frame == nil {
		return nil, fault.TableNotFound.Errorf("There is no table or view %s. Create a view, name a frame in the plan's inputs, or write a file's path in single quotes.",
			fault.Name(strings.Join(name, ".")))
	}
	return frame, b.session.use(b.ctx, frame, func() error { return nil })
}
