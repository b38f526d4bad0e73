package main

import (
	"context"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/stillframe-dev/stillframe/server"
)

type serveCommand struct {
	server.Config `embed:""`
	File          configFile `name:"config" placeholder:"FILE" help:"YAML file whose keys are these flags' names."`
}

func (c *serveCommand) Run(ctx context.Context, out io.Writer) error {
	// The memory tier is on Go's heap, which would otherwise grow to twice its size.
	debug.SetMemoryLimit(c.TierMemory() + max(int64(c.Memory)/8, 256<<20))

	running, err := server.Start(c.Config)
	if err != nil {
		return err
	}
	_, _ = fmt.Fprintf(out, "Stillframe is listening on grpc://%s\n", running.Addr())
	<-ctx.Done()
	return running.Close()
}
