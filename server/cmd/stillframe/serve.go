package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/stillframe-dev/stillframe/server"
)

type serveCommand struct {
	server.Config `embed:""`
	File          configFile `name:"config" placeholder:"FILE" help:"YAML file whose keys are these flags' names."`
}

// greeting is printed once the server is ready. Programs take the address from its first line.
const greeting = `Stillframe is listening on grpc://%[1]s
  ADBC   grpc://%[1]s
  JDBC   jdbc:arrow-flight-sql://%[1]s/?useEncryption=false
  Shell  stillframe sql --server %[1]s
`

func (c *serveCommand) Run(ctx context.Context, out io.Writer) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()

	// The memory tier is on Go's heap, which would otherwise grow to twice its size.
	debug.SetMemoryLimit(c.TierMemory() + max(int64(c.Memory)/8, 256<<20))

	running, err := server.Start(c.Config)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, greeting, running.Addr())
	<-ctx.Done()
	return running.Close()
}
