package stillframe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
)

const (
	protocolVersion = "1"
	sessionHeader   = "x-stillframe-session"
)

// Client is a connection to a server. It is safe for concurrent use.
type Client struct {
	conn   *grpc.ClientConn
	flight flight.FlightServiceClient
}

// Dial connects to a server at "host:port", "grpc://host:port" or, with TLS,
// "grpc+tls://host:port". The options, such as WithPassword, come after the
// client's own, and so override them.
func Dial(address string, options ...grpc.DialOption) (*Client, error) {
	const window = 16 << 20
	transport := insecure.NewCredentials()
	address, secure := strings.CutPrefix(address, "grpc+tls://")
	if secure {
		transport = credentials.NewTLS(nil)
	}
	conn, err := grpc.NewClient(strings.TrimPrefix(address, "grpc://"), append([]grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithInitialWindowSize(window),
		grpc.WithInitialConnWindowSize(window),
		grpc.WithReadBufferSize(1 << 20),
	}, options...)...)
	if err != nil {
		return nil, fmt.Errorf("stillframe: %w", err)
	}
	return &Client{conn: conn, flight: flight.NewFlightServiceClient(conn)}, nil
}

// Close closes the connection. Its sessions live on until they are ended or idle.
func (c *Client) Close() error { return c.conn.Close() }

func (s *Session) withHeaders(ctx context.Context) context.Context {
	ctx = metadata.AppendToOutgoingContext(ctx, "x-stillframe-protocol", protocolVersion)
	if s.token == "" {
		return ctx
	}
	return metadata.AppendToOutgoingContext(ctx, sessionHeader, s.token)
}

// Do calls any action by name. The body is encoded as JSON, and the action's
// result is decoded into result. Either may be nil.
func (s *Session) Do(ctx context.Context, action string, body, result any) error {
	request := &flight.Action{Type: action}
	if body != nil {
		var err error
		if request.Body, err = json.Marshal(body); err != nil {
			return fmt.Errorf("stillframe: %w", err)
		}
	}
	stream, err := s.client.flight.DoAction(s.withHeaders(ctx), request)
	if err != nil {
		return classify(err)
	}
	var last []byte
	for {
		next, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return classify(err)
		}
		last = next.Body
	}
	if result == nil {
		return nil
	}
	return json.Unmarshal(last, result)
}
