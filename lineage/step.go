package lineage

import "github.com/stillframe-dev/stillframe/internal/types"

// Step says how a frame's rows come from its inputs. It is an operation of a
// plan after all its names have been resolved. Steps are stored.
type Step interface{ kind() string }

var newStep = map[string]func() Step{
	"scan":   func() Step { return &Scan{} },
	"query":  func() Step { return &Query{} },
	"same":   func() Step { return &Same{} },
	"stored": func() Step { return &Stored{} },
}

// Scan reads files, as they are when each action starts.
type Scan struct {
	Format  string            `json:"format,omitempty"`
	Paths   []string          `json:"paths"`
	Options map[string]string `json:"options,omitempty"`
	Schema  []types.Column    `json:"schema,omitempty"`
	// Spark asks for the defaults and the inferred types of spark.read.
	Spark bool `json:"spark,omitempty"`
}

// Query is a client's SQL, which sees its inputs' columns by name.
type Query struct {
	// Text has a gap wherever it names an input.
	Text string `json:"text"`
	// Original is the start of the query as the client wrote it, for people.
	Original string `json:"original"`
	// Levels is how deeply the query nests, and counts towards MaxDepth.
	Levels int `json:"levels"`
}

// Same gives the rows of its one input unchanged.
type Same struct{}

// Stored stands for rows that exist only as the frame's snapshot.
type Stored struct{}

func (*Scan) kind() string   { return "scan" }
func (*Query) kind() string  { return "query" }
func (*Same) kind() string   { return "same" }
func (*Stored) kind() string { return "stored" }

// levels returns what a step adds to the depth of a lineage.
func levels(step Step) int {
	if query, ok := step.(*Query); ok {
		return query.Levels
	}
	return 1
}
