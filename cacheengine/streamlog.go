package cacheengine

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/stillframe-dev/stillframe/internal/fault"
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
	session  *Session // whose grants are asked for at each use
	location string   // as the client gave it
	dir      string   // the same for all spellings of the location
}

// load returns the recorded position, or that of a new stream.
func (l streamLog) load() (position, error) {
	fresh := position{ID: strings.ToLower(rand.Text()), Batch: -1, After: -1, Through: -1, Committed: true}
	if l.dir == "" {
		return fresh, nil
	}
	root, ctx := l.session.root(), l.session.engine.life
	data, err := root.ReadFile(ctx, l.location+"/"+positionFile, maxPositionBytes)
	if fault.PathNotFound.Is(err) {
		// Batch ids would start again, and a sink that has seen them would drop the rows.
		if _, err = root.List(ctx, l.location+"/offsets"); err == nil {
			return fresh, fault.InvalidPlan.Errorf("%s holds a checkpoint of Spark's, which cannot be resumed here. %s", fault.Name(l.location), startAgain)
		} else if fault.PathNotFound.Is(err) {
			return fresh, nil
		}
	}
	if err != nil {
		return fresh, err
	}
	var at position
	if err := json.Unmarshal(data, &at); err != nil || at.ID == "" || at.After > at.Through {
		return fresh, fault.InvalidPlan.Errorf("The file %s in %s is damaged. %s", positionFile, fault.Name(l.location), startAgain)
	}
	return at, nil
}

// save replaces the position, durably. A crash leaves the old one or the new.
func (l streamLog) save(at position) error {
	if l.dir == "" {
		return nil
	}
	data, err := json.Marshal(at)
	if err != nil {
		return err
	}
	return l.session.root().WriteFile(l.session.engine.life, l.location+"/"+positionFile, data)
}
