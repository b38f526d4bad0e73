package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// gauges are what must come back, and how far above its start each may stay.
var gauges = []struct {
	name   string
	margin int64
	read   func(*server) (int64, error)
}{
	// Badger's two memtables and its block cache, the pool of DuckDB connections, and threads' stacks.
	{"memory, MiB", 96, (*server).memory},
	{"goroutines", 2, func(s *server) (int64, error) { return s.metric("go_goroutines") }},
	// Badger's tables.
	{"open files", 8, func(s *server) (int64, error) { return s.metric("process_open_fds") }},
	// Badger drops deleted records only as it compacts.
	{"records on disk, MiB", 48, func(s *server) (int64, error) { return s.onDisk(true, 1<<20) }},
	{"all else on disk, bytes", 0, func(s *server) (int64, error) { return s.onDisk(false, 1) }},
}

// level reads every gauge.
func (s *server) level() (values []int64, err error) {
	for _, gauge := range gauges {
		value, failure := gauge.read(s)
		values, err = append(values, value), errors.Join(err, failure)
	}
	return values, err
}

// awaitLevel gives the server time to come back to its start, and prints where it got to.
func (s *server) awaitLevel(start, loaded []int64) error {
	for end := time.Now().Add(time.Minute); ; time.Sleep(time.Second) {
		now, err := s.level()
		table := fmt.Sprintf("%-24s %10s %10s %10s %10s\n", "", "start", "loaded", "end", "margin")
		for i, gauge := range gauges {
			table += fmt.Sprintf("%-24s %10d %10d %10d %10d\n", gauge.name, start[i], loaded[i], now[i], gauge.margin)
			if now[i] > start[i]+gauge.margin {
				err = errors.Join(err, fmt.Errorf("not back at the starting level: %s", gauge.name))
			}
		}
		if err == nil || time.Now().After(end) {
			fmt.Print(table)
			return err
		}
	}
}

// memory leaves out mapped files, such as the program's own, which the kernel can take back.
func (s *server) memory() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Pid))
	if err != nil {
		return 0, err
	}
	kib, err := numberAfter("RssAnon:", status)
	return kib >> 10, err
}

func (s *server) metric(name string) (int64, error) {
	defer http.DefaultClient.CloseIdleConnections()
	response, err := http.Get("http://" + s.http + "/metrics")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err
	}
	return numberAfter(name, text)
}

func numberAfter(name string, text []byte) (int64, error) {
	match := regexp.MustCompile(`(?m)^` + name + `\s+(\d+)`).FindSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("the server reports no %s", name)
	}
	return strconv.ParseInt(string(match[1]), 10, 64)
}

// onDisk measures either Badger's files, or all the others. Badger's are sparse, so it counts blocks.
func (s *server) onDisk(records bool, unit int64) (int64, error) {
	var bytes int64
	err := filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path != s.path("server.log") && strings.HasPrefix(path, s.path("data/meta")) == records {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				bytes += info.Sys().(*syscall.Stat_t).Blocks * 512
			}
		}
		if errors.Is(err, fs.ErrNotExist) { // the server is deleting
			return nil
		}
		return err
	})
	return bytes / unit, err
}
