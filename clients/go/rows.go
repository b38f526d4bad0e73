package stillframe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
)

// Reader streams a result. It is an array.RecordReader: call Next until it is
// false, then check Err, and Close it.
type Reader struct {
	*flight.Reader
	cancel context.CancelFunc
}

// Err returns the error that ended the stream, if one did.
func (r *Reader) Err() error { return classify(r.Reader.Err()) }

// Close frees the reader, and cancels the query if it is still running.
func (r *Reader) Close() {
	r.cancel()
	r.Release()
}

// Query runs a plan and streams its rows.
func (s *Session) Query(ctx context.Context, plan Plan) (*Reader, error) {
	ticket, err := json.Marshal(plan)
	if err != nil {
		return nil, fmt.Errorf("stillframe: %w", err)
	}
	ctx, cancel := context.WithCancel(s.withHeaders(ctx))
	stream, err := s.client.flight.DoGet(ctx, &flight.Ticket{Ticket: ticket})
	if err == nil {
		var reader *flight.Reader
		if reader, err = flight.NewRecordReader(stream); err == nil {
			return &Reader{Reader: reader, cancel: cancel}, nil
		}
	}
	cancel()
	return nil, classify(err)
}

// Collect runs a plan and returns all of its rows. The caller releases the table.
func (s *Session) Collect(ctx context.Context, plan Plan) (arrow.Table, error) {
	reader, err := s.Query(ctx, plan)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var batches []arrow.RecordBatch
	for reader.Next() {
		batch := reader.RecordBatch()
		batch.Retain()
		defer batch.Release()
		batches = append(batches, batch)
	}
	if err := reader.Err(); err != nil {
		return nil, err
	}
	return array.NewTableFromRecords(reader.Schema(), batches), nil
}

// Schema returns the schema of a plan's rows, without running it.
func (s *Session) Schema(ctx context.Context, plan Plan) (*arrow.Schema, error) {
	command, err := json.Marshal(plan)
	if err != nil {
		return nil, fmt.Errorf("stillframe: %w", err)
	}
	result, err := s.client.flight.GetSchema(s.withHeaders(ctx), &flight.FlightDescriptor{Type: flight.DescriptorCMD, Cmd: command})
	if err != nil {
		return nil, classify(err)
	}
	return flight.DeserializeSchema(result.Schema, memory.DefaultAllocator)
}

// Upload stores batches as a frame of the session.
func (s *Session) Upload(ctx context.Context, batches array.RecordReader) (*Frame, error) {
	ctx, cancel := context.WithCancel(s.withHeaders(ctx))
	defer cancel() // on a failure here, so that the server stores no partial frame
	// With a buffer, gRPC may report a broken connection and then send what it has on a new one, as if that were all.
	stream, err := s.client.flight.DoPut(ctx, grpc.MaxRetryRPCBufferSize(0))
	if err != nil {
		return nil, classify(err)
	}
	writer := flight.NewRecordWriter(stream, ipc.WithSchema(batches.Schema()))
	writer.SetFlightDescriptor(&flight.FlightDescriptor{Type: flight.DescriptorCMD, Cmd: []byte(`{"op":"upload"}`)})
	for err == nil && batches.Next() {
		err = writer.Write(batches.RecordBatch())
	}
	if batches.Err() != nil {
		return nil, batches.Err()
	}
	// io.EOF means that the server has ended the call, and Recv says why.
	if err = errors.Join(err, writer.Close(), stream.CloseSend()); err != nil && !errors.Is(err, io.EOF) {
		return nil, classify(err)
	}
	result, err := stream.Recv()
	if err != nil {
		return nil, classify(err)
	}
	frame := &Frame{session: s}
	return frame, json.Unmarshal(result.AppMetadata, frame)
}
