package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"sync/atomic"
)

// server is the process under test. Each start has new ports.
type server struct {
	binary, dir string
	fail        func(error)

	// changes counts kills and starts, so a client can tell whether one explains a broken call.
	changes atomic.Int64

	up           sync.RWMutex
	flight, http string // "" while it is down
	process      *os.Process
	ended        chan struct{}
}

func (s *server) path(name string) string { return filepath.Join(s.dir, name) }

func (s *server) start() error {
	s.up.Lock()
	defer s.up.Unlock()
	defer s.changes.Add(1)
	log, err := os.OpenFile(s.path("server.log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err = errors.Join(err, os.MkdirAll(s.path("files"), 0o700)); err != nil {
		return err
	}
	defer log.Close()
	command := exec.Command(s.binary, "serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0",
		"--data", s.path("data"), "--files", s.path("files"), "--memory", "4GiB")
	command.Stderr = log
	greeting, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	address := regexp.MustCompile(`(grpc|http)://([\d.:]+)`)
	found := map[string]string{}
	for lines := bufio.NewScanner(greeting); len(found) < 2 && lines.Scan(); {
		if match := address.FindStringSubmatch(lines.Text()); match != nil {
			found[match[1]] = match[2]
		}
	}
	s.flight, s.http, s.process, s.ended = found["grpc"], found["http"], command.Process, make(chan struct{})
	go func(ended chan struct{}, life int64) {
		defer close(ended)
		if err := command.Wait(); s.changes.Load() <= life {
			s.fail(fmt.Errorf("the server ended by itself: %w", err))
		}
	}(s.ended, s.changes.Load()+1)
	if len(found) < 2 {
		return errors.New("the server did not start")
	}
	return nil
}

func (s *server) kill() {
	s.up.Lock()
	defer s.up.Unlock()
	if s.process != nil {
		s.changes.Add(1)
		_ = s.process.Kill() // if it had ended, that is reported already
		<-s.ended
		s.flight, s.http, s.process = "", "", nil
	}
}

func (s *server) dial(ctx context.Context) (net.Conn, error) {
	s.up.RLock()
	defer s.up.RUnlock()
	if s.flight == "" {
		return nil, errors.New("the server is down")
	}
	return new(net.Dialer).DialContext(ctx, "tcp", s.flight)
}

// loggedErrors reports the failures that reached no client.
func (s *server) loggedErrors() error {
	log, err := os.ReadFile(s.path("server.log"))
	if lines := regexp.MustCompile(`.*\bERROR\b.*`).FindAll(log, -1); lines != nil {
		return fmt.Errorf("the server logged %d errors, such as: %s", len(lines), lines[0])
	}
	return err
}
