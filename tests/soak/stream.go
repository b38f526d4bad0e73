package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

func (c *client) streamLocation() string { return fmt.Sprint("/stream", c.number) }

// stream appends to a table, and copies what is new in it to another. However often
// that is cut short and started again, the copy must have each batch once.
func (c *client) stream() {
	c.writeTable(c.source, false)
	sink := fmt.Sprintf("%s.sink%d", schema, c.number)
	c.insist(func(ctx context.Context) error { return c.copyNewRows(ctx, sink) })
	ids, _ := c.readTable(sink)
	c.audit(c.source, ids)
}

func (c *client) copyNewRows(ctx context.Context, sink string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var source struct{ Frame string }
	if err := c.session.Do(ctx, "define", map[string]any{"plan": stillframe.Plan{"op": "stream", "name": c.source.name}}, &source); err != nil {
		return err
	}
	body := fmt.Appendf(nil, `{"frame": %q, "availableNow": true, "options": {"checkpointLocation": %q}}`, source.Frame, c.streamLocation())
	call, err := c.sql.Client.DoAction(c.inSession(ctx), &flight.Action{Type: "runStream", Body: body})
	if err != nil {
		return err
	}
	first, err := call.Recv()
	if err != nil {
		return err
	}
	var run struct{ Stream string }
	c.check(json.Unmarshal(first.Body, &run))

	err = c.copyBatches(ctx, run.Stream, sink)
	if classOf(err) != "" {
		// If the stream's own call was cut, that is why the server no longer knows the stream.
		defer time.AfterFunc(5*time.Second, stop).Stop()
		if _, cut := call.Recv(); status.Code(cut) == codes.Unavailable {
			return cut
		}
	}
	return err
}

func (c *client) copyBatches(ctx context.Context, stream, sink string) error {
	for {
		var next struct {
			Frame    string
			BatchID  int64
			Finished bool
		}
		if err := c.session.Do(ctx, "nextBatch", map[string]any{"stream": stream}, &next); err != nil || next.Finished {
			return err
		}
		once := map[string]string{"txnAppId": "soak", "txnVersion": fmt.Sprint(next.BatchID)}
		if _, err := c.session.Frame(next.Frame).Write(ctx, stillframe.Target{Table: sink, Mode: "append", Options: once}); err != nil {
			return err
		}
		if err := c.session.Do(ctx, "commitBatch", map[string]any{"stream": stream, "batchId": next.BatchID}, nil); err != nil {
			return err
		}
	}
}
