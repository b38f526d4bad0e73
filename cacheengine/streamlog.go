package cacheengine

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/fault"
	"github.com/stillframe-dev/stillframe/internal/files"
)

const (
	positionFile     = "_stream.json"
	maxPositionBytes = 4096
)

// position is how far a stream has come: the last batch that it handed out.
type position struct {
	ID    string `json:"id"`
	Table string `json:"table"`
	// Batch is -1 before the first. After and Through are as in lineage.Batch.
	Batch     int64 `json:"batch"`
	After     int64 `json:"after"`
	Through   int64 `json:"through"`
	Committed bool  `json:"committed"`
}

// streamLog keeps a position in a checkpoint location. With no location it keeps nothing.
type streamLog struct {
	root     func() *files.Root // as the policy is now
	location string             // as the client gave it
	dir      string
}

// load returns the recorded position, or that of a new stream.
func (l streamLog) load() (position, error) {
	fresh := position{ID: strings.ToLower(rand.Text()), Batch: -1, After: -1, Through: -1, Committed: true}
	if l.dir == "" {
		return fresh, nil
	}
	path, err := l.root().Resolve(l.location+"/"+positionFile, true)
	if err != nil {
		return fresh, err
	}
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		// Batch ids would start again, and a sink that has seen them would drop the rows.
		if _, err := os.Lstat(filepath.Join(l.dir, "offsets")); err == nil {
			return fresh, fault.InvalidPlan.Errorf("%s holds a checkpoint of Spark's, which cannot be resumed here. %s", fault.Name(l.location), startAgain)
		}
		return fresh, nil
	} else if err != nil {
		return fresh, files.WriteFailed(l.location, err)
	}
	defer file.Close()
	var at position
	if err := json.NewDecoder(io.LimitReader(file, maxPositionBytes)).Decode(&at); err != nil || at.ID == "" || at.After > at.Through {
		return fresh, fault.InvalidPlan.Errorf("The file %s in %s is damaged. %s", positionFile, fault.Name(l.location), startAgain)
	}
	return at, nil
}

// save replaces the position, durably. A crash leaves the old one or the new.
func (l streamLog) save(at position) error {
	if l.dir == "" {
		return nil
	}
	if _, _, err := l.root().Folder(l.location, true); err != nil {
		return err
	}
	data, err := json.Marshal(at)
	if err != nil {
		return err
	}
	if err := files.MakeDirs(l.dir); err != nil {
		return files.WriteFailed(l.location, err)
	}
	draft, err := os.CreateTemp(l.dir, ".stream-*.tmp")
	if err != nil {
		return files.WriteFailed(l.location, err)
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return files.WriteFailed(l.location, files.Publish(draft.Name(), filepath.Join(l.dir, positionFile)))
}
