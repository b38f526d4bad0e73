package stillframe

import (
	"errors"
	"regexp"

	"google.golang.org/grpc/status"
)

// Error is an error that the server raised.
type Error struct {
	// Class is a name such as "CACHE_DATAFRAME_ACCESS_AFTER_UNCACHE".
	Class  string
	status *status.Status
}

func (e *Error) Error() string { return e.status.Message() }

// GRPCStatus lets status.Code see the error's code.
func (e *Error) GRPCStatus() *status.Status { return e.status }

// Class returns the class of an error that the server raised, or else "".
func Class(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Class
	}
	return ""
}

var classPrefix = regexp.MustCompile(`^\[([A-Z_.]+)\] `)

func classify(err error) error {
	// Arrow's reader wraps the status, and status.FromError would keep the wrapping's text.
	var carrier interface{ GRPCStatus() *status.Status }
	if errors.As(err, &carrier) {
		if match := classPrefix.FindStringSubmatch(carrier.GRPCStatus().Message()); match != nil {
			return &Error{Class: match[1], status: carrier.GRPCStatus()}
		}
	}
	return err
}
