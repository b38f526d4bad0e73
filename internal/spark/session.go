package spark

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// patience bounds the calls that tidy up, which no caller waits on for their result.
const patience = 5 * time.Second

// Session is a session of a cluster, with its own temporary views and settings.
// The cluster makes it when it is first used, and again if it has lost it.
type Session struct {
	*Cluster
	id, user, timeZone string
}

// Session returns a new session, which runs as user where the cluster cares.
func (c *Cluster) Session(user, timeZone string) *Session {
	return &Session{Cluster: c, id: uuid.NewString(), user: cmp.Or(user, "stillframe"), timeZone: timeZone}
}

func (s *Session) authorized(ctx context.Context) context.Context {
	if s.token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+s.token)
}

func (s *Session) call(ctx context.Context, method string, request message) error {
	return s.failure(ctx, s.conn.Invoke(s.authorized(ctx), service+method, request, new(message)))
}

// tidy makes a call whose failure changes nothing: the cluster's own limits then do its work.
func (s *Session) tidy(method string, request message) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = s.call(ctx, method, request)
}

// Configure gives the session the settings that our SQL counts on. Call it before
// each action, since a cluster that has restarted has forgotten them.
func (s *Session) Configure(ctx context.Context) error {
	return s.call(ctx, "Config", s.setConfig(map[string]string{
		"spark.sql.session.timeZone":             s.timeZone,
		"spark.sql.ansi.enabled":                 "true",
		"spark.sql.caseSensitive":                "false",
		"spark.sql.variable.substitute":          "false",
		"spark.sql.parser.escapedStringLiterals": "false",

		// Or Spark 3.5 refuses to store old dates in a snapshot.
		"spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
		"spark.sql.parquet.int96RebaseModeInWrite":    "CORRECTED",
	}))
}

// Release ends the session on the cluster. Spark 3.5 has no such call.
func (s *Session) Release() { s.tidy("ReleaseSession", s.request()) }

// Rows is a running query.
type Rows struct {
	ctx       context.Context
	session   *Session
	operation string
	stream    grpc.ClientStream
	cancel    context.CancelFunc
	batches   *ipc.Reader
	ended     bool
	cutOff    bool // by the loss of the connection
}

// Query starts a query, or runs a command.
func (s *Session) Query(ctx context.Context, sql string) (_ *Rows, err error) {
	r := &Rows{session: s, operation: uuid.NewString()}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.stream, err = s.conn.NewStream(s.authorized(r.ctx), &grpc.StreamDesc{ServerStreams: true}, service+"ExecutePlan")
	if err != nil {
		r.cancel()
		return nil, s.failure(ctx, err)
	}
	// If either fails, so does the first receive, and with the cause.
	_ = r.stream.SendMsg(s.executePlan(sql, r.operation))
	_ = r.stream.CloseSend()
	return r, nil
}

// Next returns the next batch, which lasts until the next call, or io.EOF after the last.
func (r *Rows) Next() (arrow.RecordBatch, error) {
	for r.batches == nil || !r.batches.Next() {
		if r.batches != nil && r.batches.Err() != nil {
			return nil, r.batches.Err()
		}
		if err := r.receive(); err != nil {
			return nil, err
		}
	}
	return r.batches.RecordBatch(), nil
}

func (r *Rows) receive() error {
	for {
		var response message
		if err := r.stream.RecvMsg(&response); err != nil {
			if r.ended = r.ctx.Err() == nil; errors.Is(err, io.EOF) {
				return io.EOF
			}
			r.cutOff = status.Code(err) == codes.Unavailable
			return r.session.failure(r.ctx, err)
		}
		if data := arrowData(response); data != nil {
			var err error
			r.batches, err = ipc.NewReader(bytes.NewReader(data))
			return err
		}
	}
}

// Close ends the query. If it was still running, its Spark job is interrupted.
func (r *Rows) Close() {
	if r.cutOff {
		go r.session.interruptOnReturn(r.operation)
	} else if !r.ended {
		r.session.tidy("Interrupt", r.session.interrupt(r.operation))
	}
	r.cancel()
}

// interruptOnReturn waits a while for a cluster that was lost in mid-query. If it
// was only the network that failed, Spark goes on with the job until it is told not to.
func (s *Session) interruptOnReturn(operation string) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	for {
		// Closing the cluster's connection ends this too.
		err := s.conn.Invoke(s.authorized(ctx), service+"Interrupt", s.interrupt(operation), new(message), grpc.WaitForReady(true))
		if status.Code(err) != codes.Unavailable {
			return
		}
		time.Sleep(time.Second)
	}
}

// Exec runs a statement to its end, and returns the schema of its result, if it sent one.
func (s *Session) Exec(ctx context.Context, sql string) (*arrow.Schema, error) {
	return s.Each(ctx, sql, func(arrow.RecordBatch) {})
}

// Each is Exec, and also visits each batch.
func (s *Session) Each(ctx context.Context, sql string, visit func(arrow.RecordBatch)) (schema *arrow.Schema, _ error) {
	rows, err := s.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		batch, err := rows.Next()
		if rows.batches != nil {
			schema = rows.batches.Schema()
		}
		if errors.Is(err, io.EOF) {
			return schema, nil
		} else if err != nil {
			return nil, err
		}
		visit(batch)
	}
}
