// Soak runs many clients against a server that it kills and restarts, and checks
// every answer against the clients' models. At the end the server must be back at
// the memory, goroutines, files and disk that it began with. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"
)

// soak is what the clients of a run share.
type soak struct {
	// ctx ends at the first failure, which is its cause.
	ctx    context.Context
	fail   context.CancelCauseFunc
	server *server
	seed   uint64

	mu     sync.Mutex
	counts map[string]int
}

func main() {
	binary := flag.String("binary", "bin/stillframe", "the server")
	length := flag.Duration("time", 10*time.Minute, "how long the clients work")
	clients := flag.Int("clients", 32, "how many work at once")
	seed := flag.Uint64("seed", rand.Uint64N(1e6), "decides the clients' choices, but not their timing")
	flag.Parse()

	dir, err := os.MkdirTemp("", "stillframe-soak-")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d clients for %s, seed %d\n", *clients, *length, *seed)
	s := &soak{seed: *seed, counts: map[string]int{}}
	s.ctx, s.fail = context.WithCancelCause(context.Background())
	s.server = &server{binary: *binary, dir: dir, fail: s.fail}
	err = s.run(*clients, *length)
	s.server.kill()
	if err = errors.Join(err, s.server.loggedErrors()); err != nil {
		log.Fatalf("FAILED: %v\nThe server's folders and log are in %s", err, dir)
	}
	if err := os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
	fmt.Println("ok")
}

func (s *soak) run(count int, length time.Duration) error {
	if err := s.server.start(); err != nil {
		return err
	}
	clients := make([]*client, count)
	for i := range clients {
		clients[i] = s.newClient(i)
	}
	start, err := s.server.level()
	if err != nil {
		return err
	}
	each(clients[:1], (*client).createSharedTables)
	each(clients, (*client).createOwnTables)

	end := time.Now().Add(length)
	var killer sync.WaitGroup
	// A restart would hide a leak, so the second half has none.
	killer.Go(func() { s.killUntil(end.Add(-length/2), min(length/6, 20*time.Second)) })
	each(clients, func(c *client) { c.workUntil(end) })
	killer.Wait()
	loaded, err := s.server.level()
	each(clients, (*client).checkAndClear)
	each(clients[:1], (*client).dropTables)
	each(clients, (*client).hangUp)

	for _, name := range slices.Sorted(maps.Keys(s.counts)) {
		fmt.Printf("%8d %s\n", s.counts[name], name)
	}
	if s.ctx.Err() != nil {
		return context.Cause(s.ctx)
	} else if err != nil {
		return err
	}
	return s.server.awaitLevel(start, loaded)
}

// each runs a step for all clients at once.
func each(clients []*client, step func(*client)) {
	var running sync.WaitGroup
	for _, c := range clients {
		running.Go(func() { step(c) })
	}
	running.Wait()
}

func (s *soak) killUntil(end time.Time, meanPause time.Duration) {
	random := rand.New(rand.NewPCG(s.seed, 0))
	for {
		pause := time.Duration(random.Int64N(int64(2 * meanPause)))
		if time.Until(end) < pause {
			return
		}
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(pause):
		}
		s.server.kill()
		s.count("kills of the server")
		if err := s.server.start(); err != nil {
			s.fail(err)
		}
	}
}

func (s *soak) count(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[what]++
}
