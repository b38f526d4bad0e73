package flight

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/stillframe-dev/stillframe/cacheengine"
	"github.com/stillframe-dev/stillframe/internal/fault"
)

func (s *service) DoPut(stream flight.FlightService_DoPutServer) error {
	return s.stream(stream.Context(), func(ctx context.Context, session *cacheengine.Session, wait waiter) error {
		in := &incoming{stream: stream, wait: wait}
		descriptor, err := in.descriptor()
		if err != nil {
			return err
		}
		plan, err := command(descriptor)
		if err != nil {
			return err
		}
		if plan.Op != "upload" {
			return fault.InvalidPlan.Errorf(`The command of DoPut must be {"op": "upload"}.`)
		}
		if err := plan.Decode(&struct{}{}); err != nil {
			return err
		}
		batches, err := flight.NewRecordReader(in)
		if err != nil {
			return cacheengine.BrokenUpload(err)
		}
		defer batches.Release()
		frame, err := session.Upload(ctx, batches)
		if err != nil {
			return err
		}
		result, err := json.Marshal(defined(frame))
		if err != nil {
			return err
		}
		return stream.Send(&flight.PutResult{AppMetadata: result})
	})
}

// incoming gives the messages of a DoPut that hold Arrow data.
type incoming struct {
	stream flight.FlightService_DoPutServer
	wait   waiter
	first  *flight.FlightData
}

// descriptor reads the first message, which may hold the schema as well.
func (in *incoming) descriptor() (*flight.FlightDescriptor, error) {
	first, err := in.next()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	in.first = first
	return first.GetFlightDescriptor(), nil
}

func (in *incoming) next() (data *flight.FlightData, err error) {
	if data, in.first = in.first, nil; data != nil {
		return data, nil
	}
	err = in.wait(func() (err error) { data, err = in.stream.Recv(); return err })
	return data, err
}

func (in *incoming) Recv() (*flight.FlightData, error) {
	for {
		if data, err := in.next(); err != nil || len(data.DataHeader)+len(data.DataBody) > 0 {
			return data, err
		}
	}
}
