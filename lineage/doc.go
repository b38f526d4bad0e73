// Package lineage owns plans, frames and tombstones, and decides what a frame
// reads: a walk from the frame towards its sources stops at the first snapshot,
// and fails at a tombstone. It keeps each session's frames in memory and writes
// every change through to package kv.
//
// It opens no file and builds no query. The query text in a Step is opaque here.
package lineage
