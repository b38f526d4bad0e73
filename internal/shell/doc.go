// Package shell runs SQL from a terminal or a script, and prints the results.
// It is a client: it knows the server only through the Go library.
package shell
