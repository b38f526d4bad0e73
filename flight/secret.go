package flight

import (
	"context"
	"crypto/subtle"

	"google.golang.org/grpc/tap"

	"github.com/stillframe-dev/stillframe/internal/fault"
)

const secretHeader = "x-stillframe-secret"

// requireSecret stands before every call of every service, when only its headers have been read.
func (s *service) requireSecret(ctx context.Context, call *tap.Info) (context.Context, error) {
	if given := call.Header.Get(secretHeader); len(given) == 1 && subtle.ConstantTimeCompare([]byte(given[0]), []byte(s.Secret)) == 1 {
		return ctx, nil
	}
	return nil, s.status(fault.LoginFailed.Errorf("This server is private to the program that started it. To share one, run stillframe serve."))
}
