package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Checks are what reading a policy needs from the rest of the server.
type Checks struct {
	// OutsideUsers is set if users can also log in by token or certificate, and so need not be in the file.
	OutsideUsers bool
	PasswordHash func(hash string) error
	Expression   func(sql string) error
	// OtherKeys are the file's keys that are not the policy's.
	OtherKeys []string
}

// Source is the policy in a configuration file.
type Source struct {
	path   string
	checks Checks
	log    *slog.Logger
	logins bool

	mu      sync.Mutex
	seen    fs.FileInfo
	current *Policy
	former  map[string]bool // the users of every policy since the start
}

// Open reads the policy of a file, or has an empty one if path is "". Whether
// logins are on is decided now, so that no later edit can open the server to all.
func Open(path string, checks Checks, log *slog.Logger) (*Source, error) {
	s := &Source{path: path, checks: checks, log: log, current: &Policy{}, former: map[string]bool{}, logins: checks.OutsideUsers}
	if path == "" {
		if s.logins {
			s.current.Limits = teamLimits
		}
		return s, nil
	}
	s.seen, _ = os.Stat(path) // read reports the failure
	policy, err := s.read()
	if err == nil && len(policy.Users) > 0 && !s.logins {
		s.logins = true
		policy, err = s.read() // with a team's default limits
	}
	if err == nil {
		err = s.accept(policy)
	}
	return s, err
}

// Logins reports whether clients must say who they are.
func (s *Source) Logins() bool { return s.logins }

// Current returns the policy as the file has it now. A file that has gone bad is
// logged once, and the last good policy stays.
func (s *Source) Current() *Policy {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.path == "" {
		return s.current
	}
	info, err := os.Stat(s.path)
	if err != nil || s.seen != nil && os.SameFile(info, s.seen) && info.Size() == s.seen.Size() && info.ModTime().Equal(s.seen.ModTime()) {
		return s.current
	}
	s.seen = info
	policy, err := s.read()
	if err == nil && info.Size() == 0 {
		err = errors.New("the file is empty") // as it is for a moment while an editor saves it
	}
	if err == nil {
		err = s.accept(policy)
	}
	if err != nil {
		s.log.Error("the changed policy is refused, and the old one stays", "error", err)
	} else {
		s.log.Info("reloaded the policy", "file", s.path)
	}
	return s.current
}

func (s *Source) accept(p *Policy) error {
	if !s.logins && len(p.Users)+len(p.Grants)+len(p.RowFilters)+len(p.Masks) > 0 {
		return fmt.Errorf("%s: grants, row filters and masks need logins, which are switched on at a start that finds users, OIDC or a client CA", s.path)
	}
	for name := range p.Users {
		s.former[name] = true
	}
	s.current = p
	return nil
}

func (s *Source) read() (*Policy, error) {
	text, err := os.ReadFile(s.path)
	if err != nil {
		return nil, err
	}
	var file struct {
		Policy `yaml:",inline"`
		Others map[string]any `yaml:",inline"`
	}
	if s.logins {
		file.Limits = teamLimits
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err = decoder.Decode(&file); err == nil || errors.Is(err, io.EOF) {
		err = file.check(s.checks, s.former)
	}
	if err == nil && !errors.Is(decoder.Decode(new(any)), io.EOF) {
		err = errors.New("it has a second document after ---, whose rules would be ignored")
	}
	for key := range file.Others {
		if !slices.Contains(s.checks.OtherKeys, key) {
			err = errors.Join(err, fmt.Errorf("unknown key %q", key))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path, err)
	}
	return &file.Policy, nil
}
