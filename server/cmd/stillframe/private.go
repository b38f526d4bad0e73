package main

import (
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/stillframe-dev/stillframe/server"
)

// privateCommand has no flags, so no STILLFRAME_* variable reaches its server.
type privateCommand struct{}

func (privateCommand) Run(out io.Writer) error {
	// The program decides when to end, and may need its server to do so. A service
	// manager signals both at once. SIGPIPE would end the server before it had tidied up.
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	return server.ServePrivate(os.Stdin, out, limitHeap)
}
