package kv

import (
	"crypto/rand"
	"encoding/base64"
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
	// More than one of Badger's transactions holds, and one record in many parts.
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

func TestSpaceOfReplacedRecordsComesBack(t *testing.T) {
	dir, notes := t.TempDir(), Table[string]("notes")
	store, err := Open(dir, nil)
	require.NoError(t, err)
	noise := make([]byte, 3<<18)
	for range 80 { // ten logs of text that does not compress
		_, _ = rand.Read(noise)
		require.NoError(t, store.Write(notes.Put("only", base64.StdEncoding.EncodeToString(noise))))
	}
	require.Len(t, store.entries, 18, "the head and the parts of one record")
	require.NoError(t, store.Close())
	size := 0
	for _, content := range readFolder(t, dir) {
		size += len(content)
	}
	require.Less(t, size, (maxFresh+1)*renewAt, "of 80 MiB")
}

// The allocated log is enough only if the store never counts less than Badger does.
func TestBadgerNeverStartsALogByItself(t *testing.T) {
	dir, notes := t.TempDir(), Table[int]("n")
	store, err := Open(dir, nil)
	require.NoError(t, err)
	defer store.Close()
	changes := make([]Change, 1000)
	for round := 0; store.logged < logSize-len(changes)*200; round++ {
		for i := range changes {
			changes[i] = notes.Put(fmt.Sprint(round, i), i)
			store.logged += entryCost + len(changes[i].key) + len(changes[i].value)
		}
		require.NoError(t, store.apply(changes))
	}
	require.NoFileExists(t, filepath.Join(dir, "00002.mem"))
	require.Less(t, len(readFolder(t, dir)["00001.mem"]), store.logged)
}
