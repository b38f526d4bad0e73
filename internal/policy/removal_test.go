package policy

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARemovedUserGoesEvenIfAGrantStillNamesThem(t *testing.T) {
	const grants = "grants: [{to: [analyst], read: [main]}]\n"
	path := filepath.Join(t.TempDir(), "stillframe.yaml")
	require.NoError(t, os.WriteFile(path, []byte(grants+"users: {analyst: {password-hash: a}, loader: {password-hash: b}}"), 0o600))
	source, err := Open(path, Checks{PasswordHash: func(string) error { return nil }}, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	login := Principal{User: "analyst", Credential: CredentialOf("a")}
	require.True(t, source.Current().Admits(login))

	require.NoError(t, os.WriteFile(path, []byte(grants+"users: {loader: {password-hash: b}}"), 0o600))
	require.False(t, source.Current().Admits(login))
}
