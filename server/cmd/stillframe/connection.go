package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

// connection holds the flags of every command that is a client of a server.
type connection struct {
	Server  string `default:"127.0.0.1:8815" placeholder:"ADDR" help:"Address of the server, after grpc+tls:// for TLS (default ${default})."`
	Session string `placeholder:"TOKEN" help:"Join this session, and leave it open, instead of starting one."`

	User       string `placeholder:"NAME" help:"Log in as this user, with the password in STILLFRAME_PASSWORD or from a prompt. With no user, an OIDC token in STILLFRAME_TOKEN logs in."`
	CA         string `name:"ca" placeholder:"FILE" help:"Use TLS, and trust these PEM authorities in place of the system's."`
	ClientCert string `placeholder:"FILE" help:"Use TLS, and log in with this PEM certificate."`
	ClientKey  string `placeholder:"FILE" help:"PEM private key of the client certificate."`
}

// options takes no password from a flag, which every user of the machine could see.
func (c *connection) options() (options []grpc.DialOption, err error) {
	if files := (stillframe.TLSFiles{CA: c.CA, Cert: c.ClientCert, Key: c.ClientKey}); files != (stillframe.TLSFiles{}) {
		secure, err := stillframe.WithTLS(files)
		if err != nil {
			return nil, err
		}
		options = append(options, secure)
	}
	if c.User == "" {
		if token := os.Getenv("STILLFRAME_TOKEN"); token != "" {
			options = append(options, stillframe.WithToken(token))
		}
		return options, nil
	}
	password := os.Getenv("STILLFRAME_PASSWORD")
	if password == "" {
		if !isTerminal(os.Stdin) {
			return nil, errors.New("there is no terminal to ask for the password: set STILLFRAME_PASSWORD")
		}
		password, err = askPassword("Password for " + c.User + ": ")
	}
	return append(options, stillframe.WithPassword(c.User, password)), err
}

// connected calls work with the session that the flags name. If they name none, it starts none.
func (c *connection) connected(ctx context.Context, work func(*stillframe.Client, *stillframe.Session) error) error {
	options, err := c.options()
	if err != nil {
		return err
	}
	client, err := stillframe.Dial(c.Server, options...)
	if err != nil {
		return err
	}
	defer client.Close()

	session := client.Session(c.Session)
	if err := session.Do(ctx, "keepAlive", nil, nil); status.Code(err) == codes.Unavailable {
		return fmt.Errorf("no server answers at %s: start one with stillframe serve, or set --server (%s)", c.Server, status.Convert(err).Message())
	} else if err != nil {
		return err
	}
	return work(client, session)
}

// inSession calls work with the session that the flags name, or with a new one that it then ends.
func (c *connection) inSession(ctx context.Context, work func(*stillframe.Session) error) error {
	return c.connected(ctx, func(client *stillframe.Client, session *stillframe.Session) (err error) {
		if c.Session == "" {
			if session, err = client.OpenSession(ctx, stillframe.Options{}); err != nil {
				return err
			}
			// If this fails, the server ends the session once it is idle.
			defer func() { _ = session.End(context.WithoutCancel(ctx)) }()
		}
		return work(session)
	})
}
