package lineage

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/stillframe-dev/stillframe/internal/fault"
)

// Limits on one plan. A program that needs more defines frames and refers to them by id.
const (
	MaxPlanBytes   = 16 << 20
	MaxPlanNesting = 200
	MaxPlanOps     = 10_000
)

// Plan is a client's description of rows: one operation and its inputs. Nothing
// in it has been checked against a schema yet.
type Plan struct {
	Op     string
	Inputs []*Plan
	// Names holds the field that gave each input: "input", "left" or "right",
	// or its key in "inputs".
	Names []string
	// Args are the operation's other fields, as a JSON object with sorted keys.
	Args json.RawMessage
}

// ParsePlan reads a plan from JSON.
func ParsePlan(data []byte) (*Plan, error) {
	if len(data) > MaxPlanBytes {
		return nil, fault.LimitExceeded.Errorf("The plan has %d bytes, and the limit is %d. Send data as an upload, not as literals.", len(data), MaxPlanBytes)
	}
	var tree any
	if err := DecodeJSON(data, &tree, "plan"); err != nil {
		return nil, err
	}
	var parser planParser
	return parser.parse(tree, 1)
}

type planParser struct{ ops int }

func (p *planParser) parse(tree any, nesting int) (*Plan, error) {
	if p.ops++; nesting > MaxPlanNesting || p.ops > MaxPlanOps {
		return nil, fault.LimitExceeded.Errorf("A plan can nest %d deep and hold %d operations. Define its parts as frames, and refer to them by id.",
			MaxPlanNesting, MaxPlanOps)
	}
	fields, _ := tree.(map[string]any)
	op, ok := fields["op"].(string)
	if !ok {
		return nil, fault.InvalidPlan.Errorf(`A plan, and each of its inputs, is a JSON object with an "op", such as {"op": "read", "path": "/orders.parquet"}.`)
	}
	inputs, ok := fields["inputs"].(map[string]any)
	if !ok && fields["inputs"] != nil {
		return nil, fault.InvalidPlan.Errorf(`A plan's "inputs" is an object from table names to plans.`)
	}
	if !ok {
		inputs = map[string]any{}
		for _, name := range []string{"input", "left", "right"} {
			if input, ok := fields[name]; ok {
				inputs[name] = input
				delete(fields, name)
			}
		}
	}
	delete(fields, "op")
	delete(fields, "inputs")

	plan := &Plan{Op: op, Names: slices.Sorted(maps.Keys(inputs))}
	for _, name := range plan.Names {
		input, err := p.parse(inputs[name], nesting+1)
		if err != nil {
			return nil, err
		}
		plan.Inputs = append(plan.Inputs, input)
	}
	var err error
	plan.Args, err = json.Marshal(fields)
	return plan, err
}

// Decode reads the plan's arguments into a struct, and checks that the plan has
// exactly the named inputs.
func (p *Plan) Decode(args any, inputs ...string) error {
	if !slices.Equal(p.Names, inputs) {
		want := "no input"
		if len(inputs) > 0 {
			want = "its input in " + fault.Names(inputs)
		}
		return fault.InvalidPlan.Errorf("The op %s takes %s.", fault.Name(p.Op), want)
	}
	return DecodeJSON(p.Args, args, "op "+fault.Name(p.Op))
}

// DecodeJSON reads one JSON value from a client, and refuses unknown fields.
// Numbers of no set type stay json.Numbers. what names the value in errors.
func DecodeJSON(data []byte, into any, what string) error {
	if !utf8.Valid(data) {
		return fault.InvalidPlan.Errorf("The %s is not JSON: it is not UTF-8 text.", what)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	err := decoder.Decode(into)
	if err == nil {
		if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			return fault.InvalidPlan.Errorf("The %s has more text after its JSON value.", what)
		}
		return nil
	}
	if classed, ok := errors.AsType[*fault.Error](err); ok {
		return classed
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return fault.InvalidPlan.Errorf("The %s must be a JSON object.", what)
		}
		return fault.InvalidPlan.Errorf("In the %s, the field %s cannot be a JSON %s.", what, fault.Name(mismatch.Field), fault.Clip(mismatch.Value, 60))
	}
	if strings.Contains(err.Error(), "exceeded max depth") {
		return fault.LimitExceeded.Errorf("The %s nests too deeply. Define its parts as frames, and refer to them by id.", what)
	}
	if field, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return fault.InvalidPlan.Errorf("The %s has the unknown field %s.", what, fault.Clip(field, 100))
	}
	return fault.InvalidPlan.Errorf("The %s is not valid JSON: %v.", what, err)
}
