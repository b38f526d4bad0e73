package stillframe

import (
	"context"
	"time"
)

// Options are a session's options. The zero value is the default.
type Options struct {
	// Strict refuses what Databricks serverless compute refuses.
	Strict bool `json:"strict,omitempty"`
	// CacheMode is "snapshot", the default, or "classic".
	CacheMode string `json:"cacheMode,omitempty"`
	// CheckpointDir is the folder that checkpoints go to.
	CheckpointDir string `json:"checkpointDir,omitempty"`
	// TimeZone is an IANA name. The default is UTC.
	TimeZone string `json:"timeZone,omitempty"`
}

// Session owns frames and their snapshots. It is safe for concurrent use.
type Session struct {
	client *Client
	token  string
	// ExpiresAt is when a session that OpenSession returned ends at the latest.
	ExpiresAt     time.Time
	stopKeepAlive func()
}

// OpenSession starts a session, and keeps it alive until End or Detach.
func (c *Client) OpenSession(ctx context.Context, options Options) (*Session, error) {
	var opened struct {
		Session     string    `json:"session"`
		ExpiresAt   time.Time `json:"expiresAt"`
		IdleSeconds float64   `json:"idleSeconds"`
	}
	if err := c.Session("").Do(ctx, "openSession", map[string]any{"options": options}, &opened); err != nil {
		return nil, err
	}
	s := c.Session(opened.Session)
	s.ExpiresAt = opened.ExpiresAt
	s.keepAlive(time.Duration(opened.IdleSeconds * float64(time.Second) / 4))
	return s, nil
}

// Session joins the session that has this token, and sends it no keep-alives.
// With an empty token, calls carry no session and can only read.
func (c *Client) Session(token string) *Session {
	return &Session{client: c, token: token, stopKeepAlive: func() {}}
}

func (s *Session) keepAlive(every time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	s.stopKeepAlive = func() { cancel(); <-stopped }
	go func() {
		defer close(stopped)
		for tick := time.Tick(every); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			// Any other failure may be a restart, which the session survives.
			if err := s.Do(ctx, "keepAlive", nil, nil); Class(err) == "SESSION_EXPIRED" {
				return
			}
		}
	}()
}

// Token returns the secret by which another client can join the session.
func (s *Session) Token() string { return s.token }

// Detach stops the keep-alives, and leaves the session to the idle limit.
func (s *Session) Detach() { s.stopKeepAlive() }

// End ends the session, and with it all of its frames and snapshots.
func (s *Session) End(ctx context.Context) error {
	s.Detach()
	return s.Do(ctx, "endSession", nil, nil)
}
