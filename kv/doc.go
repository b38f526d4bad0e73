// Package kv stores small typed records in Badger, and is the only package
// that imports it. It owns the format version of the data folder. It does not
// know what the records mean.
package kv
