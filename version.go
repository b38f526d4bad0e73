// Package stillframe holds the version that the server and its clients are released under.
package stillframe

import (
	_ "embed"
	"strings"
)

// The file is in the Python package, because pip builds that from its own folder alone.
//
//go:embed clients/python/stillframe/VERSION
var version string

// Version returns the release's number, such as 1.2.0.
func Version() string { return strings.TrimSpace(version) }
