package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/metadata"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

// Every row of a run has an id, and a text that follows from it. So a model of rows is their sorted ids.
const textPrefix = "a text that is long enough to fill some buffers, of row "

var rowSchema = arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}, {Name: "text", Type: arrow.BinaryTypes.String}}, nil)

// span is the rows with count ids from first on.
type span struct{ first, count int64 }

func (s span) ids() []int64 {
	ids := make([]int64, s.count)
	for i := range ids {
		ids[i] = s.first + int64(i)
	}
	return ids
}

func (s span) query() string {
	return fmt.Sprintf("SELECT id, '%s' || id AS text FROM range(%d, %d) t(id)", textPrefix, s.first, s.first+s.count)
}

func (s span) plan() stillframe.Plan { return stillframe.SQL(s.query(), nil) }

// batches returns the rows in a few batches, so that a cut can fall between them.
func (s span) batches() array.RecordReader {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, rowSchema)
	var batches []arrow.RecordBatch
	for ids := range slices.Chunk(s.ids(), int(s.count/3+1)) {
		for _, id := range ids {
			builder.Field(0).(*array.Int64Builder).Append(id)
			builder.Field(1).(*array.StringBuilder).Append(textPrefix + strconv.FormatInt(id, 10))
		}
		batches = append(batches, builder.NewRecordBatch())
	}
	reader, _ := array.NewRecordReader(rowSchema, batches) // the batches have that schema
	return reader
}

// readIDs appends the ids of a result.
func readIDs(ids []int64, reader array.RecordReader) ([]int64, error) {
	for reader.Next() {
		texts := reader.RecordBatch().Column(1).(*array.String)
		for i, id := range reader.RecordBatch().Column(0).(*array.Int64).Int64Values() {
			if texts.Value(i) != textPrefix+strconv.FormatInt(id, 10) {
				return nil, fmt.Errorf("row %d has the text %q", id, texts.Value(i))
			}
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, reader.Err()
}

// read returns a plan's ids, or the class of its error, which must be an allowed one.
func (c *client) read(plan stillframe.Plan, allowed ...string) (ids []int64, class string) {
	class = c.insist(func(ctx context.Context) error {
		reader, err := c.session.Query(ctx, plan)
		if err == nil {
			defer reader.Close()
			ids, err = readIDs(nil, reader)
		}
		return err
	}, allowed...)
	return ids, class
}

// readTable returns the ids of a table or a view, through either interface.
func (c *client) readTable(name string, allowed ...string) (ids []int64, class string) {
	if c.IntN(2) == 0 {
		return c.read(stillframe.Table(name), allowed...)
	}
	class = c.insist(func(ctx context.Context) error {
		info, err := c.sql.Execute(c.inSession(ctx), "SELECT id, text FROM "+name)
		if err != nil {
			return err
		}
		reader, err := c.sql.DoGet(c.inSession(ctx), info.Endpoint[0].Ticket)
		if err == nil {
			defer reader.Release()
			ids, err = readIDs(nil, reader)
		}
		return err
	}, allowed...)
	return ids, class
}

// statement returns the call that runs a statement, through either interface.
func (c *client) statement(format string, args ...any) func(context.Context) error {
	text, native := fmt.Sprintf(format, args...), c.IntN(2) == 0
	return func(ctx context.Context) (err error) {
		if native {
			_, _, err = c.session.Execute(ctx, text)
		} else {
			_, err = c.sql.ExecuteUpdate(c.inSession(ctx), text)
		}
		return err
	}
}

// action returns the call that runs an action.
func (c *client) action(name string, body map[string]any, result any) func(context.Context) error {
	return func(ctx context.Context) error { return c.session.Do(ctx, name, body, result) }
}

func (c *client) define(plan stillframe.Plan) *stillframe.Frame {
	return get(c, func(ctx context.Context) (*stillframe.Frame, error) { return c.session.Define(ctx, plan) })
}

func (c *client) inSession(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "x-stillframe-session", c.session.Token())
}

var classInText = regexp.MustCompile(`\[([A-Z_]+)\] |$`)

// classOf finds the class in an error of either interface.
func classOf(err error) string { return classInText.FindStringSubmatch(fmt.Sprint(err))[1] }
