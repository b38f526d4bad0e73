package kv

import (
	"encoding/json"
	"fmt"

	"github.com/dgraph-io/badger/v4"
)

// Table names a set of records of one type, stored as JSON under text keys.
type Table[Record any] string

// Change is one put or delete, for Store.Write or Store.Commit.
type Change struct {
	key   string
	value []byte // nil deletes
	err   error
}

func (t Table[Record]) key(key string) string { return string(t) + "/" + key }

// Put stores a record.
func (t Table[Record]) Put(key string, record Record) Change {
	value, err := json.Marshal(record)
	return Change{key: t.key(key), value: value, err: err}
}

// Delete removes a record, if there is one.
func (t Table[Record]) Delete(key string) Change { return Change{key: t.key(key)} }

// Scan visits the records whose keys start with prefix, in the order of their
// keys. visit must not use the store.
func (t Table[Record]) Scan(store *Store, prefix string, visit func(key string, record Record) error) error {
	store.mu.Lock()
	defer store.mu.Unlock()
	if err := store.ensureOpen(); err != nil {
		return err
	}
	return store.each(t.key(prefix), func(txn *badger.Txn, key string, value []byte) error {
		var record Record
		value, err := join(txn, value)
		if err == nil {
			err = json.Unmarshal(value, &record)
		}
		if err != nil {
			return fmt.Errorf("read record %s: %w", key, err)
		}
		return visit(key[len(t)+1:], record)
	})
}
