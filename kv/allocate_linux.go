package kv

import (
	"errors"
	"os"
	"syscall"
)

// allocate gives the first bytes of a file their blocks, where the file system can.
func allocate(file *os.File, bytes int64) error {
	for {
		switch err := syscall.Fallocate(int(file.Fd()), 0, 0, bytes); {
		case errors.Is(err, errors.ErrUnsupported):
			return nil
		case !errors.Is(err, syscall.EINTR):
			return err
		}
	}
}
