package files

import (
	"errors"
	"os"
	"syscall"
)

// Lock keeps other processes that call it away from a file or a folder, until
// the result is closed. Unless it is to wait, it fails if one has it already.
func Lock(path string, wait bool) (*os.File, error) {
	how := syscall.LOCK_EX
	if !wait {
		how |= syscall.LOCK_NB
	}
	for {
		file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0)
		if err != nil {
			return nil, err
		}
		if err := syscall.Flock(int(file.Fd()), how); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		locked, err := file.Stat()
		now, gone := os.Lstat(path)
		if err = errors.Join(err, gone); err == nil && os.SameFile(locked, now) {
			return file, nil
		}
		// The last holder may have put another in its place.
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
	}
}
