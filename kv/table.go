package kv

import (
	"encoding/json"
	"fmt"

	"github.com/dgraph-io/badger/v4"
)

// Table names a set of records of one type, stored as JSON under text keys.
type Table[Record any] string

// Change is one put or delete, for Store.Write or Store.Commit.
type Change func(*badger.Txn) error

func (t Table[Record]) key(key string) []byte { return []byte(string(t) + "/" + key) }

// Put stores a record.
func (t Table[Record]) Put(key string, record Record) Change {
	value, err := json.Marshal(record)
	return func(txn *badger.Txn) error {
		if err != nil {
			return err
		}
		return txn.Set(t.key(key), value)
	}
}

// Delete removes a record, if there is one.
func (t Table[Record]) Delete(key string) Change {
	return func(txn *badger.Txn) error { return txn.Delete(t.key(key)) }
}

// Scan visits the records whose keys start with prefix, in the order of their keys.
func (t Table[Record]) Scan(store *Store, prefix string, visit func(key string, record Record) error) error {
	return store.db.View(func(txn *badger.Txn) error {
		items := txn.NewIterator(badger.IteratorOptions{Prefix: t.key(prefix)})
		defer items.Close()
		for items.Rewind(); items.Valid(); items.Next() {
			key := string(items.Item().Key()[len(t)+1:])
			var record Record
			if err := items.Item().Value(func(value []byte) error { return json.Unmarshal(value, &record) }); err != nil {
				return fmt.Errorf("read record %s/%s: %w", string(t), key, err)
			}
			if err := visit(key, record); err != nil {
				return err
			}
		}
		return nil
	})
}
