package stillframe

import (
	"context"
	"time"
)

// SessionInfo describes a session.
type SessionInfo struct {
	// ID names the session in lists and logs. It is not its token.
	ID       string    `json:"id"`
	User     string    `json:"user"`
	Opened   time.Time `json:"opened"`
	LastUsed time.Time `json:"lastUsed"`
	// ExpiresAt is when it ends if it is not used again.
	ExpiresAt time.Time `json:"expiresAt"`
	// Calls counts those that are running.
	Calls     int64 `json:"calls"`
	Frames    int64 `json:"frames"`
	Snapshots int64 `json:"snapshots"`
	Bytes     int64 `json:"bytes"`
}

// SnapshotInfo describes stored rows that a session holds.
type SnapshotInfo struct {
	// Session is a SessionInfo's ID.
	Session string `json:"session"`
	User    string `json:"user"`
	// Frame is empty for a copy of classic mode.
	Frame string `json:"frame"`
	// Name is that of a view of the frame, if there is one.
	Name string `json:"name"`
	// Kind is cache, upload, checkpoint or copy.
	Kind    string    `json:"kind"`
	Rows    int64     `json:"rows"`
	Bytes   int64     `json:"bytes"`
	Created time.Time `json:"created"`
	// Reads counts the queries that have read it since the server started.
	Reads     int64     `json:"reads"`
	InMemory  bool      `json:"inMemory"`
	Cluster   string    `json:"cluster,omitempty"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// ListSessions lists the user's sessions, or for an admin everyone's, newest first.
// Like ListSnapshots and Terminate, it also works on Client.Session("").
func (s *Session) ListSessions(ctx context.Context) ([]SessionInfo, error) {
	var result struct{ Sessions []SessionInfo }
	err := s.Do(ctx, "listSessions", nil, &result)
	return result.Sessions, err
}

// ListSnapshots lists the snapshots of the sessions that ListSessions gives, newest first.
func (s *Session) ListSnapshots(ctx context.Context) ([]SnapshotInfo, error) {
	var result struct{ Snapshots []SnapshotInfo }
	err := s.Do(ctx, "listSnapshots", nil, &result)
	return result.Snapshots, err
}

// Terminate ends a session that ListSessions gives. It takes its ID, or at least
// the first 8 characters, and returns the whole.
func (s *Session) Terminate(ctx context.Context, id string) (string, error) {
	var result struct{ ID string }
	err := s.Do(ctx, "terminateSession", map[string]string{"id": id}, &result)
	return result.ID, err
}
