package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	stillframe "github.com/stillframe-dev/stillframe/clients/go"
)

// hung is how long a call may take before the run fails.
const hung = 3 * time.Minute

// client is one program that uses the server, through the Go client and Flight SQL. It runs on one goroutine at a time.
type client struct {
	*soak
	*rand.Rand
	number int
	story  string // what it is doing, for a failure's message

	native *stillframe.Client
	sql    *flightsql.Client

	socketsMu sync.Mutex
	sockets   []*net.TCPConn
	drops     atomic.Int64
	calm      [2]int64 // the server's changes and the drops, as of some answered calls ago
	gentle    bool     // whether it has stopped cutting its own calls

	session     *stillframe.Session
	classic     bool
	frames      []*frame
	ended       *stillframe.Session
	abandoned   *stillframe.Reader
	checkpoints []checkpoint

	batches                                      int64
	shared, contested, own, folder, temp, source *ledger
}

func (s *soak) newClient(number int) *client {
	c := &client{soak: s, number: number, Rand: rand.New(rand.NewPCG(s.seed, uint64(number)+1))}
	options := []grpc.DialOption{
		grpc.WithContextDialer(c.dial), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.WaitForReady(true)),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: 50 * time.Millisecond, Multiplier: 1, MaxDelay: time.Second}, MinConnectTimeout: hung}),
	}
	const target = "passthrough:///127.0.0.1" // dial knows the port
	var errNative, errSQL error
	c.native, errNative = stillframe.Dial(target, options...)
	c.sql, errSQL = flightsql.NewClient(target, nil, nil, options...)
	if err := errors.Join(errNative, errSQL); err != nil {
		s.fail(err)
	}
	return c
}

func (c *client) dial(ctx context.Context, _ string) (net.Conn, error) {
	socket, err := c.server.dial(ctx)
	if err == nil {
		c.socketsMu.Lock()
		defer c.socketsMu.Unlock()
		c.sockets = append(c.sockets, socket.(*net.TCPConn))
	}
	return socket, err
}

// drop resets the client's connections, as the crash of a program does.
func (c *client) drop() {
	c.socketsMu.Lock()
	defer c.socketsMu.Unlock()
	c.drops.Add(1)
	for _, socket := range c.sockets {
		_, _ = socket.SetLinger(0), socket.Close() // it may be closed already
	}
	c.sockets = nil
}

func (c *client) hangUp() { c.check(errors.Join(c.native.Close(), c.sql.Close())) }

// require fails the run, and ends the client's goroutine, unless a condition holds.
func (c *client) require(holds bool, format string, args ...any) {
	if !holds {
		c.fail(fmt.Errorf("client %d, in %s: %s", c.number, c.story, fmt.Sprintf(format, args...)))
	}
	if c.ctx.Err() != nil {
		runtime.Goexit()
	}
}

func (c *client) check(err error) { c.require(err == nil, "%v", err) }

// try makes a call, and now and then cuts it short. It reports whether an answer came, which must be
// success or an error of an allowed class. With no answer the call may take effect, and even some time later.
func (c *client) try(call func(context.Context) error, allowed ...string) (class string, answered bool) {
	ctx, cancel := context.WithTimeout(c.ctx, hung)
	defer cancel()
	// From 0.1 ms to 1.6 s, so that calls are cut at every stage however loaded the machine is.
	soon := 100 * time.Microsecond << c.IntN(15)
	switch choice := c.IntN(40); {
	case c.gentle:
	case choice < 5:
		defer time.AfterFunc(soon, cancel).Stop()
	case choice == 5:
		defer time.AfterFunc(soon, c.drop).Stop()
	}

	upsets := c.server.changes.Load() + c.drops.Load()
	err := call(ctx)
	c.require(!errors.Is(ctx.Err(), context.DeadlineExceeded), "a call hung")
	if class = classOf(err); err == nil || slices.Contains(allowed, class) {
		c.count("calls answered")
		c.calm = [2]int64{c.calm[1], upsets}
		return class, true
	}
	// Arrow's Flight SQL client passes on the bare io.EOF of a send on a broken call.
	switch code, broken := status.Code(err), errors.Is(err, io.EOF); {
	case ctx.Err() != nil && (broken || code == codes.Canceled || errors.Is(err, context.Canceled)):
		c.count("calls cancelled")
	case class == "" && (broken || code == codes.Unavailable) && c.server.changes.Load()+c.drops.Load() != c.calm[0]:
		c.count("calls cut by a disconnect or a kill")
	default:
		c.check(err)
	}
	return "", false
}

// insist repeats a call until it is answered.
func (c *client) insist(call func(context.Context) error, allowed ...string) (class string) {
	for answered := false; !answered; {
		class, answered = c.try(call, allowed...)
	}
	return class
}

// get is insist for a call with a result.
func get[Result any](c *client, call func(context.Context) (Result, error)) (result Result) {
	c.insist(func(ctx context.Context) (err error) {
		result, err = call(ctx)
		return err
	})
	return result
}

func pick[Item any](c *client, items ...Item) Item { return items[c.IntN(len(items))] }
