package flight

import (
	"context"
	"encoding/base64"
	"net/netip"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"

	"github.com/stillframe-dev/stillframe/cacheengine"
	"github.com/stillframe-dev/stillframe/internal/auth"
	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/policy"
)

type loginKey struct{}

// loginOf returns who a call is from, or nil on a server without logins.
func loginOf(ctx context.Context) *policy.Principal {
	login, _ := ctx.Value(loginKey{}).(*policy.Principal)
	return login
}

type loggedIn struct {
	grpc.ServerStream
	ctx context.Context
}

func (l loggedIn) Context() context.Context { return l.ctx }

// requireLogin stands before every method, and runs before any message is read.
func (s *service) requireLogin(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	ctx := stream.Context()
	var login policy.Principal
	if err := fault.Catch(func() (err error) { login, err = s.identify(ctx); return err }); err != nil {
		return s.status(err)
	}
	return handle(server, loggedIn{stream, context.WithValue(ctx, loginKey{}, &login)})
}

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
	login, err := s.headerLogin(ctx)
	if err != nil {
		return none, err
	}
	client, _ := peer.FromContext(ctx)
	if secure, ok := client.AuthInfo.(credentials.TLSInfo); ok && len(secure.State.VerifiedChains) > 0 {
		holder, err := auth.Certificate(secure.State.VerifiedChains[0][0])
		if err != nil || login.User == "" {
			return holder, err
		} else if holder.User != login.User {
			return none, fault.LoginFailed.Errorf("The client certificate is not that of the user who logs in. Give only one of the two.")
		}
	}
	if login.User != "" {
		return login, nil
	}
	_, session, leave, err := s.engine.Enter(ctx, cacheengine.Caller{Token: tokenOf(ctx)})
	if err != nil {
		return none, err
	}
	defer leave()
	return session.Principal(), nil
}

// headerLogin checks a call's password or OIDC token. With neither, it names no user.
func (s *service) headerLogin(ctx context.Context) (none policy.Principal, _ error) {
	if basic := authorization(ctx, "Basic"); basic != "" {
		// ADBC leaves out the padding.
		text, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(basic, "="))
		user, password, ok := strings.Cut(string(text), ":")
		if err != nil || !ok {
			return none, fault.LoginFailed.Errorf("Basic credentials must be user:password in base64.")
		}
		return s.Logins.Password(ctx, s.addressOf(ctx), user, password)
	}
	if token := authorization(ctx, "Bearer"); auth.IsJWT(token) {
		return s.Logins.Token(ctx, s.addressOf(ctx), token)
	}
	return none, nil
}

// addressOf returns the address that failed logins count against. Of those that
// a proxy forwards, only the last is its own word.
func (s *service) addressOf(ctx context.Context) netip.Addr {
	if s.BehindProxy {
		hops := strings.Join(metadata.ValueFromIncomingContext(ctx, "x-forwarded-for"), ",")
		if address, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndex(hops, ",")+1:])); err == nil {
			return address
		}
	}
	client, _ := peer.FromContext(ctx)
	address, _ := netip.ParseAddrPort(client.Addr.String()) // always TCP
	return address.Addr()
}
