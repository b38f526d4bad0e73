package flight

import (
	"context"
	"errors"
	"syscall"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/stillframe-dev/stillframe/cacheengine"
	"github.com/stillframe-dev/stillframe/internal/fault"
)

// maxMessage keeps a status well inside the header sizes that clients accept.
const maxMessage = 900

var classCodes = map[fault.Class]codes.Code{
	fault.AccessAfterUncache:    codes.NotFound,
	fault.FrameNotFound:         codes.NotFound,
	fault.TableNotFound:         codes.NotFound,
	fault.SchemaNotFound:        codes.NotFound,
	fault.PathNotFound:          codes.NotFound,
	fault.CannotResolveColumn:   codes.InvalidArgument,
	fault.UnresolvedColumn:      codes.InvalidArgument,
	fault.UnsupportedSchema:     codes.InvalidArgument,
	fault.StatementNotSupported: codes.InvalidArgument,
	fault.AlreadyExists:         codes.AlreadyExists,
	fault.InvalidPlan:           codes.InvalidArgument,
	fault.QueryFailed:           codes.InvalidArgument,
	fault.LoginFailed:           codes.Unauthenticated,
	fault.SessionRequired:       codes.Unauthenticated,
	fault.SessionExpired:        codes.Unauthenticated,
	fault.PermissionDenied:      codes.PermissionDenied,
	fault.CacheDisabled:         codes.FailedPrecondition,
	fault.RequiresNewerClient:   codes.FailedPrecondition,
	fault.SourceSchemaChanged:   codes.FailedPrecondition,
	fault.LimitExceeded:         codes.ResourceExhausted,
	fault.ClusterUnavailable:    codes.Unavailable,
	fault.SnapshotLost:          codes.DataLoss,
}

var errStopping = status.Error(codes.Unavailable, "The server is stopping. Sessions and snapshots will be there when it is back.")

// status is the one place where an error becomes what a client sees.
func (s *service) status(err error) error {
	if errors.Is(err, syscall.ENOSPC) {
		err = fault.ErrDiskFull
	}
	if classed, ok := errors.AsType[*fault.Error](err); ok {
		return status.Error(classCodes[classed.Class], fault.Clip(classed.Error(), maxMessage))
	}
	if _, fromGRPC := status.FromError(err); fromGRPC { // nil too
		return err
	}
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return status.FromContextError(err).Err()
	case errors.Is(err, cacheengine.ErrStopping):
		return errStopping
	}
	if caught, ok := errors.AsType[*fault.Panic](err); ok {
		s.Log.Error("a call panicked", "error", err, "stack", string(caught.Stack))
	} else {
		s.Log.Error("the server failed a call", "error", err)
	}
	return status.Error(codes.Internal, fault.Internal.Errorf("The server failed. Its log has the cause.").Error())
}
