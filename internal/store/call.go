package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/aws/smithy-go"
	"gocloud.dev/gcerrors"

	"github.com/stillframe-dev/stillframe/internal/fault"
)

// How long a call may make no progress. A write's shows only a part at a time.
const (
	readPatience  = 15 * time.Second
	writePatience = time.Minute
)

// ErrUnavailable marks the failure of a bucket, which says nothing about the
// object: after a write, it may be there or not. Such an error is a fault too.
var ErrUnavailable = errors.New("storage is unavailable")

var errNoBucket = unavailable("The bucket does not exist. Ask the operator to check its name.")

func unavailable(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrUnavailable, fault.QueryFailed.Errorf(format, args...))
}

// call is one operation on a bucket. It is cancelled if it stalls.
type call struct {
	caller, ctx context.Context
	cancel      context.CancelFunc
	patience    time.Duration
	watchdog    *time.Timer
}

func begin(caller context.Context, patience time.Duration) *call {
	// Azure's own pauses between tries add up to ten seconds.
	ctx, cancel := context.WithCancel(policy.WithRetryOptions(caller, policy.RetryOptions{RetryDelay: 200 * time.Millisecond}))
	return &call{caller, ctx, cancel, patience, time.AfterFunc(patience, cancel)}
}

func (c *call) progress() { c.watchdog.Reset(c.patience) }

func (c *call) end() {
	c.watchdog.Stop()
	c.cancel()
}

// explain replaces an SDK's error, whose text can hold addresses and signed URLs.
func (c *call) explain(err error) error {
	if err == nil {
		return nil
	}
	answer := ""
	if s3, ok := errors.AsType[smithy.APIError](err); ok {
		answer = s3.ErrorCode()
	} else if azure, ok := errors.AsType[*azcore.ResponseError](err); ok {
		answer = azure.ErrorCode
	}
	switch code := gcerrors.Code(err); {
	case c.caller.Err() != nil:
		return context.Cause(c.caller)
	case answer == "NoSuchBucket" || answer == "ContainerNotFound":
		return errNoBucket
	case code == gcerrors.NotFound && !strings.Contains(err.Error(), "no such host"):
		return fs.ErrNotExist
	case code == gcerrors.FailedPrecondition:
		return fs.ErrExist
	case code == gcerrors.PermissionDenied:
		return unavailable("The bucket refuses the server's credentials. Ask the operator to check them.")
	case answer != "":
		return unavailable("The bucket answered %s. Try again, or ask the operator to check it.", fault.Name(answer))
	}
	return unavailable("The bucket cannot be reached. Try again, or ask the operator to check its address and the server's credentials.")
}

// transfer is the stream of a call, in either direction.
type transfer struct {
	call *call
	step func([]byte) (int, error)
}

func (t transfer) Write(p []byte) (int, error) { return t.Read(p) }

func (t transfer) Read(p []byte) (int, error) {
	t.call.progress()
	n, err := t.step(p)
	if err == io.EOF { //nolint:errorlint // one that wraps it is a broken connection
		return n, err
	}
	return n, t.call.explain(err)
}
