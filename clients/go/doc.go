// Package stillframe is the Go client of a Stillframe server. It opens
// sessions, builds plans, calls the caching verbs and reads Arrow batches.
// Every rule lives in the server; this package needs no cgo.
package stillframe
