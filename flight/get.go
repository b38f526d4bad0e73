package flight

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/stillframe-dev/stillframe/cacheengine"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/messages"
	"github.com/stillframe-dev/stillframe/lineage"
)

func command(descriptor *flight.FlightDescriptor) (*lineage.Plan, error) {
	if descriptor.GetType() != flight.DescriptorCMD {
		return nil, fault.InvalidPlan.Errorf("The flight descriptor must be a command that holds a plan as JSON.")
	}
	return lineage.ParsePlan(descriptor.Cmd)
}

func (s *service) GetSchema(ctx context.Context, descriptor *flight.FlightDescriptor) (*flight.SchemaResult, error) {
	result := &flight.SchemaResult{}
	return result, s.call(ctx, func(ctx context.Context, session *cacheengine.Session) error {
		plan, err := command(descriptor)
		if err != nil {
			return err
		}
		schema, err := session.Schema(ctx, plan)
		if err == nil {
			result.Schema = flight.SerializeSchema(schema, memory.DefaultAllocator)
		}
		return err
	})
}

// GetFlightInfo runs nothing. Its one ticket is the plan itself.
func (s *service) GetFlightInfo(ctx context.Context, descriptor *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	schema, err := s.GetSchema(ctx, descriptor)
	if err != nil {
		return nil, err
	}
	return &flight.FlightInfo{
		Schema: schema.Schema, FlightDescriptor: descriptor, TotalRecords: -1, TotalBytes: -1, Ordered: true,
		Endpoint: []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: descriptor.Cmd}}},
	}, nil
}

func (s *service) DoGet(ticket *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	return s.stream(stream.Context(), func(ctx context.Context, session *cacheengine.Session, wait waiter) error {
		plan, err := lineage.ParsePlan(ticket.GetTicket())
		if err != nil {
			return err
		}
		return session.Read(ctx, plan, func(message messages.Message) error {
			return wait(func() error { return stream.SendMsg(message) })
		})
	})
}
