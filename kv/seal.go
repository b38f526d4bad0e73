package kv

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/zeebo/xxh3"
)

const sealKey = "\x00seal"

// seal is written by every transaction. Its digest shows whether any record has
// been lost, changed or brought back. A log that has lost its end still matches
// its seal, so the witness, a file apart, says how far the sequence has come.
type seal struct {
	sequence uint64 // of transactions
	digest   uint64 // the sum of the entries' hashes
}

func (s seal) encode() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, s.sequence), s.digest)
}

// entry is what is needed to take a stored value out of the digest, and to delete its parts.
type entry struct {
	hash uint64
	head head
}

func entryOf(key string, value []byte) entry {
	e := entry{hash: xxh3.HashSeed(value, xxh3.HashString(key))}
	if !strings.HasPrefix(key, partMark) {
		e.head = headOf(value)
	}
	return e
}

// load reads every record, and checks them against their seal, and that against the witness.
func (s *Store) load(committed uint64) error {
	var digest uint64
	err := catch(func() error {
		return s.each("", func(_ *badger.Txn, key string, value []byte) error {
			if key == sealKey {
				s.seal = seal{sequence: binary.BigEndian.Uint64(value), digest: binary.BigEndian.Uint64(value[8:])}
				return nil
			}
			s.entries[key] = entryOf(key, value)
			digest += s.entries[key].hash
			return nil
		})
	})
	switch {
	case err != nil:
		return err
	case s.seal.sequence < committed:
		return fmt.Errorf("they end at write %d of %d", s.seal.sequence, committed)
	case digest != s.seal.digest:
		return errors.New("they do not match their checksum")
	}
	return nil
}

func damaged(dir string, cause error) error {
	reason, _, _ := strings.Cut(strings.TrimSpace(cause.Error()), "\n")
	return fmt.Errorf("the records in %s are damaged (%.200s): restore the whole data folder from a backup, or move %[1]s away and start again, "+
		"which ends all sessions and deletes their snapshots, but keeps tables and files", dir, reason)
}

// catch turns a panic, which is how Badger meets some damage, into an error.
func catch(read func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("%v", value)
		}
	}()
	return read()
}
