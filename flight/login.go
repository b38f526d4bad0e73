package flight

import (
	"context"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"github.com/stillframe-dev/stillframe/cacheengine"
	"github.com/stillframe-dev/stillframe/internal/auth"
	"github.com/stillframe-dev/stillframe/internal/policy"
)

// loginOf returns who a call is from, or nil on a server without logins.
func loginOf(ctx context.Context) *policy.Principal { return visitOf(ctx).login }

// allStreams describes a service's unary methods as streams, which are the same on the wire.
// gRPC reads a unary request before it runs an interceptor, and so would take
// maxMessageBytes from a stranger.
func allStreams(service grpc.ServiceDesc) *grpc.ServiceDesc {
	changed := service
	changed.Methods, changed.Streams = nil, slices.Clone(service.Streams)
	for _, method := range service.Methods {
		changed.Streams = append(changed.Streams, grpc.StreamDesc{StreamName: method.MethodName, ServerStreams: true, Handler: func(server any, stream grpc.ServerStream) error {
			reply, err := method.Handler(server, stream.Context(), stream.RecvMsg, nil)
			if err != nil {
				return err
			}
			return stream.SendMsg(reply)
		}})
	}
	return &changed
}

// identify returns the user that a call's credentials prove, or else the owner of its session.
func (s *service) identify(ctx context.Context) (none policy.Principal, _ error) {
	client, _ := peer.FromContext(ctx)
	caller := auth.Caller{Authorization: metadata.ValueFromIncomingContext(ctx, "authorization"), Address: client.Addr.String()}
	if secure, ok := client.AuthInfo.(credentials.TLSInfo); ok {
		caller.TLS = &secure.State
	}
	if s.BehindProxy {
		caller.ForwardedFor = metadata.ValueFromIncomingContext(ctx, "x-forwarded-for")
	}
	if login, ok, err := s.Logins.Identify(ctx, caller); ok || err != nil {
		return login, err
	}
	_, session, leave, err := s.engine.Enter(ctx, cacheengine.Caller{Token: tokenOf(ctx)})
	if err != nil {
		return none, err
	}
	defer leave()
	return session.Principal(), nil
}
