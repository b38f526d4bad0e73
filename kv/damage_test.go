package kv

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var flips = flag.Int("flips", 6, "how many bytes of each of Badger's files to flip, in turn")

const notes = Table[string]("notes")

// readFolder returns the files of a store as the death of its process would leave
// them, but for most of the zeros at the end of those that are mapped.
func readFolder(t *testing.T, dir string) map[string][]byte {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	folder := map[string][]byte{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		if ending := filepath.Ext(entry.Name()); ending == ".mem" || ending == ".vlog" || entry.Name() == "DISCARD" {
			for zeros := make([]byte, 4096); bytes.HasSuffix(content, zeros); {
				content = content[:len(content)-len(zeros)]
			}
			content = append(bytes.TrimRight(content, "\x00"), make([]byte, 32)...)
		}
		folder[entry.Name()] = content
	}
	return folder
}

func writeFolder(t *testing.T, folder map[string][]byte) string {
	dir := t.TempDir()
	for name, content := range folder {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return dir
}

func readNotes(t *testing.T, dir string, key []byte) (map[string]string, error) {
	store, err := Open(dir, key)
	if err != nil {
		return nil, err
	}
	found := map[string]string{}
	require.NoError(t, notes.Scan(store, "", func(key, note string) error { found[key] = note; return nil }))
	require.NoError(t, store.Close())
	return found, nil
}

// killedStore has two tables and a log, each of which replaces and deletes what the one before holds.
func killedStore(t *testing.T, key []byte) (folder map[string][]byte, want map[string]string) {
	dir, want := t.TempDir(), map[string]string{}
	for round := range 3 {
		store, err := Open(dir, key)
		require.NoError(t, err)
		for i := range 8 {
			name := fmt.Sprint((i + 3*round) % 10)
			if i%3 == round {
				delete(want, name)
				require.NoError(t, store.Commit(notes.Delete(name)))
				continue
			}
			want[name] = fmt.Sprint("round ", round)
			if round == 0 && i == 1 {
				want[name] = strings.Repeat("large", partSize/4)
			}
			require.NoError(t, store.Commit(notes.Put(name, want[name])))
		}
		folder = readFolder(t, dir)
		require.NoError(t, store.Close())
	}
	return folder, want
}

func TestDamageGivesTheRightRecordsOrAnError(t *testing.T) {
	for name, key := range map[string][]byte{"plain": nil, "encrypted": bytes.Repeat([]byte("k"), 32)} {
		t.Run(name, func(t *testing.T) {
			folder, want := killedStore(t, key)
			random := rand.New(rand.NewPCG(1, 2))
			refused := map[string]int{}
			try := func(file, damage string, content []byte) {
				changed := maps.Clone(folder)
				if changed[file] = content; content == nil {
					delete(changed, file)
				}
				dir := writeFolder(t, changed)
				defer os.RemoveAll(dir)
				found, err := readNotes(t, dir, key)
				if err != nil {
					require.ErrorContains(t, err, "away and start again", "%s %s", file, damage)
					refused[filepath.Ext(file)]++
					// What the first attempt has done to the files must not make them pass.
					found, err = readNotes(t, dir, key)
				}
				if err == nil {
					require.Equal(t, want, found, "%s %s", file, damage)
				}
			}
			for _, file := range slices.Sorted(maps.Keys(folder)) {
				content := folder[file]
				try(file, "removed", nil)
				try(file, "cut", content[:len(content)*2/3])
				// Lengths and checksums are at the ends, so half of the flips go there.
				places := random.Perm(len(content))[:min(*flips/2, len(content))]
				for _, at := range random.Perm(min(64, len(content)))[:min(*flips/4, 64, len(content))] {
					places = append(places, at, len(content)-1-at)
				}
				for _, at := range places {
					flipped := slices.Clone(content)
					flipped[at] ^= 1 << random.IntN(8)
					try(file, fmt.Sprint("flipped at ", at), flipped)
				}
			}
			t.Log("refused:", refused)
			require.Greater(t, refused[".mem"], 2)
			require.Greater(t, refused[".sst"], 4)
		})
	}
}

// A manifest that has lost its end drops a table, while the log still reaches the last commit.
func TestLostTableIsNoticed(t *testing.T) {
	folder, _ := killedStore(t, nil)
	folder["MANIFEST"] = folder["MANIFEST"][:len(folder["MANIFEST"])-1]
	_, err := readNotes(t, writeFolder(t, folder), nil)
	require.ErrorContains(t, err, "do not match their checksum")
}

func TestLossOfPowerIsNotDamage(t *testing.T) {
	dir := t.TempDir()
	store, err := Open(dir, nil)
	require.NoError(t, err)
	defer store.Close()
	stale := readFolder(t, dir)[witnessFile]
	require.NoError(t, store.Commit(notes.Put("a", "committed")))
	synced := len(readFolder(t, dir)["00001.mem"])
	large := strings.Repeat("x", 2*batchSize)
	require.NoError(t, store.Write(notes.Put("a", large)))
	require.NoError(t, store.Write(notes.Put("b", "written")))
	folder := readFolder(t, dir)

	states := []map[string]string{{"a": "committed"}, {"a": large}, {"a": large, "b": "written"}}
	log, witness := folder["00001.mem"], folder[witnessFile]
	witnesses := [][]byte{witness, stale, slices.Concat(stale[:sectorSize], witness[sectorSize:])}
	for i, hole := range []int{synced, synced + 100, len(log) * 3 / 4, len(log) - 300, len(log) - 60, len(log)} {
		// Any sector that was not synced may be missing, though later ones are there.
		folder["00001.mem"], folder[witnessFile] = slices.Clone(log), witnesses[i%len(witnesses)]
		clear(folder["00001.mem"][hole:min(hole+sectorSize, len(log))])
		found, err := readNotes(t, writeFolder(t, folder), nil)
		require.NoError(t, err)
		require.True(t, slices.ContainsFunc(states, func(state map[string]string) bool { return maps.Equal(state, found) }), "a hole at %d", hole)
	}
}
