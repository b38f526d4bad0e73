package kv

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	"github.com/dgraph-io/badger/v4"
)

// A large record is stored in parts, which keeps it out of Badger's value log.
// That log is not ordered with the write-ahead log, so a loss of power could
// leave a record that points to nothing, which looks like damage.
const (
	partSize = 64 << 10
	// partMark begins the keys of parts, and the value that stands for them. No JSON begins so.
	partMark = "\x01"
)

// head is what is stored in place of a large record: partMark, a random name,
// a colon and the number of parts. It is empty for a small one.
type head string

func headOf(value []byte) head {
	if len(value) == 0 || value[0] != partMark[0] {
		return ""
	}
	return head(value)
}

func (h head) keys() []string {
	_, count, _ := strings.Cut(string(h), ":")
	n, _ := strconv.Atoi(count) // 0 for a small record
	keys := make([]string, n)
	for i := range keys {
		keys[i] = string(h) + "/" + strconv.Itoa(i)
	}
	return keys
}

// split replaces each large record with its parts and then its head, so that a
// crash among them leaves the record as it was.
func split(changes []Change) ([]Change, error) {
	small := make([]Change, 0, len(changes))
	for _, change := range changes {
		if change.err != nil {
			return nil, change.err
		}
		if len(change.value) > partSize {
			parts := slices.Collect(slices.Chunk(change.value, partSize))
			h := head(partMark + rand.Text() + ":" + strconv.Itoa(len(parts)))
			for i, key := range h.keys() {
				small = append(small, Change{key: key, value: parts[i]})
			}
			change.value = []byte(h)
		}
		small = append(small, change)
	}
	return small, nil
}

// join returns the record that a stored value stands for.
func join(txn *badger.Txn, value []byte) (record []byte, err error) {
	h := headOf(value)
	if h == "" {
		return value, nil
	}
	for _, key := range h.keys() {
		item, err := txn.Get([]byte(key))
		if err == nil {
			err = item.Value(func(part []byte) error { record = append(record, part...); return nil })
		}
		if err != nil {
			return nil, err
		}
	}
	return record, nil
}

// strayParts returns the deletes of the parts that a crash left without a head.
func (s *Store) strayParts() (deletes []Change) {
	owned := map[string]bool{}
	for _, entry := range s.entries {
		for _, key := range entry.head.keys() {
			owned[key] = true
		}
	}
	for key := range s.entries {
		if strings.HasPrefix(key, partMark) && !owned[key] {
			deletes = append(deletes, Change{key: key})
		}
	}
	return deletes
}
