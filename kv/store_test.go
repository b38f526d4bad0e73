package kv

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRecordsOutliveTheStore(t *testing.T) { testReopening(t, nil) }

func TestEncryptedRecordsOutliveTheStore(t *testing.T) {
	testReopening(t, []byte(strings.Repeat("k", 32)))
}

func testReopening(t *testing.T, secret []byte) {
	dir, notes := t.TempDir(), Table[string]("notes")
	store, err := Open(dir, secret)
	require.NoError(t, err)
	// More than one of Badger's transactions holds, and one record for its value log.
	want := map[string]string{"a/huge": strings.Repeat("x", 20<<20)}
	for i := range 500 {
		want[fmt.Sprint("a/", i)] = strings.Repeat("y", 10<<10)
	}
	changes := []Change{notes.Put("b/other", ""), notes.Put("a/gone", ""), notes.Delete("a/gone")}
	for key, note := range want {
		changes = append(changes, notes.Put(key, note))
	}
	require.NoError(t, store.Commit(changes...))
	require.NoError(t, store.Close())

	// What a crash can leave behind.
	require.NoError(t, os.WriteFile(filepath.Join(dir, "00099.mem"), nil, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "000099.vlog"), nil, 0o600))

	store, err = Open(dir, secret)
	require.NoError(t, err)
	got := map[string]string{}
	require.NoError(t, notes.Scan(store, "a/", func(key, note string) error { got[key] = note; return nil }))
	require.Equal(t, want, got)
	require.NoError(t, store.Close())
}

func TestNewerFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	store, err := Open(dir, nil)
	require.NoError(t, err)
	require.NoError(t, store.Commit(format.Put("", FormatVersion+1)))
	require.NoError(t, store.Close())
	_, err = Open(dir, nil)
	require.ErrorContains(t, err, "run a newer stillframe")
}
