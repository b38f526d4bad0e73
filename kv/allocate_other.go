//go:build !linux

package kv

import "os"

// allocate does nothing: APFS copies on write, so no block can be set aside.
func allocate(*os.File, int64) error { return nil }
