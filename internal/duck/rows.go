package duck

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	bindings "github.com/duckdb/duckdb-go-bindings"
)

// Rows is a running query. DuckDB computes only a little ahead of the reader,
// so memory does not grow with the result. The connection is busy until Close.
type Rows struct {
	ctx       context.Context
	conn      *Conn
	unwatch   func()
	statement bindings.PreparedStatement
	result    bindings.Result
	options   bindings.ArrowOptions
	schema    *arrow.Schema
}

// Query starts a query. It ends early when ctx does.
func (c *Conn) Query(ctx context.Context, sql string) (*Rows, error) {
	r := &Rows{ctx: ctx, conn: c, unwatch: c.watch(ctx)}
	if err := r.start(sql); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Rows) start(sql string) (err error) {
	if r.statement, err = r.conn.prepare(r.ctx, sql); err != nil {
		return err
	}
	if bindings.ExecutePreparedStreaming(r.statement, &r.result) != bindings.StateSuccess {
		return r.conn.failure(r.ctx, bindings.ResultError(&r.result))
	}
	r.options = bindings.ResultGetArrowOptions(&r.result)
	r.schema, err = r.arrowSchema()
	return err
}

// Schema returns the schema of the batches.
func (r *Rows) Schema() *arrow.Schema { return r.schema }

// Next returns the next batch, which the caller releases, or io.EOF after the
// last. A batch has at most 2,048 rows, however wide they are.
func (r *Rows) Next() (arrow.RecordBatch, error) {
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	chunk := bindings.FetchChunk(r.result)
	if chunk.Ptr == nil {
		// A query that fails late ends just as a complete one does.
		if message := bindings.ResultError(&r.result); message != "" {
			return nil, r.conn.failure(r.ctx, message)
		}
		return nil, io.EOF
	}
	defer bindings.DestroyDataChunk(&chunk)
	return r.arrowBatch(chunk)
}

// Close ends the query.
func (r *Rows) Close() {
	r.unwatch()
	bindings.DestroyArrowOptions(&r.options)
	bindings.DestroyResult(&r.result)
	bindings.DestroyPrepare(&r.statement)
}
