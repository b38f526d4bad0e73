package main

import (
	"context"
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

// connection holds the flags of every command that is a client of a server.
type connection struct {
	Server  string `default:"127.0.0.1:8815" placeholder:"ADDR" help:"Address of the server (default ${default})."`
	Session string `placeholder:"TOKEN" help:"Join this session, and leave it open, instead of starting one."`
}

// inSession calls work with the session that the flags name, or with a new one that it then ends.
func (c *connection) inSession(ctx context.Context, work func(*stillframe.Session) error) error {
	client, err := stillframe.Dial(c.Server)
	if err != nil {
		return err
	}
	defer client.Close()

	session := client.Session(c.Session)
	if c.Session == "" {
		session, err = client.OpenSession(ctx, stillframe.Options{})
	} else {
		err = session.Do(ctx, "keepAlive", nil, nil)
	}
	if status.Code(err) == codes.Unavailable {
		return fmt.Errorf("no server answers at %s: start one with stillframe serve, or set --server (%s)", c.Server, status.Convert(err).Message())
	} else if err != nil {
		return err
	}
	if c.Session == "" {
		// If this fails, the server ends the session once it is idle.
		defer func() { _ = session.End(context.WithoutCancel(ctx)) }()
	}
	return work(session)
}
