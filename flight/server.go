package flight

import (
	"context"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
)

// handshakeTimeout is how long a new connection may take to finish TLS and start HTTP/2.
const handshakeTimeout = 20 * time.Second

// Server serves an engine over Arrow Flight, with gRPC's health service beside it.
type Server struct {
	grpc    *grpc.Server
	traffic *traffic
}

// Serve takes connections until Drain or Stop.
func (s *Server) Serve(socket net.Listener) error {
	return s.grpc.Serve(notingListener{socket, s.traffic})
}

// Stopping reports whether Drain or Stop has been called.
func (s *Server) Stopping() bool { return s.traffic.stopping.Err() != nil }

// Drain refuses new calls and ends those that have no end of their own. It returns
// once the others have finished and their results have left, or else when ctx
// ends. Health checks are answered for as long as calls run. Stop must follow.
func (s *Server) Drain(ctx context.Context) (finished bool) {
	s.traffic.refuse()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		s.traffic.running.Wait()
		s.traffic.hangUp()
		s.grpc.GracefulStop() // a call's last messages can still be waiting for a slow client
	}()
	select {
	case <-drained:
		return true
	case <-ctx.Done():
		return false
	}
}

// Stop ends all calls and connections at once.
func (s *Server) Stop() {
	s.traffic.refuse()
	s.traffic.hangUp()
	s.grpc.Stop()
}

// traffic knows what a stop has to wait for, and what it must not.
type traffic struct {
	stopping context.Context
	stop     context.CancelFunc

	mu      sync.Mutex
	running sync.WaitGroup // the calls, added to under mu until stopping ends
	// silent holds the new connections that have made no call, by their other end.
	// gRPC cannot stop while one is in its handshake. It is nil after hangUp.
	silent map[net.Addr]net.Conn
}

func newTraffic() *traffic {
	t := &traffic{silent: map[net.Addr]net.Conn{}}
	t.stopping, t.stop = context.WithCancel(context.Background())
	return t
}

// admit counts a call as running, unless the server is stopping.
func (t *traffic) admit(from net.Addr) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.silent, from)
	if t.stopping.Err() != nil {
		return false
	}
	t.running.Add(1)
	return true
}

func (t *traffic) refuse() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stop()
}

// hangUp closes the connections that have made no call, and from now on each new one.
func (t *traffic) hangUp() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, conn := range t.silent {
		_ = conn.Close() // it may have closed already
	}
	t.silent = nil
}

func (t *traffic) connected(conn net.Conn) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.silent == nil {
		_ = conn.Close() // which fails its handshake
		return
	}
	from := conn.RemoteAddr()
	t.silent[from] = conn
	time.AfterFunc(handshakeTimeout, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.silent, from)
	})
}

type notingListener struct {
	net.Listener
	traffic *traffic
}

func (l notingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.traffic.connected(conn)
	}
	return conn, err
}
