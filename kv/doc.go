// Package kv stores small typed records in Badger, and is the only package
// that imports it. It owns the format version of the data folder. It does not
// know what the records mean.
//
// It makes up for two habits of Badger's. Badger writes through memory maps, so
// a full disk kills the process: see room.go. And it drops what fails a checksum
// without a word, which would bring deleted records back: see seal.go.
package kv
